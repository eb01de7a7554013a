"""Noticing that the model agrees less with readers than it did."""

from dataclasses import dataclass
from statistics import fmean

from django.db.models import Exists, OuterRef

from inference.statistics.proportions import clearly_lower
from labeling.readings.agreement import blind_readings
from labeling.scoring.models import Score, Task
from labeling.studies.models import Split, Study
from labeling.training.snapshots import unrehearsed

RECENT, EARLIER = 30, 200
"""How many scans are compared with how many before them, at most."""
MIN_EARLIER = 20
MIN_FALL = 0.1


@dataclass(frozen=True)
class Drift:
    recent: float
    earlier: float

    def __str__(self) -> str:
        return (
            f"The model's verdict agrees with {self.recent:.0%} of the last {RECENT} scans read "
            f"blind, down from {self.earlier:.0%}. Check for a new scanner, operator or reader."
        )


def drift(study: Study) -> Drift | None:
    readings = (
        blind_readings().filter(Exists(study.scans.filter(pk=OuterRef("scan")))).order_by("-pk")
    )
    if study.least_sure_first:  # The other scans are then chosen for being hard.
        readings = readings.filter(scan__exam__patient__split=Split.TEST)
    # One answer a scan, because two readers of the same scan are not two pieces of evidence.
    said: dict[int, bool] = {}
    for scan, verdict in readings.values_list("scan", "adequate")[: 3 * (RECENT + EARLIER)]:
        said.setdefault(scan, verdict)
    scores = unrehearsed(Score.objects.filter(scan__in=list(said), current=True), Task.ADEQUACY)
    scored = dict(scores.values_list("scan", "adequate"))
    agreed = [verdict == scored[scan] for scan, verdict in said.items() if scan in scored]
    recent, earlier = agreed[:RECENT], agreed[RECENT : RECENT + EARLIER]
    if len(earlier) < MIN_EARLIER or not clearly_lower(recent, earlier, by=MIN_FALL):
        return None
    return Drift(fmean(recent), fmean(earlier))
