"""The note that each withdrawal leaves in file storage, which no restore takes away."""

import contextlib
import json
import logging
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from labeling.jobs.file_ownership import allow_unowned_files
from labeling.studies.models import Study

logger = logging.getLogger(__name__)

NOTES = "withdrawals"


@dataclass(frozen=True)
class Note:
    study: int
    study_created: str
    """A restore can hand a study's number to another study."""
    code: str
    marks: list[str]
    """The hashes of their pixels, IDs and file names, which an older backup may have under
    another patient."""

    def get_study(self) -> Study | None:
        return Study.objects.filter(pk=self.study, created_at=self.study_created).first()


def save_note(note: Note) -> None:
    content = ContentFile(json.dumps(asdict(note)).encode())
    with allow_unowned_files():
        default_storage.save(f"{NOTES}/{secrets.token_hex(12)}.json", content)


def read_notes() -> Iterator[Note]:
    for name in note_names():
        try:
            with default_storage.open(name) as file:
                note = Note(**json.load(file))
        except json.JSONDecodeError:
            logger.warning("%s is cut short, so its withdrawal was never acknowledged.", name)
        else:
            yield note


def note_names() -> list[str]:
    with contextlib.suppress(FileNotFoundError):
        names = default_storage.listdir(NOTES)[1]
        return [f"{NOTES}/{name}" for name in names if name.endswith(".json")]
    return []
