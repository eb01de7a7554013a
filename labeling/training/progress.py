"""A run's account of itself: its stage, time left, log and checkpoint."""

import secrets
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from labeling.jobs.erasure import erase_on_commit
from labeling.jobs.models import Job, State
from labeling.jobs.registry import JobError
from labeling.training.models import TrainingRun

if TYPE_CHECKING:
    from inference.learning import Epoch


READING, LEARNING, JUDGING = (0.0, 0.3), (0.3, 0.9), (0.9, 1.0)
"""Each stage's part of the progress bar."""
_REPORT_EVERY_SECONDS = 0.5


class Progress:
    """Every report raises once the run is cancelled, or another worker has taken it over."""

    def __init__(self, run: TrainingRun, job: Job) -> None:
        self._run = run
        self._job = job
        self._epoch_ends: list[float] = []

    def note(self, text: str) -> None:
        self._run.log += f"{timezone.localtime():%H:%M:%S} {text}\n"
        self._report(log=self._run.log)

    def through[T](self, items: Sequence[T], doing: str, part: tuple[float, float]) -> Iterator[T]:
        reported = 0.0
        for index, item in enumerate(items):
            if time.monotonic() - reported > _REPORT_EVERY_SECONDS:
                reported = time.monotonic()
                self._stage(f"{doing} {index + 1} of {len(items)}", part, index / len(items))
            yield item

    def start_learning(self) -> bytes | None:
        """The checkpoint to go on from, if an earlier attempt left one."""
        self._stage("Training", LEARNING, len(self._run.losses) / self._run.settings["epochs"])
        if not self._run.checkpoint:
            return None
        self.note(f"Resuming from the checkpoint after epoch {len(self._run.losses)}.")
        with self._run.checkpoint.open() as file:
            return bytes(file.read())

    def end_epoch(self, epoch: Epoch) -> None:
        run, done, epochs = self._run, len(epoch.losses), self._run.settings["epochs"]
        name = default_storage.save(
            f"checkpoints/{run.study_id}/{secrets.token_hex(12)}.npz", ContentFile(epoch.checkpoint)
        )
        try:
            with transaction.atomic():
                self._report(
                    checkpoint=name,
                    losses=epoch.losses,
                    validation_losses=epoch.validation_losses,
                    expected_end=self._expected_end(epochs - done),
                )
                # A run that keeps advancing is not what kills its worker.
                Job.objects.filter(pk=self._job.pk).update(excused=self._job.attempts - 1)
                erase_on_commit([run.checkpoint.name])
        except JobError:
            default_storage.delete(name)
            raise
        run.checkpoint = name
        self._stage(f"Epoch {done} of {epochs}", LEARNING, done / epochs)
        self.note(f"Epoch {done}: loss {epoch.losses[-1]:.4f}.")

    def _expected_end(self, epochs_left: int) -> object:
        """From the pace after the first epoch, which also compiles. Evaluation counts as two."""
        ends = self._epoch_ends
        ends.append(time.monotonic())
        if len(ends) < 2:
            return None
        pace = (ends[-1] - ends[0]) / (len(ends) - 1)
        return timezone.now() + timedelta(seconds=pace * (epochs_left + 2))

    def _stage(self, stage: str, part: tuple[float, float], share: float) -> None:
        self._report(stage=stage, progress=part[0] + share * (part[1] - part[0]))

    def _report(self, **fields: object) -> None:
        ours = TrainingRun.objects.filter(
            pk=self._run.pk, job__state=State.RUNNING, job__attempts=self._job.attempts
        )
        if not ours.update(**fields):
            raise JobError("The run was cancelled.")


def drop_checkpoint(run: TrainingRun) -> None:
    runs = TrainingRun.objects.filter(pk=run.pk)
    erase_on_commit(runs.values_list("checkpoint", flat=True))
    runs.update(checkpoint="")
