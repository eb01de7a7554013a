"""The record of which scans' results each user has been shown."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from labeling.readings.models import Exposure, Measurement, Reading, Shown
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.access import Access

type ScanIds = Collection[int] | QuerySet[Scan, Any]

_MAX_QUERY_IDS = 1000


def has_seen(access: Access, scan: Scan) -> set[str]:
    return set(scan.exposures.filter(user=access.user).values_list("shown", flat=True))


def is_exposed(access: Access, shown: Shown, scan_field: str = "scan") -> Exists:
    """Return the condition that the user has a `shown` exposure for the row's `scan_field`."""
    return Exists(Exposure.objects.filter(scan=OuterRef(scan_field), user=access.user, shown=shown))


def is_read_by_others(access: Access, scan_field: str = "scan") -> Exists:
    """Return the condition that another user has read the row's `scan_field`."""
    return Exists(Reading.objects.filter(scan=OuterRef(scan_field)).exclude(reader=access.user))


def get_result_types(access: Access, scan_ids: ScanIds) -> dict[Shown, set[int]]:
    """Return the ids of the scans that have a score, and of those that others read or measured."""
    measurements = Measurement.objects.filter(scan=OuterRef("pk"), retracted=False)
    rows = Scan.objects.filter(pk__in=scan_ids).values_list(
        "pk",
        Exists(Score.objects.filter(scan=OuterRef("pk"), current=True)),
        is_read_by_others(access, "pk"),
        Exists(measurements.exclude(reader=access.user)),
    )
    return {
        Shown.MODEL: {scan_id for scan_id, is_scored, *_ in rows if is_scored},
        Shown.READINGS: {scan_id for scan_id, _, *by_others in rows if any(by_others)},
    }


def record_results(access: Access, scan_ids: ScanIds) -> None:
    """Record that the user was shown values derived from all that is known of `scan_ids`."""
    for shown, exposed_ids in get_result_types(access, scan_ids).items():
        record_exposure(access, exposed_ids, shown)


def record_predictions(access: Access, scan_ids: Collection[int]) -> None:
    """Record that the user was shown a training run's predictions and labels for `scan_ids`."""
    record_exposure(access, scan_ids, Shown.MODEL)
    record_results(access, scan_ids)


def note_imported(access: Access, scan: Scan) -> None:
    """Whoever imports another reader's label has had it in front of them."""
    record_exposure(access, [scan.pk], Shown.READINGS)


def record_exposure(access: Access, scan_ids: Iterable[int], shown: Shown) -> None:
    new_ids = set(scan_ids)
    # A page that shows nothing new writes nothing, so it never waits for a writer.
    existing = Exposure.objects.filter(user=access.user, shown=shown)
    if len(new_ids) < _MAX_QUERY_IDS:
        existing = existing.filter(scan__in=new_ids)
    new_ids -= set(existing.values_list("scan", flat=True))
    rows = [Exposure(scan_id=scan_id, user=access.user, shown=shown) for scan_id in new_ids]
    Exposure.objects.bulk_create(rows, ignore_conflicts=True)
