"""What of a site must outlast a restore over it. Its tables may be those of any release."""

import csv
import zipfile
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from labeling.backups import layout
from labeling.reports.models import ExportKind
from labeling.studies.models import Consent
from labeling.workflows.withdrawal_notes import Note

_ACCOUNT_MODELS = ("studies.User", "studies.ApiToken", "studies.Membership", "otp_totp.TOTPDevice")
_HISTORY_FIELDS = {
    "studies.User": "date_joined",
    "studies.Study": "created_at",
    "studies.AuditEvent": "at",
}
"""Append-only tables, each with a field that tells its rows from another site's."""


@dataclass(frozen=True)
class LaterState:
    """What a site knows that its own, earlier backup does not."""

    account_rows: dict[str, list[dict[str, Any]]]
    """By table name in the archive."""
    withdrawals: list[Note]
    readable_files: set[str]
    """The pixel files that readers may see: any other was masked, hidden or discarded since."""


def has_studies() -> bool:
    if "studies_study" not in connection.introspection.table_names():
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT id FROM studies_study LIMIT 1")
        return cursor.fetchone() is not None


def read_later_state(path: Path) -> LaterState | None:
    """Return the site's state, or None unless it continues the history of the backup `path`."""
    if not has_studies():
        return None
    apps = _get_applied_models()
    with zipfile.ZipFile(path) as archive:
        if not _continues_history(apps, archive):
            return None
        study_ids = {row["id"] for row in layout.read_rows(archive, "tables/studies_study.jsonl")}
    account_rows = {
        name: [
            row
            for row in model._base_manager.values()
            if "study_id" not in row or row["study_id"] in study_ids
        ]
        for name, model in layout.tables(apps).items()
        if model._meta.label in _ACCOUNT_MODELS
    }
    scans = apps.get_model("scans.Scan").objects.filter(needs_review=False)
    readable_files = set(scans.exclude(revision=None).values_list("revision__file", flat=True))
    return LaterState(account_rows, _list_withdrawals(apps), readable_files)


def hide_revoked_scans(apps: Apps, later_state: LaterState) -> None:
    """Return to privacy review each restored scan whose pixels the site had stopped showing."""
    scans = apps.get_model("scans.Scan").objects.filter(needs_review=False).exclude(revision=None)
    exports = apps.get_model("reports.Export").objects.filter(kind=ExportKind.DATASET)
    for scan_id, study_id, name in list(scans.values_list("pk", "study", "revision__file")):
        if name not in later_state.readable_files:
            scans.filter(pk=scan_id).update(needs_review=True)
            apps.get_model("scans.Review").objects.filter(scan=scan_id).delete()
            for export in exports.filter(study=study_id).exclude(file=""):
                apps.get_model("jobs.DoomedFile").objects.create(name=export.file.name)
                export.delete()


def save_audit_trail() -> Path | None:
    """Save the append-only audit trail as a file, and return its path if there is one."""
    if not has_studies():
        return None
    path = settings.DATA_DIR / f"audit-before-restore-{timezone.now():%Y%m%d-%H%M%S}.csv"
    with connection.cursor() as cursor, path.open("w", newline="", encoding="utf-8") as file:
        cursor.execute("SELECT at, study_id, user_id, action, subject FROM studies_auditevent")
        csv.writer(file).writerows([("at", "study", "user", "action", "subject"), *cursor])
    return path


def _get_applied_models() -> Apps:
    loader = MigrationLoader(connection)
    applied = [key for key in loader.applied_migrations if key in loader.graph.nodes]
    return loader.project_state(applied).apps


def _continues_history(apps: Apps, archive: zipfile.ZipFile) -> bool:
    for label, field_name in _HISTORY_FIELDS.items():
        model = apps.get_model(label)
        for row in deque(layout.read_rows(archive, layout.get_table_name(model)), maxlen=1):
            if not model.objects.filter(pk=row["id"], **{field_name: row[field_name]}).exists():
                return False
    return True


def _list_withdrawals(apps: Apps) -> list[Note]:
    """Rebuild the notes from the database, since storage may be what was lost."""
    if "scans_barred" not in connection.introspection.table_names():
        return []
    barred = apps.get_model("scans.Barred").objects
    patients = apps.get_model("studies.Patient").objects.filter(consent=Consent.WITHDRAWN)
    return [
        Note(
            study_id,
            created_at.isoformat(),
            code,
            list(barred.filter(study=study_id).values_list("value", flat=True)),
        )
        for study_id, created_at, code in patients.values_list("study", "study__created_at", "code")
    ]
