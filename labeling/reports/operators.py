"""Noticing early that an operator's scans are often inadequate."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from django.db.models import QuerySet

from inference.statistics.proportions import clearly_lower
from labeling.readings.blinding.aggregates import MIN_GROUP_SIZE, load_latest_adequacy
from labeling.scans.models import Scan

LATEST_SCANS, LATEST_OF_EACH = 500, 20
MIN_GAP = 0.2


@dataclass(frozen=True)
class Struggling:
    operator: str
    adequate: int
    scans: int
    others: float

    def __str__(self) -> str:
        return (
            f"Only {self.adequate} of the last {self.scans} scans by {self.operator} are adequate, "
            f"against {self.others:.0%} for the other operators."
        )


def struggling(scans: QuerySet[Scan]) -> list[Struggling]:
    """One clinic's worth of scans is enough to show it."""
    verdicts = defaultdict(list)
    for operator, verdict in load_latest_adequacy(scans.exclude(operator=""), LATEST_SCANS):
        if verdict is not None:
            verdicts[operator].append(verdict)
    found = []
    for operator in sorted(verdicts):
        own = verdicts[operator][:LATEST_OF_EACH]
        others = [one for name, theirs in verdicts.items() if name != operator for one in theirs]
        if min(len(own), len(others)) >= MIN_GROUP_SIZE and clearly_lower(own, others, by=MIN_GAP):
            found.append(Struggling(operator, sum(own), len(own), fmean(others)))
    return found
