"""Every speed benchmark, or only those that are named."""

import importlib
import os
import platform
import sys

import ddhlab  # noqa: F401 - sets the thread limits that the product runs under

ALL = (
    "engine",
    "intake",
    "site",
    "room",
    "sweep",
    "server",
    "dynamic",
    "training",
    "splits",
    "verdicts",
    "peers",
)

if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in sys.argv[1:] or ALL:
        importlib.import_module(f"benchmarks.{name}").report()
