"""Exports that are made in the background and kept: the report, the data set and large tables."""

import datetime
import secrets
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from labeling.jobs import registry
from labeling.jobs.erasure import erase_on_commit
from labeling.jobs.models import Job, Queue
from labeling.jobs.registry import Commit, JobError, job
from labeling.reports import audit, spreadsheets
from labeling.reports.models import Export, ExportKind
from labeling.reports.scope import Scope
from labeling.studies.access import WITH_AGGREGATES, Access, access_to
from labeling.studies.models import Role
from labeling.studies.mutex import acquire_study_mutex

_AUDIT = "audit"


def exports_of(access: Access) -> QuerySet[Export]:
    """An observer has only their own reports."""
    access.require(*WITH_AGGREGATES)
    exports = access.study.exports.select_related("job", "made_by").order_by("-pk")
    return (
        exports
        if access.coordinates
        else exports.filter(made_by=access.user, kind=ExportKind.REPORT)
    )


def start_export(*, scope: Scope, kind: str) -> Export:
    """A report follows the scope's filters; anything else is whole."""
    access, whole = scope.access, kind != ExportKind.REPORT
    access.require(*((Role.COORDINATOR,) if whole else WITH_AGGREGATES))
    return _start(access, kind, {} if whole else scope.filters)


def start_audit_export(*, access: Access, search: audit.AuditSearch, kind: str) -> Export:
    access.require(Role.COORDINATOR)
    return _start(access, f"{_AUDIT}.{kind}", asdict(search))


@transaction.atomic
def _start(access: Access, kind: str, filters: dict[str, Any]) -> Export:
    acquire_study_mutex(access.study)
    given = {name: str(value) for name, value in filters.items() if value}
    export = access.study.exports.create(kind=kind, filters=given, made_by=access.user)
    export.job = make.enqueue(export.pk)
    export.save(update_fields=["job"])
    access.record("started an export", f"export {export.pk}: {kind}")
    return export


def open_export(*, access: Access, export: Export) -> File[bytes]:
    from labeling.reports.exports import record_download  # noqa: PLC0415 - slow to import

    if not export.file:
        raise Http404
    record_download(access=access, export=export)
    access.record("exported", f"export {export.pk}: {export.kind}")
    return default_storage.open(export.file.name or "")


@transaction.atomic
def delete_export(*, access: Access, export: Export) -> None:
    erase_exports(exports_of(access).filter(pk=export.pk))
    access.record("deleted an export", f"export {export.pk}")


def erase_exports(exports: QuerySet[Export]) -> None:
    registry.cancel(Job.objects.filter(pk__in=exports.values("job")))
    erase_on_commit(exports.values_list("file", flat=True))
    exports.delete()


@job("export", Queue.CHORES)
def make(export_id: int) -> Commit:
    export = Export.objects.select_related("made_by").get(pk=export_id)
    row, reported = Export.objects.filter(pk=export_id), 0.0

    def on_progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > 0.5:
            reported = time.monotonic()
            if not row.update(progress=share):
                raise JobError("The export was deleted.")

    with tempfile.TemporaryFile(dir=settings.DATA_DIR) as out:
        try:
            _write(export, out, on_progress)
        except (Http404, PermissionDenied) as error:
            raise JobError("Whoever asked for it no longer has the right to.") from error
        except ValidationError as error:
            raise JobError(" ".join(error.messages)) from error
        size = out.tell()
        name = default_storage.save(f"exports/{export.study_id}/{secrets.token_hex(12)}", File(out))

    def commit() -> None:
        acquire_study_mutex(export.study)
        erase_on_commit(row.values_list("file", flat=True))
        row.update(file=name, size=size, progress=1)

    return commit


def _write(export: Export, out: IO[bytes], on_progress: Callable[[float], None]) -> None:
    # Slow to import, and only the chores worker needs them.
    from labeling.datasets.writing import write_dataset  # noqa: PLC0415
    from labeling.reports.documents.study import study_report  # noqa: PLC0415
    from labeling.reports.exports import TABLES  # noqa: PLC0415

    access = access_to(export.made_by, export.study_id)
    filters = export.filters | {
        name: datetime.date.fromisoformat(export.filters[name])
        for name in ("since", "until")
        if name in export.filters
    }
    if export.kind == ExportKind.DATASET:
        write_dataset(access=access, out=out, on_progress=on_progress)
    elif export.kind == ExportKind.REPORT:
        out.write(study_report(Scope(access, **filters), on_progress))
    else:
        name, kind = export.kind.split(".")
        table = (
            audit.as_table(audit.events(access, audit.AuditSearch(**filters)))
            if name == _AUDIT
            else TABLES[name].table(access)
        )
        out.write(spreadsheets.write(table, kind, on_progress))
