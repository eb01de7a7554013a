"""The Celery app. Its tasks only hand over to ``labeling``."""

import os

from celery import Celery, signals
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ddhlab.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # They would load every page into each worker.

app = Celery("ddhlab")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@app.task(name="ddhlab.run_job", Request="ddhlab.timeouts:JobRequest")
def run_job(job_id: int) -> None:
    from labeling.jobs.runner import run

    run(job_id)


@app.task(name="ddhlab.tidy", time_limit=2 * 60 * 60)
def tidy() -> None:
    from ddhlab.broker import prune_delivered
    from labeling.workflows import housekeeping

    housekeeping.tidy()
    if settings.EMBEDDED_BROKER:
        prune_delivered()


@signals.setup_logging.connect
def keep_djangos_logging(**_: object) -> None:
    """With a receiver here, Celery leaves the handlers that scrub patient data in place."""


@signals.worker_ready.connect
def announce_the_worker(**_: object) -> None:
    from labeling.jobs.presence import keep_announcing

    keep_announcing(list(app.amqp.queues.consume_from))


@signals.worker_ready.connect
def renew_heartbeats(**_: object) -> None:
    """A child cannot send its own while native code holds the GIL, or while it gets no CPU."""
    from celery.worker.state import active_requests

    from labeling.jobs.periodic import keep_doing
    from labeling.jobs.runner import vouch_for

    keep_doing(lambda: vouch_for([pk for request in list(active_requests) for pk in request.args]))


@signals.worker_ready.connect
def start_local_cleanup(**_: object) -> None:
    """With S3, a killed job leaves its copy of an upload on its own host."""
    from labeling.jobs.periodic import keep_doing
    from labeling.scans.quarantine import delete_local_strays

    keep_doing(delete_local_strays)


@signals.beat_init.connect
def watch_over_the_work(**_: object) -> None:
    """In the scheduler's own process: as tasks, these would starve behind a backlog."""
    from labeling.jobs.periodic import keep_doing
    from labeling.jobs.presence import SCHEDULER, keep_announcing
    from labeling.jobs.recovery import recover_jobs, resume_failed_jobs
    from labeling.workflows.housekeeping import finish_erasure
    from labeling.workflows.training import start_due_runs

    keep_announcing([SCHEDULER])
    keep_doing(resume_failed_jobs, until_success=True)
    keep_doing(recover_jobs)
    keep_doing(start_due_runs)
    keep_doing(finish_erasure)


@signals.worker_init.connect
def poll_often(**_: object) -> None:
    from kombu.transport.sqlalchemy import Transport

    # A class attribute, because this transport hands its options to SQLAlchemy, which rejects it.
    Transport.polling_interval = 0.04


@signals.worker_process_init.connect
def load_the_engine(**_: object) -> None:
    """Pay for the imports before the first upload arrives."""
    import inference.scoring
    import inference.volumes.dicom
    import inference.volumes.nifti  # noqa: F401
