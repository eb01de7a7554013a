"""Discarding a scan."""

from django.db import transaction

from labeling.scans import intake
from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.empty_records import delete_empty_records
from labeling.studies.models import Role
from labeling.studies.mutex import acquire_study_mutex
from labeling.workflows.review import get_writable_scan
from labeling.workflows.scan_deletion import delete_scans


@transaction.atomic
def discard_scan(*, access: Access, scan: Scan) -> None:
    """Delete `scan` and all that derives from it.

    A scan in the inbox keeps its row, as refused, so that its uploader can see the outcome. It is
    no part of a locked study's data, so it can be discarded then too.
    """
    access.require(Role.COORDINATOR)
    acquire_study_mutex(access.study)
    if Scan.objects.filter(pk=scan.pk, status=ScanStatus.WAITING).exists():
        access.record("discarded", f"scan {scan.pk}")
        intake.refuse(scan, "A coordinator discarded it from the inbox.")
        return
    scan = get_writable_scan(access, scan)
    if exam := scan.exam:
        access.record("discarded", f"scan {scan.pk}: of patient {exam.patient_id}")
        delete_scans(Scan.objects.filter(pk=scan.pk))
        delete_empty_records(exam)
