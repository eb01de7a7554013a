"""Train the starter models on simulated hips. Run it again to go on after an interruption."""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from ddhlab.cli.files import count
from inference.starter import Recipe, train_starters


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    for name, default in asdict(Recipe()).items():
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=count, default=default, help=f"default {default}"
        )


def run(options: Namespace) -> int:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("inference").setLevel(logging.INFO)
    train_starters(
        options.folder, Recipe(**{name: getattr(options, name) for name in asdict(Recipe())})
    )
    return 0
