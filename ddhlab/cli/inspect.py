"""Show what intake would make of each file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ddhlab.cli.files import Record, add_file_arguments, for_each_file
from inference.volumes import Volume


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)


def run(options: Namespace) -> int:
    return for_each_file(options, _inspect, _describe)


def _inspect(_: Path, volume: Volume) -> Record:
    frames, rows, columns = volume.pixels.shape
    return {
        "kind": volume.kind,
        "frames": frames,
        "rows": rows,
        "columns": columns,
        "spacing_mm": volume.spacing,
        "crop": volume.crop,
        "frame_means": volume.pixels.mean(axis=(1, 2)).round(2).tolist(),
    }


def _describe(record: Record) -> str:
    spacing = " x ".join(
        "unknown" if size is None else f"{size:.4g}" for size in record["spacing_mm"]
    )
    return (
        "{kind}, {frames} x {rows} x {columns} (frame, row, column)\n".format(**record)
        + f"  spacing in mm: {spacing}\n"
        + "  ultrasound field: top {}, left {}, bottom {}, right {}".format(*record["crop"])
    )
