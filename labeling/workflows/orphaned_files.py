"""Stored files that no row owns: those of an earlier release, and those that a restore replaces."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.core.files.storage import Storage, default_storage

from labeling.jobs.erasure import erase_on_commit
from labeling.jobs.file_ownership import get_referenced_names
from labeling.jobs.models import PendingFile, PendingOrphanScan
from labeling.studies.models import Study
from labeling.workflows.withdrawal_notes import read_notes

STUDY_DIRECTORIES = ("scans", "checkpoints", "exports")
MODELS_DIRECTORY = "models"
ACTIVITY_MARGIN = timedelta(minutes=1)
"""A process can write a file this long after its last heartbeat."""


def list_files(storage: Storage, directory: str) -> Iterator[str]:
    """Yield the name of every file under `directory`, at any depth."""
    try:
        subdirectories, files = storage.listdir(directory)
    except FileNotFoundError:
        return
    prefix = f"{directory}/" if directory else ""
    yield from (prefix + name for name in files)
    for name in subdirectories:
        yield from list_files(storage, prefix + name)


def delete_orphans_after_upgrade() -> None:
    """Delete, once, the unowned files that an earlier release wrote while it used this database.

    Another site's database, or a stale copy of this one, would make files in use look unowned.
    So storage must be shown to belong to the database, and a file must have been written between
    its study's creation and the earlier release's last activity.
    """
    scan = PendingOrphanScan.objects.first()
    if scan is None:
        return
    start_times = _list_files_with_start_times(scan.upgraded_at)
    # In this order, because a file passes from a pending row to a record.
    owned_names = set(PendingFile.objects.values_list("name", flat=True)) | get_referenced_names()
    # Starter models have the same names at every site, so they prove nothing.
    known_names = [name for name in start_times.keys() & owned_names if name.startswith("scans/")]
    end_time = _find_end_time(scan, known_names)
    if end_time is None:
        return
    erase_on_commit(
        name
        for name in start_times.keys() - owned_names
        if (time := _get_modified_time(name)) and start_times[name] <= time <= end_time
    )
    if delete_old_versions := getattr(default_storage, "delete_old_versions", None):
        delete_old_versions()
    scan.delete()


def _list_files_with_start_times(upgraded_at: datetime) -> dict[str, datetime]:
    """Map each file's name to the earliest time at which this database can have written it."""
    studies = list(Study.objects.filter(created_at__lt=upgraded_at).order_by("created_at"))
    directories = {
        f"{directory}/{study.pk}": study.created_at
        for study in studies
        for directory in STUDY_DIRECTORIES
    }
    if studies:
        directories[MODELS_DIRECTORY] = studies[0].created_at
    return {
        name: start_time
        for directory, start_time in directories.items()
        for name in list_files(default_storage, directory)
    }


def _find_end_time(scan: PendingOrphanScan, known_names: list[str]) -> datetime | None:
    """Return an orphan's latest modification time, or None if storage may be another site's."""
    last_write_time = scan.last_activity_at + ACTIVITY_MARGIN
    end_time = None
    for modified_time in filter(None, map(_get_modified_time, known_names)):
        if modified_time <= last_write_time:
            return last_write_time
        if modified_time < scan.upgraded_at:  # Copying the files has reset their times.
            end_time = scan.upgraded_at
    if end_time is None and any(note.get_study() for note in read_notes()):
        return last_write_time
    return end_time


def _get_modified_time(name: str) -> datetime | None:
    return default_storage.get_modified_time(name) if default_storage.exists(name) else None
