"""Keeping temporary files, which hold uploads and uncropped pixels, in the data directory.

Each process has its own subdirectory and holds a lock on a file in it. The kernel releases the
lock when the process ends, so an unlocked subdirectory was left by a crash.
"""

import atexit
import contextlib
import fcntl
import os
import shutil
import tempfile
from pathlib import Path

LOCK_NAME = ".lock"


def redirect_temporary_files(root: Path) -> None:
    """Make a new subdirectory of `root` the default of `tempfile` and of native libraries."""
    root.mkdir(exist_ok=True)
    try:
        directory = _create_process_directory(root)
    except OSError:  # On a full disk the site must still start, and report that.
        directory = root
    tempfile.tempdir = str(directory)
    os.environ["TMPDIR"] = str(directory)
    os.environ["OPENCV_TEMP_PATH"] = str(directory)
    # SQLite unlinks its files at once. It may read this before a child process has its directory.
    os.environ["SQLITE_TMPDIR"] = str(root)


def _create_process_directory(root: Path) -> Path:
    # This lock keeps another process from deleting the new directory before it is locked.
    with (root / LOCK_NAME).open("a") as root_lock:
        fcntl.flock(root_lock, fcntl.LOCK_EX)
        _delete_abandoned_directories(root)
        directory = Path(tempfile.mkdtemp(dir=root, prefix=""))
        descriptor = os.open(directory / LOCK_NAME, os.O_CREAT | os.O_WRONLY, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return directory


def _delete_abandoned_directories(root: Path) -> None:
    for directory in root.glob("*/"):
        # BlockingIOError means that the directory's process is alive.
        with contextlib.suppress(OSError), (directory / LOCK_NAME).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(directory)
