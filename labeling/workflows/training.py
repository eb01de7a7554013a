"""Starting, queueing and cancelling training runs, and changing the active model."""

import secrets
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q

from inference.settings import Architecture
from labeling.jobs import registry
from labeling.jobs.models import UNFINISHED, Job, Queue, State
from labeling.jobs.registry import Commit, job
from labeling.scoring.models import ModelVersion, Task
from labeling.studies.access import Access
from labeling.studies.models import Role, Study, User
from labeling.studies.mutex import acquire_study_mutex
from labeling.training import promotion, runner, triggers
from labeling.training.models import TrainingRun, Trigger
from labeling.training.options import LIMITS, settings_for
from labeling.training.progress import drop_checkpoint
from labeling.training.snapshots import what_is_missing


@transaction.atomic
def start_run(
    *, access: Access, architecture: str = Architecture.DEFAULT, **changes: Any
) -> TrainingRun:
    """A study runs one at a time. Asking during a run queues one follow-up, however often."""
    access.require(Role.COORDINATOR)
    return _start(access.study, access.user, Trigger.HAND, Architecture(architecture), **changes)


def retry_run(*, access: Access, run: TrainingRun) -> TrainingRun:
    """The same settings, on today's labels."""
    return start_run(access=access, architecture=run.architecture, **_choices(run))


def start_again(run: TrainingRun) -> None:
    """In place of a run that had to be stopped, if enough labels are left."""
    if not what_is_missing(run.study, run.task):
        how = Trigger(run.trigger), Architecture(run.architecture)
        _start(run.study, run.started_by, *how, **_choices(run))


def _choices(run: TrainingRun) -> dict[str, Any]:
    return {name: value for name, value in run.settings.items() if name in LIMITS}


def start_due_runs() -> None:
    automatic = Study.objects.filter(Q(train_after_labels__gt=0) | Q(train_every_days__gt=0))
    for study in filter(triggers.due, list(automatic)):
        with transaction.atomic():
            acquire_study_mutex(study)
            if trigger := triggers.due(study):
                _start(study, None, trigger)


@transaction.atomic
def cancel_run(*, access: Access, run: TrainingRun) -> None:
    access.require(Role.COORDINATOR)
    acquire_study_mutex(access.study)
    run.refresh_from_db()
    if run.unfinished:
        stop(run)
        access.record("cancelled training", f"run {run.pk}")


def stop(run: TrainingRun) -> None:
    registry.cancel(Job.objects.filter(pk=(run.job or _enqueue(run)).pk))
    drop_checkpoint(run)
    _advance(run.study)


@transaction.atomic
def make_active(*, access: Access, version: ModelVersion) -> None:
    """Approve, promote or roll back. A new anatomy model gets an adequacy run that reads it."""
    access.require(Role.COORDINATOR)
    study = access.study
    acquire_study_mutex(study)
    approving = study.runs.filter(model_version=version, awaiting_approval=True).exists()
    promotion.promote(study=study, version=version, user=access.user)
    automatic = study.train_after_labels or study.train_every_days
    if approving and version.task == Task.ANATOMY and automatic and not what_is_missing(study):
        _start(study, None, Trigger.ANATOMY)


def _start(
    study: Study,
    user: User | None,
    trigger: Trigger,
    architecture: Architecture = Architecture.DEFAULT,
    **changes: Any,
) -> TrainingRun:
    acquire_study_mutex(study)
    run = TrainingRun(
        study=study,
        started_by=user,
        trigger=trigger,
        architecture=architecture,
        settings=settings_for(architecture, **changes),
        seed=secrets.randbelow(2**31),
    )
    if missing := what_is_missing(study, run.task):
        raise ValidationError(missing)
    for waiting in study.runs.filter(Q(job=None) | Q(job__state=State.QUEUED, job__attempts=0)):
        if (waiting.architecture, waiting.settings) == (run.architecture, run.settings):
            return waiting
    run.save()
    study.events.create(user=user, action="started training", subject=f"run {run.pk}")
    _advance(study)
    run.refresh_from_db()
    return run


def _advance(study: Study) -> None:
    """Give the oldest follow-up its job, once no other run is unfinished."""
    acquire_study_mutex(study)
    follow_up = study.runs.filter(job=None).first()
    if follow_up and not study.runs.filter(job__state__in=UNFINISHED).exists():
        _enqueue(follow_up)


def _enqueue(run: TrainingRun) -> Job:
    run.job = train.enqueue(run.pk)
    run.save(update_fields=["job"])
    return run.job


def _after_failure(run_id: int, _: str) -> None:
    run = TrainingRun.objects.get(pk=run_id)
    drop_checkpoint(run)
    _advance(run.study)


@job("train", Queue.TRAINING, on_failure=_after_failure)
def train(run_id: int) -> Commit | None:
    run = TrainingRun.objects.select_related("study", "job").get(pk=run_id)
    if run.model_version_id:
        return None
    finish = runner.train(run)

    def commit() -> None:
        acquire_study_mutex(run.study)
        if TrainingRun.objects.filter(pk=run_id, model_version=None).exists():
            finish()
        _advance(run.study)

    return commit
