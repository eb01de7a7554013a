"""Keeping the data directory private to its owner."""

import contextlib
import os
import stat
from pathlib import Path

_GROUP_AND_OTHER_BITS = 0o077
# DDHLAB_DATA_DIR may name a directory that also holds a user's own files. Those keep their modes.
_ENTRY_PATTERNS = (
    "audit-before-restore-*.csv",
    "broker.sqlite3*",
    "ddhlab.sqlite3*",
    "files",
    "pseudonym_key",
    "quarantine",
    "secret_key",
)


def create_private_data_directory(directory: Path) -> None:
    """Create or restrict `directory`, and make this process's new files private."""
    os.umask(_GROUP_AND_OTHER_BITS)
    directory.mkdir(parents=True, exist_ok=True)
    # The sticky bit marks a directory that other accounts need, such as /tmp.
    if not directory.stat().st_mode & stat.S_ISVTX:
        restrict_mode(directory)
    for pattern in _ENTRY_PATTERNS:
        _restrict_entries(directory, pattern)


def _restrict_entries(directory: Path, pattern: str) -> None:
    """Remove group and other permissions from each match of `pattern`, and from its contents.

    A private subdirectory is not traversed, since it can hold 100,000 files. Its own mode
    changes last, so that an interrupted pass is repeated.
    """
    for entry in directory.glob(pattern):
        if entry.is_dir() and entry.stat().st_mode & _GROUP_AND_OTHER_BITS:
            for path in entry.rglob("*"):
                if not path.is_symlink():
                    restrict_mode(path)
        restrict_mode(entry)


def restrict_mode(path: Path) -> None:
    """Remove group and other permissions from `path`."""
    # A mount point can belong to another account. SQLite's -wal and -shm files come and go.
    with contextlib.suppress(FileNotFoundError, PermissionError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & _GROUP_AND_OTHER_BITS:
            path.chmod(mode & ~_GROUP_AND_OTHER_BITS)
