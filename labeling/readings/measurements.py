"""Readers' measurements."""

import json
from dataclasses import asdict

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from inference.metrics.landmarks import LandmarkError, Landmarks, Measured, measure_landmarks
from labeling.readings.blinding import has_seen, may_open
from labeling.readings.models import Measurement, Shown
from labeling.readings.recomputing import compute_stored_values
from labeling.scans import pixels
from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Role


def is_measurable(scan: Scan) -> bool:
    return scan.status == ScanStatus.READY and not scan.needs_review


def measure(*, scan: Scan, landmarks: Landmarks) -> Measured:
    if not is_measurable(scan):
        location = "privacy review" if scan.needs_review else "the inbox"
        raise ValidationError(f"This scan is in {location}, so it cannot be measured yet.")
    try:
        return measure_landmarks(pixels.blank(scan.stored), landmarks)
    except LandmarkError as error:
        raise ValidationError(str(error)) from error


def get_own_measurements(access: Access) -> QuerySet[Measurement]:
    """Return the user's current measurements, newest first. They reveal no other answer."""
    return Measurement.objects.filter(
        scan__study=access.study, scan__needs_review=False, reader=access.user, current=True
    ).order_by("-pk")


@transaction.atomic
def save_measurement(
    *, access: Access, scan: Scan, landmarks: Landmarks, image_size: list[int] | None = None
) -> Measurement:
    """Store `landmarks` as the user's current measurement, unless they already are.

    `image_size` is the columns and rows of the image on which they were placed.
    """
    access.require(Role.READER, Role.ADJUDICATOR)
    if not may_open(access, scan):
        raise ValidationError("Read the scan before you measure it.")
    get_writable_study(access.study)
    scan = _reload_scan(scan)
    measured = measure(scan=scan, landmarks=landmarks)
    if image_size and image_size != [scan.stored.columns, scan.stored.rows]:
        raise ValidationError("The scan was cropped after you opened it. Reload the page.")
    stored_landmarks = json.loads(json.dumps(asdict(landmarks)))
    current_rows = scan.measurements.filter(reader=access.user, current=True)
    previous = current_rows.filter(revision=scan.stored).first()
    if previous and previous.landmarks == stored_landmarks:
        return previous
    current_rows.update(current=False)
    seen = has_seen(access, scan)
    access.record("measured", f"scan {scan.pk}")
    return scan.measurements.create(
        revision=scan.stored,
        reader=access.user,
        landmarks=stored_landmarks,
        saw_model=Shown.MODEL in seen,
        saw_readings=Shown.READINGS in seen,
        **asdict(measured),
    )


@transaction.atomic
def retract_measurement(*, access: Access, scan: Scan) -> None:
    """Retract each revision of the user's measurement of `scan`. A repeat changes nothing."""
    access.require(Role.READER, Role.ADJUDICATOR)
    get_writable_study(access.study)
    revisions = scan.measurements.filter(reader=access.user, retracted=False)
    if revisions.update(current=False, retracted=True):
        access.record("retracted a measurement", f"scan {scan.pk}")


def remeasure(scan: Scan) -> None:
    """Recompute readers' current measurements under the scan's new spacing.

    Agreement uses a reader's last blind measurement, so that one is recomputed too.
    """
    rows = list(scan.measurements.filter(retracted=False).order_by("pk"))
    last_blind = {row.reader_id: row for row in rows if not (row.saw_model or row.saw_readings)}
    scan.measurements.filter(current=True).update(current=False)
    for row in rows:
        if row.current or row == last_blind.get(row.reader_id):
            scan.measurements.create(
                revision=scan.stored,
                reader_id=row.reader_id,
                current=row.current,
                landmarks=row.landmarks,
                saw_model=row.saw_model,
                saw_readings=row.saw_readings,
                **compute_stored_values(row.landmarks, scan.stored),
            )


def _reload_scan(scan: Scan) -> Scan:
    """Return `scan` as it is now that the study's mutex is held."""
    current_scan = Scan.objects.select_related("revision").filter(pk=scan.pk).first()
    if current_scan is None:
        raise ValidationError("This scan has been deleted.")
    return current_scan
