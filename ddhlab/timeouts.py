"""Failing a job whose process Celery kills at its time limit."""

import contextlib
import logging
import threading

from celery.worker.request import Request
from django.db import connection

logger = logging.getLogger(__name__)


class JobRequest(Request):  # type: ignore[misc]
    """Runs in the worker's main process, which a job blocked in native code cannot stall."""

    def on_timeout(self, soft: bool, timeout: float) -> None:
        super().on_timeout(soft, timeout)
        # Celery kills the child after this returns. Until then the child may hold database locks.
        threading.Thread(target=_record_timeout, args=[*self.args, timeout], daemon=True).start()


def _record_timeout(job_id: int, timeout: float) -> None:
    from labeling.jobs.runner import fail_timed_out_job  # noqa: PLC0415 - needs Django's apps

    try:
        with contextlib.closing(connection):
            fail_timed_out_job(job_id, timeout)
    except Exception:
        logger.exception("The timeout of job %d was not recorded. It will be retried.", job_id)
