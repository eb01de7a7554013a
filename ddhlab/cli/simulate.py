"""Write simulated hip volumes as NIfTI, each with its truth as JSON."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ddhlab.cli.files import count
from inference.simulation.scans import PAPER_SHAPE, draw_case, simulate
from inference.volumes import nifti


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--count", type=count, default=10)
    parser.add_argument("--seed", type=count, default=0)
    parser.add_argument("--shape", type=_shape, default=PAPER_SHAPE, metavar="FRAMES,ROWS,COLUMNS")
    parser.add_argument(
        "--inadequate", type=_share, default=0.4, metavar="SHARE", help="from 0 to 1 (default 0.4)"
    )
    parser.add_argument("--unusual", action="store_true", help="look unlike the training data")


def run(options: Namespace) -> int:
    try:
        options.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"ddhlab simulate: {error}")
    for number in range(1, options.count + 1):
        case = draw_case(
            np.random.default_rng((options.seed, 0, number)), fault_share=options.inadequate
        )
        volume, truth = simulate(case, options.shape, unusual=options.unusual)
        path = options.folder / f"simulated-{options.seed}-{number:04}.nii.gz"
        nifti.write(path, volume)
        record = {"file": path.name, "simulated": True, **asdict(truth)}
        path.with_suffix("").with_suffix(".json").write_text(json.dumps(record, indent=2) + "\n")
        print(path, flush=True)
    return 0


def _shape(text: str) -> tuple[int, ...]:
    sizes = tuple(map(count, text.split(",")))
    if len(sizes) != 3 or not all(16 <= size <= 1000 for size in sizes):
        raise ArgumentTypeError("give three sizes from 16 to 1000, such as 200,256,256")
    return sizes


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ArgumentTypeError("give a share from 0 to 1")
    return float(text)
