"""Runs are for coordinators: their evaluations sum up readings and scores."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from labeling.jobs.models import Job, Queue, State
from labeling.studies.access import Access, Visitor, access_to
from labeling.studies.models import Role
from labeling.training.models import TrainingRun

_RUNS = TrainingRun.objects.select_related("job", "model_version", "rival").order_by("-pk")


def runs_of(access: Access) -> QuerySet[TrainingRun]:
    access.require(Role.COORDINATOR)
    return _RUNS.filter(study=access.study)


def open_run(visitor: Visitor, run_id: int) -> tuple[Access, TrainingRun]:
    run = get_object_or_404(_RUNS, pk=run_id)
    return access_to(visitor, run.study_id, Role.COORDINATOR), run


def queue_position(run: TrainingRun) -> int | None:
    """From 1, among the runs of every study that wait for a training worker."""
    if run.status != State.QUEUED:
        return None
    queued = Job.objects.filter(queue=Queue.TRAINING, state=State.QUEUED)
    if run.job:
        return queued.filter(pk__lte=run.job.pk).count()
    return queued.count() + run.study.runs.filter(job=None, pk__lte=run.pk).count()
