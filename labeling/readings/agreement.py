"""Which readings may be compared, and how far readers differ."""

from collections import defaultdict
from itertools import combinations
from statistics import fmean
from typing import Any

from django.db.models import Q, QuerySet

from labeling.readings.models import Purpose, Reading

BLIND = Q(saw_model=False, saw_readings=False, imported=False)
BLIND_MEASUREMENT = Q(saw_model=False, saw_readings=False, retracted=False, alpha_deg__isnull=False)
"""A measurement whose landmarks describe no hip has no `alpha_deg`."""


def blind_readings() -> QuerySet[Reading]:
    """Every revision that was blind. A reader's last one counts, even if they changed it later."""
    return Reading.objects.filter(BLIND, purpose=Purpose.READ)


def frame_disagreement(scans: QuerySet[Any, Any]) -> dict[str, float] | None:
    """The mean absolute difference between two blind readers' ends, if any scan has two."""
    rows = blind_readings().filter(scan__in=scans, revision__frames__gt=1).order_by("pk")
    ranges: dict[int, dict[int, Any]] = defaultdict(dict)
    for scan, reader, *ends in rows.values_list("scan", "reader", "first_frame", "last_frame"):
        ranges[scan][reader] = ends
    pairs = [
        (one, other)
        for several in ranges.values()
        for one, other in combinations(several.values(), 2)
        if one[0] and other[0]
    ]
    if not pairs:
        return None
    first, last = (fmean(abs(a[end] - b[end]) for a, b in pairs) for end in (0, 1))
    return {"pairs": len(pairs), "first_frame_error": first, "last_frame_error": last}
