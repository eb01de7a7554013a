"""Taking a backup while the site runs."""

import json
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import IO

from django.apps import apps
from django.conf import settings
from django.core.files.storage import Storage, default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils import timezone

from labeling import archives
from labeling.backups import layout
from labeling.reports.models import Export
from labeling.scans import quarantine
from labeling.scans.models import Revision, Upload
from labeling.scoring.models import ModelVersion
from labeling.snapshot_reads import one_moment
from labeling.training.models import TrainingRun
from labeling.workflows.withdrawal_notes import note_names

_Stored = tuple[Storage, str]


def write_backup(out: IO[bytes], on_progress: Callable[[float], None]) -> list[str]:
    """The tables of one moment, with every file that they name. Returns those that are lost.

    The site may erase a file before it is copied. Then a later moment is taken, for which only
    the newer files are still to copy.
    """
    copied: set[str] = set()
    lost: set[str] = set()
    with archives.writing(out) as add:
        while True:
            with one_moment():
                wanted = {path: at for path, at in _files().items() if path not in copied}
                for done, (path, stored) in enumerate(wanted.items()):
                    on_progress(done / len(wanted))
                    if _copy(add, path, stored):
                        copied.add(path)
                missing = wanted.keys() - copied
                if missing <= lost:
                    for name, model in layout.tables(apps).items():
                        add(name, _lines(model), deflate=True)
                    add(layout.MANIFEST, [json.dumps(_manifest(), indent=1).encode()])
                    return sorted(missing)
            lost = missing


def _files() -> dict[str, _Stored]:
    """The shortest-lived first."""
    undecoded = Upload.objects.filter(scan__revision=None, scan__error="").exclude(held="")
    held = map(quarantine.name_of, undecoded.values_list("held", flat=True))
    names = [
        *TrainingRun.objects.values_list("checkpoint", flat=True),
        *Export.objects.values_list("file", flat=True),
        *Revision.objects.order_by("-pk").values_list("file", flat=True),
        *(name for both in ModelVersion.objects.values_list("onnx", "weights") for name in both),
        *note_names(),
    ]
    return {layout.UPLOADS + name: (quarantine.storage(), name) for name in held} | {
        layout.FILES + name: (default_storage, name) for name in names if name
    }


def _copy(add: archives.Add, path: str, stored: _Stored) -> bool:
    try:
        file = stored[0].open(stored[1])
    except FileNotFoundError:
        return False
    with file:
        add(path, file.chunks(2**22))
    return True


def _lines(model: type[Model]) -> Iterator[bytes]:
    """The fields' names, then each row."""
    names = [field.attname for field in model._meta.concrete_fields]
    yield json.dumps(names).encode() + b"\n"
    for row in model._base_manager.order_by("pk").values_list(*names).iterator():
        yield json.dumps(row, default=str).encode() + b"\n"


def _manifest() -> dict[str, object]:
    return {
        "format": layout.FORMAT,
        "release": version("ddhlab"),
        "taken_at": timezone.now().isoformat(),
        "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
        "pseudonym_key": settings.PSEUDONYM_KEY,
        "files": list(_files()),
    }
