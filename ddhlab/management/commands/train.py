import time
from argparse import ArgumentParser
from threading import Thread, Timer
from typing import Any

from django.core.management import CommandError

from ddhlab.management.base import StudyCommand
from inference.settings import Architecture
from labeling.jobs import presence, recovery
from labeling.jobs.models import Queue, State
from labeling.jobs.runner import fail_timed_out_job
from labeling.jobs.runner import run as run_job
from labeling.studies.access import Access
from labeling.training.lookup import runs_of
from labeling.training.models import TrainingRun
from labeling.training.options import LIMITS
from labeling.workflows.training import start_run, train


def _run_with_timeout(job_id: int) -> None:
    """Run the job in this process. When it fails at its timeout, the command exits."""
    timeout_seconds = train.timeout.total_seconds()
    timer = Timer(timeout_seconds, fail_timed_out_job, [job_id, timeout_seconds])
    timer.start()
    try:
        run_job(job_id)
    finally:
        timer.cancel()


class Command(StudyCommand):
    help = "Start a training run and follow it. With no training worker running, train here."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--architecture", choices=list(Architecture), default="default")
        for name, (low, _) in LIMITS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", type=type(low))
        parser.add_argument("--no-wait", action="store_true", help="only queue the run")

    def work(self, access: Access, options: dict[str, Any]) -> None:
        changes = {name: options[name] for name in LIMITS}
        run = start_run(access=access, architecture=options["architecture"], **changes)
        self.stdout.write(f"Run {run.pk} is queued.")
        if options["no_wait"]:
            return
        run = self._follow(access, run)
        if run.status != State.SUCCEEDED:
            raise CommandError(f"Run {run.pk}: {run.status}. {run.error}")
        fate = "is active" if run.promoted else "was not promoted"
        self.stdout.write(
            f"{run.model_version} {'awaits approval' if run.awaiting_approval else fate}."
        )

    def _follow(self, access: Access, run: TrainingRun) -> TrainingRun:
        shown, helper = 0, None
        while run.unfinished:
            if Queue.TRAINING in presence.absent() and not (helper and helper.is_alive()):
                recovery.recover_jobs()
                if waiting := runs_of(access).filter(job__state=State.QUEUED).last():
                    helper = Thread(target=_run_with_timeout, args=[waiting.job_id], daemon=True)
                    helper.start()
            time.sleep(0.5)
            run = runs_of(access).get(pk=run.pk)
            self.stdout.write(run.log[shown:], ending="")
            self.stdout.flush()
            shown = len(run.log)
        return run
