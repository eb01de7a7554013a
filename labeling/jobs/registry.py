"""Declaring and starting jobs."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from celery import current_app
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from labeling.jobs.models import UNFINISHED, Job, Queue, State

logger = logging.getLogger(__name__)

type Commit = Callable[[], object]
type Work = Callable[[int], Commit | None]
type OnFailure = Callable[[int, str], object]

# Each is several times the longest real job: an upload of 5,000 files, a CNN-LSTM run on a CPU,
# and a data set of 100,000 scans.
QUEUE_TIMEOUTS = {
    Queue.SCORING: timedelta(hours=6),
    Queue.TRAINING: timedelta(days=30),
    Queue.CHORES: timedelta(days=2),
}
PUBLISH_BACKOFF_SECONDS = 5
_publish_after = 0.0


class JobError(Exception):
    """The work cannot succeed, for a reason that is fit to show to users."""


@dataclass(frozen=True)
class JobKind:
    name: str
    queue: Queue
    work: Work
    on_failure: OnFailure | None
    timeout: timedelta
    resumable: bool

    def enqueue(self, target: int) -> Job:
        """Add a row, and wake a worker once the surrounding transaction commits."""
        row = Job.objects.create(
            kind=self.name, target=target, queue=self.queue, touched_at=timezone.now()
        )
        transaction.on_commit(lambda: wake(row))
        return row

    def unfinished(self) -> QuerySet[Job]:
        return Job.objects.filter(kind=self.name, state__in=UNFINISHED)


KINDS: dict[str, JobKind] = {}


def job(
    name: str,
    queue: Queue,
    *,
    on_failure: OnFailure | None = None,
    timeout: timedelta | None = None,
    resumable: bool = False,
) -> Callable[[Work], JobKind]:
    """Declare a kind of job. Rows store ``name``, so it must not change.

    The function gets the target's id, works outside any transaction and must be safe to run
    twice. It returns a function that stores the result, which runs in one transaction with the
    job's success. ``on_failure`` gets the id and the message, in one with the job's failure.

    An attempt that exceeds ``timeout``, by default its queue's, is killed and fails the job.
    Set ``resumable`` if ``on_failure`` deletes the job's input. After a permanent error of the
    database or the storage, it is then not called, and the job runs again at the next start.
    """

    def register(work: Work) -> JobKind:
        KINDS[name] = JobKind(
            name, queue, work, on_failure, timeout or QUEUE_TIMEOUTS[queue], resumable
        )
        return KINDS[name]

    return register


def wake(row: Job) -> None:
    """Publish a message for `row`. If none is published, recovery publishes it later."""
    global _publish_after
    # Otherwise a request that enqueues many jobs would wait for the broker's timeout for each.
    if time.monotonic() < _publish_after:
        return
    try:
        with current_app.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)  # An upload must not wait for it.
            current_app.send_task(
                "ddhlab.run_job",
                [row.pk],
                queue=row.queue,
                time_limit=KINDS[row.kind].timeout.total_seconds(),
                retry=False,
                producer=producer,
            )
    except Exception:  # noqa: BLE001 - each broker fails in its own way; the row is sent again
        _publish_after = time.monotonic() + PUBLISH_BACKOFF_SECONDS
        logger.warning("The broker did not take job %d.", row.pk)


def cancel(rows: QuerySet[Job]) -> None:
    """Whatever a cancelled job goes on to compute is not stored."""
    rows.filter(state__in=UNFINISHED).update(state=State.CANCELLED, finished_at=timezone.now())
