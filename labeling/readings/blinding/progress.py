"""Whether scans have been scored, read or labelled. Nothing here discloses an answer."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.readings.models import Measurement, Reading, ReferenceLabel
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.models import Study

IS_SCORED = Q(Exists(Score.objects.filter(scan=OuterRef("pk"), current=True)))
IS_LABELLED = Q(Exists(ReferenceLabel.objects.filter(scan=OuterRef("pk"), current=True)))


def is_read_by(username: str) -> Q:
    """Return the condition on scans that `username` has read them."""
    return Q(pk__in=Reading.objects.filter(reader__username=username).values("scan"))


def filter_measured(scores: QuerySet[Score]) -> QuerySet[Score]:
    """Return those `scores` whose scan a reader has measured."""
    return scores.filter(scan__in=Measurement.objects.filter(retracted=False).values("scan"))


def get_matching_ids(scan_ids: Collection[int], condition: Q) -> set[int]:
    return set(Scan.objects.filter(condition, pk__in=scan_ids).values_list("pk", flat=True))


def count_labelled(scans: QuerySet[Scan]) -> int:
    return scans.filter(IS_LABELLED).count()


def has_other_anatomy_model(study: Study, version_id: int) -> bool:
    """Return whether a current score in `study` is from an anatomy model but `version_id`."""
    scores = Score.objects.filter(scan__study=study, current=True)
    return scores.exclude(anatomy_version=version_id).exists()
