"""Removing deleted rows from SQLite's files.

`secure_delete` overwrites a deleted row, but the earlier images of its page remain in the
write-ahead log, and in the database file until a checkpoint.
"""

from django.db import connection, transaction

from labeling.jobs.models import PendingLogTruncation

CHECKPOINT_TIMEOUT_MS = 250
"""A checkpoint blocks writers while it waits for readers, so it gives up early and is retried."""


def truncate_log_on_commit() -> None:
    if connection.vendor == "sqlite":
        PendingLogTruncation.objects.create()
        transaction.on_commit(truncate_log_if_pending, robust=True)


def truncate_log_if_pending() -> None:
    """Checkpoint and truncate the log. If a reader prevents it, the request stays pending."""
    request_ids = list(PendingLogTruncation.objects.values_list("pk", flat=True))
    if not request_ids or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        (busy_timeout_ms,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={CHECKPOINT_TIMEOUT_MS}")
        try:
            is_blocked, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout={busy_timeout_ms}")
    if not is_blocked:
        PendingLogTruncation.objects.filter(pk__in=request_ids).delete()
