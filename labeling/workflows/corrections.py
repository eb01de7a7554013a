"""Matching and correcting scans, after which whatever derives from them follows."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from inference.volumes.volume import Spacing
from labeling.readings.measurements import remeasure
from labeling.scans import pixels, placing
from labeling.scans.details import Details, calibrate
from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.empty_records import delete_empty_records
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Role
from labeling.workflows.scoring import score_again


@transaction.atomic
def correct_scan(*, access: Access, scan: Scan, details: Details) -> None:
    """Replace the details of `scan`, which also takes it out of the inbox."""
    _take_up(access, scan, "corrected")
    previous_exam, was_waiting = scan.exam, scan.status == ScanStatus.WAITING
    exam = placing.correct(scan, details)
    if previous_exam and previous_exam.patient_id != exam.patient_id:
        access.record("moved", f"scan {scan.pk}: from patient {previous_exam.patient_id}")
    if previous_exam:
        delete_empty_records(previous_exam)
    if was_waiting:
        placing.link(scan)
        match_inbox(access=access)


@transaction.atomic
def set_spacing(*, access: Access, scan: Scan, spacing: Spacing) -> None:
    _take_up(access, scan, "changed spacing")
    placing.respace(scan, spacing)
    scan.scores.filter(current=True).update(current=False)
    remeasure(scan)
    score_again(access=access, scans=[scan])


def acknowledge(*, access: Access, scans: QuerySet[Scan], dealt_with: bool) -> None:
    """Take scans off the list of what needs attention, or put them back."""
    access.require(Role.COORDINATOR)
    for scan in scans.exclude(acknowledged=dealt_with).values_list("pk", flat=True):
        access.record("dealt with" if dealt_with else "reopened", f"scan {scan}")
    scans.update(acknowledged=dealt_with)


def match_inbox(*, access: Access) -> None:
    """Place the waiting scans that a new roster, or a newly linked ID, has identified."""
    waiting_scans = access.study.scans.filter(status=ScanStatus.WAITING).order_by("pk")
    for scan in waiting_scans.select_related("upload"):
        known = placing.known_details(scan.upload)
        placing.place(scan, known)
        if scan.status == ScanStatus.READY:
            stored = pixels.blank(scan.stored)
            # The uploader's own spacing is in the pixels already; only a roster's profile is new.
            spacing = calibrate(access.study, stored, known).spacing
            if spacing != stored.spacing:
                set_spacing(access=access, scan=scan, spacing=spacing)


def _take_up(access: Access, scan: Scan, action: str) -> None:
    access.require(Role.COORDINATOR)
    get_writable_study(access.study)
    if not Scan.objects.filter(pk=scan.pk).exists():
        raise ValidationError(f"Scan #{scan.pk} has been erased.")
    scan.refresh_from_db()
    if scan.status not in (ScanStatus.READY, ScanStatus.WAITING):
        raise ValidationError(f"The scan cannot be changed: its status is {scan.status}.")
    access.record(action, f"scan {scan.pk}")
