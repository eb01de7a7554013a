"""Job kinds that block in native code. Running this module enqueues them on one queue."""

import ctypes
import sys
from datetime import timedelta

import django

django.setup()

from labeling.jobs.models import Queue  # noqa: E402
from labeling.jobs.registry import job  # noqa: E402
from labeling.studies.models import Study  # noqa: E402


def deadlock(*_):
    """Lock a mutex twice while holding the GIL, so that no thread or signal handler can run."""
    mutex = ctypes.create_string_buffer(128)
    libc = ctypes.PyDLL(None)
    libc.pthread_mutex_init(mutex, None)
    libc.pthread_mutex_lock(mutex)
    libc.pthread_mutex_lock(mutex)


def record_failure(_, message):
    Study.objects.create(name=message)


def declare_jobs(queue):
    options = {"on_failure": record_failure, "timeout": timedelta(seconds=5)}
    return [
        job(f"{queue} blocks in work", queue, **options)(deadlock),
        job(f"{queue} blocks in commit", queue, **options)(lambda _: deadlock),
        job(f"{queue} returns", queue)(lambda _: None),
    ]


JOB_KINDS = {queue: declare_jobs(queue) for queue in Queue}

if __name__ == "__main__":
    for job_kind in JOB_KINDS[sys.argv[1]]:
        job_kind.enqueue(1)
