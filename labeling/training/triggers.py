"""When a study retrains by itself."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from inference.settings import Architecture
from labeling.jobs.models import UNFINISHED, State
from labeling.readings.models import ReferenceLabel
from labeling.studies.models import Study
from labeling.training.models import TrainingRun, Trigger
from labeling.training.snapshots import reference_labels, what_is_missing

QUIET = timedelta(seconds=10)
"""A burst of labels is over once none has come for this long."""
LONGEST_BURST = timedelta(minutes=10)


def new_labels(study: Study, *only: State) -> QuerySet[ReferenceLabel]:
    """Those that are new or changed since the last adequacy run, or the last that ended so."""
    last = _last_run(study, *only)
    labels = reference_labels(study)
    return labels.filter(created_at__gt=last.frozen_at or last.created_at) if last else labels


def due(study: Study) -> Trigger | None:
    if study.runs.filter(Q(job=None) | Q(job__state__in=UNFINISHED)).exists():
        return None
    now, wanted, labels = timezone.now(), study.train_after_labels, new_labels(study)
    times = labels.order_by("created_at").values_list("created_at", flat=True)
    enough_since = times[wanted - 1 :].first() if wanted else None
    interval = timedelta(days=study.train_every_days)
    if enough_since and (now - (times.last() or now) > QUIET or now - enough_since > LONGEST_BURST):
        trigger = Trigger.LABELS
    elif (
        interval
        and now - (_last_run(study) or study).created_at > interval
        and new_labels(study, State.SUCCEEDED).exists()
    ):
        trigger = Trigger.SCHEDULE
    else:
        return None
    return None if what_is_missing(study) else trigger


def _last_run(study: Study, *only: State) -> TrainingRun | None:
    runs = study.runs.exclude(architecture=Architecture.ANATOMY)
    runs = runs.filter(job__state__in=only) if only else runs
    return runs.only("study", "frozen_at", "created_at").order_by("pk").last()
