"""What a backup holds, and under which names."""

import json
import zipfile
from collections.abc import Iterator
from typing import Any

from django.apps.registry import Apps
from django.db.models import Model

FORMAT = 1
MANIFEST = "backup.json"
FILES, UPLOADS = "files/", "quarantine/"

_REMADE = ("auth", "axes", "contenttypes", "sessions")
_PASSING = (
    "jobs.pendingfile",
    "jobs.pendinglogtruncation",
    "jobs.pendingorphanscan",
    "jobs.presence",
    "training.cachedfeatures",
)


def get_table_name(model: type[Model]) -> str:
    return f"tables/{model._meta.db_table}.jsonl"


def read_rows(archive: zipfile.ZipFile, table_name: str) -> Iterator[dict[str, Any]]:
    """Yield each row of a table by field name, in order of primary key."""
    with archive.open(table_name) as lines:
        field_names = json.loads(next(lines))
        for line in lines:
            yield dict(zip(field_names, json.loads(line), strict=True))


def tables(apps: Apps) -> dict[str, type[Model]]:
    """By name in the archive. Left out are sign-ins, caches, and what Django itself makes."""
    return {
        get_table_name(model): model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in _REMADE and model._meta.label_lower not in _PASSING
    }
