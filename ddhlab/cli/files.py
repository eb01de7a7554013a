"""What the commands that take scan files share."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inference.volumes import RefusedError, Volume, read_volume

type Record = dict[str, Any]


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--json", action="store_true", help="print one JSON object per file")


def for_each_file(
    options: Namespace, work: Callable[[Path, Volume], Record], describe: Callable[[Record], str]
) -> int:
    """Print a record for each path, going on past refusals. Returns the exit status."""
    status = 0
    for name in options.paths:
        try:
            record = {"file": name, **work(Path(name), read_volume(Path(name)))}
        except RefusedError as error:
            status, record = 1, {"file": name, "error": str(error)}
        if options.json:
            print(json.dumps(record, allow_nan=False), flush=True)
        elif "error" in record:
            print(f"{name}: refused. {record['error']}", file=sys.stderr)
        else:
            print(f"{name}: {describe(record)}", flush=True)
    return status


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text)
