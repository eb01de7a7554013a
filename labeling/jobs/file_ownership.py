"""Every stored file is owned by a row from before it is written.

The storage classes call `save_owned_file`, so no caller can bypass it. When a file's writer ends,
fails, is cancelled or is killed, the file is deleted unless a record refers to it.
"""

import logging
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import batched

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, FileField, Q, QuerySet
from django.utils import timezone

from labeling.jobs.erasure import DEFAULT_STORAGE, delete_file, erase_on_commit
from labeling.jobs.models import Job, PendingFile, State
from labeling.jobs.registry import JobError

logger = logging.getLogger(__name__)

WRITER_TIMEOUT = timedelta(hours=1)
"""A writer that is not a job counts as killed once it has started no file for this long."""
_BATCH_SIZE = 500


@dataclass
class _Writer:
    job_id: int | None = None
    attempt: int = 0
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    has_written: bool = False


_current_writer: ContextVar[_Writer | None] = ContextVar("current_writer", default=None)
_ownership_required = ContextVar("ownership_required", default=True)


class FileRevokedError(ValidationError):
    def __init__(self) -> None:
        super().__init__("Storing the file timed out or was cancelled, so it was deleted. Retry.")


@contextmanager
def own_files(job: Job | None = None) -> Iterator[None]:
    """On exit, delete the files that the block saved and that no record refers to.

    With `job`, they are also deleted as soon as that attempt of the job is no longer running.
    Without this block, a file that no record refers to lasts for `WRITER_TIMEOUT`.
    """
    writer = _Writer(job.pk, job.attempts) if job else _Writer()
    reset_token = _current_writer.set(writer)
    try:
        yield
    finally:
        _current_writer.reset(reset_token)
        try:
            if writer.has_written:
                _release_files(PendingFile.objects.filter(writer=writer.token), writer_ended=True)
        except Exception:  # noqa: BLE001 - must not replace the block's own result or error
            logger.warning("The files of writer %s are left to periodic cleanup.", writer.token)


@contextmanager
def allow_unowned_files() -> Iterator[None]:
    """Save files without a row: those that must outlive the database, or that precede it."""
    reset_token = _ownership_required.set(False)
    try:
        yield
    finally:
        _ownership_required.reset(reset_token)


def save_owned_file(name: str, storage: str, write: Callable[[], str]) -> str:
    """Commit a row that owns `name`, then call `write`, which returns the name that it used."""
    if not _ownership_required.get():
        return write()
    writer = _current_writer.get() or _Writer()
    writer.has_written = True
    # A rollback would drop the row and leave the file, so `durable` refuses an outer transaction.
    # Starter models are copied inside one, and hold no patient data.
    with transaction.atomic(durable=not name.startswith("models/")):
        attempts = Job.objects.filter(state=State.RUNNING, attempts=writer.attempt)
        if writer.job_id and not attempts.filter(pk=writer.job_id).exists():
            raise JobError("The job was cancelled, or another worker has claimed it.")
        row = PendingFile.objects.create(
            name=name,
            storage=storage,
            writer=writer.token,
            job_id=writer.job_id,
            attempt=writer.attempt,
        )
    name = write()
    if not PendingFile.objects.filter(pk=row.pk, revoked=False).update(name=name, written=True):
        delete_file(name, storage)
        raise JobError("The job was cancelled.") if writer.job_id else FileRevokedError()
    return name


def adopt_files(names: Collection[str | None]) -> None:
    """Pass `names` to the records that this transaction writes, or raise `FileRevokedError`.

    A job's commit function needs no call: it runs only while its attempt owns the files.
    """
    for batch in batched(set(names), _BATCH_SIZE, strict=False):
        if PendingFile.objects.filter(name__in=batch, revoked=False).delete()[0] < len(batch):
            raise FileRevokedError


def delete_abandoned_files() -> None:
    """Delete the files of job attempts that are not running, and of writers that timed out."""
    files = PendingFile.objects.all()
    live_writers = files.filter(
        Q(job__state=State.RUNNING, job__attempts=F("attempt"))
        | Q(job=None, created_at__gt=timezone.now() - WRITER_TIMEOUT)
    ).values("writer")
    _release_files(files.exclude(writer__in=live_writers), writer_ended=False)


def get_referenced_names(names: Collection[str] | None = None) -> set[str]:
    """Return the value of every `FileField` of every record, or only those that are in `names`."""
    referenced_names: set[str] = set()
    for model in apps.get_models():
        for model_field in model._meta.concrete_fields:
            if isinstance(model_field, FileField):
                condition = Q() if names is None else Q(**{f"{model_field.name}__in": names})
                rows = model._base_manager.filter(condition)
                referenced_names.update(rows.values_list(model_field.name, flat=True))
    return referenced_names - {""}


def _release_files(files: QuerySet[PendingFile], *, writer_ended: bool) -> None:
    for ids in batched(list(files.values_list("pk", flat=True)), _BATCH_SIZE, strict=False):
        with transaction.atomic():
            batch = PendingFile.objects.filter(pk__in=ids)
            rows = list(batch.order_by("pk").select_for_update())
            referenced_names = get_referenced_names([row.name for row in rows])
            for storage in {row.storage for row in rows}:
                names = {row.name for row in rows if row.storage == storage}
                erase_on_commit(
                    names - referenced_names if storage == DEFAULT_STORAGE else names, storage
                )
            batch.update(revoked=True)
            if not writer_ended:
                # A write in progress can still create its file, so its row stays for a later pass.
                batch = batch.filter(
                    Q(written=True) | Q(created_at__lt=timezone.now() - WRITER_TIMEOUT)
                )
            batch.delete()
