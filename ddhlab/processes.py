"""The processes of a site. ``ddhlab serve`` runs them all; ``ddhlab run`` becomes one."""

import resource
import sys
from http.client import HTTPConnection

from django.conf import settings

from inference.volumes.limits import MAX_FILE_BYTES
from labeling.jobs.models import Queue
from labeling.jobs.presence import SCHEDULER
from labeling.jobs.registry import QUEUE_TIMEOUTS

WEB = "web"
_OPEN_FILES = 10_000
_FORM_FIELDS_BYTES = 1024**2


def commands(listen: str) -> dict[str, list[str]]:
    python = [sys.executable, "-P", "-m"]
    celery = [*python, "celery", "--quiet", "--app=ddhlab.celery"]

    def worker(queue: Queue, *options: str) -> list[str]:
        quiet = ("--without-gossip", "--without-mingle", "--without-heartbeat")
        named = (f"--queues={queue}", f"--hostname={queue}@%h")
        # Only this pool enforces time limits. A message's own limit overrides the queue's.
        pool = ("--pool=prefork", f"--time-limit={QUEUE_TIMEOUTS[queue].total_seconds()}")
        return [*celery, "worker", "--concurrency=1", *pool, *quiet, *named, *options]

    return {
        WEB: [
            *python,
            "waitress",
            f"--listen={listen}",
            "--threads=8",
            "--connection-limit=1000",
            "--asyncore-use-poll",
            "--recv-bytes=1048576",
            # Responses stay in memory, so that pages and images are served on a full disk.
            f"--outbuf-overflow={sys.maxsize}",
            f"--max-request-body-size={MAX_FILE_BYTES + _FORM_FIELDS_BYTES}",
            # Every request has come through the TLS proxy, so no header need be trusted to say so.
            *(["--url-scheme=https"] if settings.BEHIND_TLS else []),
            "ddhlab.wsgi:application",
        ],
        Queue.SCORING.value: worker(Queue.SCORING),
        Queue.TRAINING.value: [
            "nice",
            "-n",
            "15",
            *worker(Queue.TRAINING, "--max-tasks-per-child=1"),
        ],
        Queue.CHORES.value: ["nice", "-n", "10", *worker(Queue.CHORES)],
        SCHEDULER: [*celery, "beat"],
    }


def allow_many_files() -> None:
    """Django keeps each file of an uploaded folder open until the request ends."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def answers(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
