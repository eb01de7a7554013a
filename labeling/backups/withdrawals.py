"""Carrying withdrawal notes to a restore on another machine."""

import contextlib
import json
import zipfile
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from labeling import archives
from labeling.backups import layout
from labeling.workflows.withdrawal_notes import NOTES, Note, read_notes, save_note

_PREFIX = f"{layout.FILES}{NOTES}/"


def write_withdrawals(out: IO[bytes]) -> int:
    """Write an archive of only the withdrawal notes, and return their number."""
    manifest = {
        "withdrawals_only": True,
        "taken_at": timezone.now().isoformat(),
        "pseudonym_key": settings.PSEUDONYM_KEY,
    }
    notes = list(read_notes())
    with archives.writing(out) as add:
        for index, note in enumerate(notes):
            add(f"{_PREFIX}{index}.json", [json.dumps(asdict(note)).encode()])
        add(layout.MANIFEST, [json.dumps(manifest, indent=1).encode()])
    return len(notes)


def read_later_withdrawals(source: Path, backup: Path, manifest: dict[str, Any]) -> list[Note]:
    """Return the notes in `source`, a directory or an archive, unless it predates `backup`."""
    try:
        if source.is_dir():
            notes = _parse_notes(path.read_bytes() for path in source.glob("*.json"))
        else:
            _check_archive(source, manifest)
            notes = _read_archived_notes(source)
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise ValidationError(
            f"--withdrawals {source} is not an intact backup or directory of withdrawal notes."
        ) from error
    if source.is_dir() and not notes:
        raise ValidationError(
            f"--withdrawals {source} holds no withdrawal notes. Name the old site's "
            "files/withdrawals directory, or give --no-later-withdrawals if it has none."
        )
    if not _identify_patients(_read_archived_notes(backup)) <= _identify_patients(notes):
        raise ValidationError(
            f"--withdrawals {source} lacks withdrawals that the backup has, "
            "so it is older or from another site."
        )
    return notes


def add_notes(notes: Iterable[Note]) -> None:
    """Save each of `notes` whose patient has no note in storage."""
    noted_patients = _identify_patients(read_notes())
    for note in notes:
        if not _identify_patients([note]) <= noted_patients:
            save_note(note)


def _check_archive(source: Path, backup_manifest: dict[str, Any]) -> None:
    with zipfile.ZipFile(source) as archive:
        manifest = json.loads(archive.read(layout.MANIFEST))
    if manifest["pseudonym_key"] != backup_manifest["pseudonym_key"]:
        raise ValidationError(f"--withdrawals {source} is from another site.")
    if manifest["taken_at"] <= backup_manifest["taken_at"]:
        raise ValidationError(f"--withdrawals {source} is not newer than the backup.")


def _read_archived_notes(path: Path) -> list[Note]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith(_PREFIX)]
        return _parse_notes(archive.read(name) for name in names if name.endswith(".json"))


def _parse_notes(contents: Iterable[bytes]) -> list[Note]:
    notes = []
    for content in contents:
        with contextlib.suppress(json.JSONDecodeError):  # Truncated, so never acknowledged.
            notes.append(Note(**json.loads(content)))
    return notes


def _identify_patients(notes: Iterable[Note]) -> set[tuple[int, str, str]]:
    return {(note.study, note.study_created, note.code) for note in notes}
