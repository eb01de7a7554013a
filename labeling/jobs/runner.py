"""Running one job in a worker."""

import logging
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import Error, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.timesince import timeuntil

from labeling.jobs.file_ownership import own_files
from labeling.jobs.models import UNFINISHED, Job, State
from labeling.jobs.outages import describe_permanent_error, outage
from labeling.jobs.registry import KINDS, JobError

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 3
UNEXPECTED = "The work failed unexpectedly. The server's log has the details, under job {}."
PERMANENT = "{} An administrator must repair this. The server's log has the details, under job {}."
RESUMABLE = " Nothing is lost: the job runs again when ddhlab is restarted."


def run(job_id: int) -> None:
    row = Job.objects.filter(pk=job_id, state=State.QUEUED).first()
    if row is None:
        return
    # The attempt's number fences off a worker that was given up for dead but is only slow.
    claim = Job.objects.filter(pk=job_id, state=State.QUEUED, attempts=row.attempts)
    row.attempts += 1
    if not claim.update(state=State.RUNNING, attempts=row.attempts, touched_at=timezone.now()):
        return
    began = time.monotonic()
    try:
        with own_files(row):
            with _heartbeat(row):
                commit = KINDS[row.kind].work(row.target)
            with transaction.atomic():
                if owned(row).update(state=State.SUCCEEDED, finished_at=timezone.now()) and commit:
                    commit()
        fields = {"job": row.pk, "kind": row.kind, "seconds": round(time.monotonic() - began, 3)}
        logger.info("Job %d (%s) ended.", row.pk, row.kind, extra={"fields": fields})
    except JobError as error:
        fail(row, str(error))
    except Exception as error:
        if cause := outage(error):
            logger.warning("Job %d (%s) will be tried again. %s", row.pk, row.kind, cause)
            _put_back(row)
            return
        if not owned(row).exists():  # A cancelled job's rows and files may have been deleted.
            return
        logger.exception("Job %d (%s) failed.", row.pk, row.kind)
        cause = describe_permanent_error(error)
        if cause is None:
            fail(row, UNEXPECTED.format(row.pk))
        elif KINDS[row.kind].resumable:
            _fail_without_handler(row, PERMANENT.format(cause, row.pk))
        else:
            fail(row, PERMANENT.format(cause, row.pk))


def _put_back(row: Job) -> None:
    """Queue the job for recovery to send again. However long an outage lasts, it fails no job."""
    while True:
        try:
            owned(row).update(state=State.QUEUED, excused=F("excused") + 1)
        except Error:
            connection.close()
            time.sleep(1)
        else:
            return


def owned(row: Job) -> QuerySet[Job]:
    """The row, for as long as this attempt is the one that is running."""
    return Job.objects.filter(pk=row.pk, state=State.RUNNING, attempts=row.attempts)


def fail(row: Job, message: str) -> None:
    """Fail the job and call its `on_failure`. After a transient error, recovery retries the job."""
    try:
        with transaction.atomic():
            if owned(row).update(
                state=State.FAILED, error=message, finished_at=timezone.now()
            ) and (on_failure := KINDS[row.kind].on_failure):
                on_failure(row.target, message)
    except Exception as error:
        if outage(error):
            raise
        logger.exception("on_failure of job %d (%s) failed.", row.pk, row.kind)
        _fail_without_handler(row, message)


def fail_timed_out_job(job_id: int, timeout_seconds: float) -> None:
    """Fail the job, also if recovery queued it again while its worker held the database's lock."""
    rows = Job.objects.filter(pk=job_id, state__in=UNFINISHED)
    rows.update(state=State.RUNNING, touched_at=timezone.now())
    if row := rows.first():
        limit = _format_duration(timedelta(seconds=timeout_seconds))
        fail(row, f"The job was stopped because it exceeded its time limit of {limit}.")


def _format_duration(duration: timedelta) -> str:
    if duration < timedelta(minutes=1):
        return f"{duration.total_seconds():g} seconds"
    now = timezone.now()
    return timeuntil(now + duration, now)


def _fail_without_handler(row: Job, message: str) -> None:
    """Fail the job. A resumable one keeps `finished_at` null, which marks it for resumption."""
    if row.kind in KINDS and KINDS[row.kind].resumable:
        owned(row).update(state=State.FAILED, error=message + RESUMABLE, excused=F("attempts"))
    else:
        owned(row).update(state=State.FAILED, error=message, finished_at=timezone.now())


def vouch_for(job_ids: Collection[int]) -> None:
    """A heartbeat on behalf of a living process that may be too starved of CPU to send its own."""
    Job.objects.filter(pk__in=job_ids, state=State.RUNNING).update(touched_at=timezone.now())


@contextmanager
def _heartbeat(row: Job) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            try:
                owned(row).update(touched_at=timezone.now())
            except Error:
                logger.warning("Job %d missed a heartbeat.", row.pk)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
