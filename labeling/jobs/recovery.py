"""Picking up after lost messages and dead workers."""

from datetime import timedelta

from django.utils import timezone

from labeling.jobs.models import Job, Queue, State
from labeling.jobs.registry import wake
from labeling.jobs.runner import fail, owned

SILENCE = timedelta(seconds=25)
MAX_ATTEMPTS = 3
RESEND_BATCH = 50


def resume_failed_jobs() -> None:
    """Queue the resumable jobs that a permanent error of the database or the storage failed."""
    resumable = Job.objects.filter(state=State.FAILED, finished_at=None)
    for row in list(resumable.order_by("pk")):
        if resumable.filter(pk=row.pk).update(state=State.QUEUED, error=""):
            wake(row)


def recover_jobs() -> None:
    now = timezone.now()
    silent = Job.objects.filter(touched_at__lt=now - SILENCE)
    for row in list(silent.filter(state=State.RUNNING)):
        if row.attempts - row.excused >= MAX_ATTEMPTS:
            fail(row, f"The worker stopped each of the {MAX_ATTEMPTS} times that it tried this.")
        elif (owned(row) & silent).update(state=State.QUEUED, touched_at=now):
            wake(row)
    # A queue with work running is slow, not broken: more messages would only lengthen it.
    for queue in Queue:
        if Job.objects.filter(queue=queue, state=State.RUNNING).exists():
            continue
        for row in list(
            silent.filter(queue=queue, state=State.QUEUED).order_by("pk")[:RESEND_BATCH]
        ):
            Job.objects.filter(pk=row.pk).update(touched_at=now)
            wake(row)
