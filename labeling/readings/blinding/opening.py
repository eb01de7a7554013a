"""One scan's results, for a user who has asked for that scan."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from labeling.readings.blinding.exposure import is_read_by_others, record_exposure
from labeling.readings.models import Case, Measurement, Purpose, Reading, ReferenceLabel, Shown
from labeling.scans.lookup import operated_scans
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.access import Access
from labeling.studies.models import Split


@dataclass(frozen=True)
class Opinions:
    """What people have said of a scan."""

    readings: list[Reading]
    measurements: list[Measurement]
    reference: ReferenceLabel | None


def may_open(access: Access, scan: Scan) -> bool:
    return access.coordinates or scan.readings.filter(reader=access.user, current=True).exists()


def may_open_score(access: Access, scan: Scan) -> bool:
    return may_open(access, scan) or operated_scans(access).filter(pk=scan.pk).exists()


def open_score(access: Access, scan: Scan) -> Score | None:
    score = _reveal_score(access, scan) if may_open_score(access, scan) else None
    if score is not None:
        set_reference_adequacy(access, {scan.pk: score})
    return score


def set_reference_adequacy(access: Access, scores: Mapping[int, Score]) -> None:
    """Set `reference_adequate` on the `scores`, by scan id, whose label the user may see."""
    labels = ReferenceLabel.objects.filter(scan__in=list(scores), current=True)
    if not access.coordinates:
        labels = labels.filter(
            Exists(Reading.objects.filter(scan=OuterRef("scan"), reader=access.user))
        )
    rows = labels.values_list("scan", "adequate", is_read_by_others(access))
    for scan_id, adequate, _ in rows:
        scores[scan_id].reference_adequate = adequate
    record_exposure(
        access, (scan_id for scan_id, _, by_others in rows if by_others), Shown.READINGS
    )


def open_opinions(access: Access, scan: Scan) -> Opinions:
    if not may_open(access, scan):
        return Opinions([], [], None)
    readings = scan.readings.select_related("reader").order_by("-pk")
    if not access.coordinates:
        readings = readings.filter(current=True).exclude(purpose=Purpose.REPEAT)
    measurements = scan.measurements.filter(current=True).select_related("reader")
    opinions = Opinions(
        list(readings), list(measurements), scan.references.filter(current=True).first()
    )
    if any(one.reader != access.user for one in (*opinions.readings, *opinions.measurements)):  # type: ignore[attr-defined]
        record_exposure(access, [scan.pk], Shown.READINGS)
    return opinions


def suggestion(access: Access, case: Case) -> Score | None:
    """The model's answer during assisted reading, which never applies to a test patient."""
    exam = case.scan.exam
    if access.study.assisted and exam and exam.patient.split != Split.TEST:
        return _reveal_score(access, case.scan)
    return None


def disputed_readings(access: Access, case: Case) -> list[Reading]:
    if case.purpose != Purpose.ADJUDICATION:
        return []
    record_exposure(access, [case.scan_id], Shown.READINGS)
    return list(case.scan.readings.filter(current=True, purpose=Purpose.READ).order_by("pk"))


def _reveal_score(access: Access, scan: Scan) -> Score | None:
    score = scan.scores.filter(current=True).first()
    if score is not None:
        record_exposure(access, [scan.pk], Shown.MODEL)
        access.record_once("viewed a result", f"scan {scan.pk}")
    return score
