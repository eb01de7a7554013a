"""File storage on a disk, and what it shares with storage in a bucket."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage, Storage, storages

from labeling.jobs.erasure import DEFAULT_STORAGE, QUARANTINE_STORAGE
from labeling.jobs.file_ownership import save_owned_file


class OwnedStorage(Storage):
    """Gives each file a row that owns it, before the next class in the MRO writes it."""

    def _save(self, name: str, content: Any) -> str:
        alias = QUARANTINE_STORAGE if self is storages[QUARANTINE_STORAGE] else DEFAULT_STORAGE
        return save_owned_file(name, alias, partial(super()._save, name, content))  # type: ignore[misc]


class _SyncedStorage(FileSystemStorage):
    """A saved file survives a power cut, and a failed save leaves no part of one."""

    def _save(self, name: str, content: Any) -> str:
        try:
            name = str(super()._save(name, content))  # type: ignore[misc]
            path = Path(self.path(name))
            for step in (path, *path.parents[: len(Path(name).parts)]):
                descriptor = os.open(step, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
        except OSError:
            self.delete(name)
            raise
        return name


class DurableStorage(OwnedStorage, _SyncedStorage):
    """The storage of a site without a bucket."""
