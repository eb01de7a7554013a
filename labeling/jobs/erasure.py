"""Erasing stored files with the transaction that drops their records, crash or no crash."""

import contextlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings
from django.core.files.storage import storages
from django.db import transaction

from labeling.jobs.models import DoomedFile

DEFAULT_STORAGE = "default"
QUARANTINE_STORAGE = "quarantine"
MAX_FAILED_DELETIONS = 3


def erase_on_commit(names: Iterable[str | None], storage: str = DEFAULT_STORAGE) -> None:
    rows = [DoomedFile(name=name, storage=storage) for name in set(names) if name]
    if DoomedFile.objects.bulk_create(rows):
        transaction.on_commit(erase_doomed, robust=True)


def erase_doomed() -> None:
    """Delete every doomed file. One that cannot be deleted keeps its row and blocks no other."""
    errors: list[Exception] = []
    for doomed in list(DoomedFile.objects.order_by("?")):
        try:
            delete_file(doomed.name, doomed.storage)
        except Exception as error:  # noqa: BLE001 - raised after the loop
            errors.append(error)
            if len(errors) == MAX_FAILED_DELETIONS:
                break
        else:
            doomed.delete()
    if errors:
        raise errors[0]


def delete_file(name: str, storage: str) -> None:
    """Delete `name` now. An upload is deleted with its directory, which is scratch space too."""
    storages[storage].delete(name)
    if storage == QUARANTINE_STORAGE:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(settings.QUARANTINE_DIR / Path(name).parts[0])
