"""Score files: adequacy, femoral head coverage and angles."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from itertools import count
from pathlib import Path

from PIL import Image

from ddhlab.cli.files import Record, add_file_arguments, for_each_file
from inference.models import STARTER_FOLDER, ModelError, Models
from inference.scoring import Method, analyse
from inference.scoring.outlines import annotate
from inference.scoring.result import MEASUREMENTS
from inference.volumes import Volume


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "--spacing",
        type=_spacing,
        metavar="Z,Y,X",
        help="mm between frames, rows and columns; declares the frames parallel and evenly spaced",
    )
    parser.add_argument(
        "--model", type=Path, default=STARTER_FOLDER, metavar="DIR", help="a model folder"
    )
    parser.add_argument("--method", type=Method, choices=list(Method), default=Method.LEARNED)
    parser.add_argument("--overlay", type=Path, metavar="DIR", help="write annotated pictures here")


def run(options: Namespace) -> int:
    try:
        models = Models.load(options.model)
        if options.overlay:
            options.overlay.mkdir(parents=True, exist_ok=True)
    except (ModelError, OSError) as error:
        sys.exit(f"ddhlab score: {error}")

    def score(path: Path, volume: Volume) -> Record:
        if options.spacing:
            volume = volume.with_spacing(options.spacing)
        analysis = analyse(volume, models, method=options.method)
        if options.overlay:
            Image.fromarray(annotate(volume, analysis)).save(_unused_name(options.overlay, path))
        return asdict(analysis.result)

    return for_each_file(options, score, _describe)


def _spacing(text: str) -> tuple[float, ...]:
    try:
        sizes = tuple(map(float, text.split(",")))
    except ValueError:
        sizes = ()
    if len(sizes) != 3 or not all(0.001 <= size <= 10 for size in sizes):
        raise ArgumentTypeError("give three sizes from 0.001 to 10 mm, such as 0.17,0.15,0.15")
    return sizes


def _unused_name(folder: Path, scan: Path) -> Path:
    paths = (folder / f"{scan.name}.overlay{f'-{n}' if n > 1 else ''}.png" for n in count(1))
    return next(path for path in paths if not path.exists())


def _describe(record: Record) -> str:
    verdict = "adequate" if record["adequate"] else "INADEQUATE, so its values are unreliable"
    lines = [f"{record['kind']}, {verdict} (probability {record['adequacy_probability']:.2f})"]
    lines += record["reasons"]
    if record["decentred"]:
        lines.append("The femoral head is DECENTRED.")
    if record["first_frame"] and record["kind"] != "still":
        lines.append(
            "Diagnostic frames {first_frame} to {last_frame}, best {best_frame}".format(**record)
        )
    for name, (label, unit) in MEASUREMENTS.items():
        if record[name] is None:
            lines.append(f"{label}: none. {record['unmeasured'][name]}")
        else:
            lines.append(f"{label}: {record[name]} ± {record['uncertainty'][name]} {unit}")
    if record["graf_band"]:
        lines.append(f"Graf band (indicative, if the hip was not stressed): {record['graf_band']}")
    simulated = ", which has seen only simulated data" if record["simulated_only"] else ""
    lines.append(f"{record['notice']}. Model {record['model_version']}{simulated}.")
    return "\n  ".join(lines)
