"""Submitting readings."""

from dataclasses import asdict, replace

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from labeling.readings.answers import Answer
from labeling.readings.blinding import has_seen
from labeling.readings.models import CaseState, Purpose, Reading, Shown
from labeling.readings.reference import derive_reference
from labeling.scans.lookup import visible_scans
from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Role


@transaction.atomic
def submit_reading(
    *,
    access: Access,
    scan: Scan,
    answer: Answer,
    purpose: str = Purpose.READ,
    best_frame: int | None = None,
    comment: str = "",
    seconds: float | None = None,
    importer: Access | None = None,
) -> Reading:
    """Store a reading by `access.user`, as a new revision if they have one already.

    A submission that repeats their current reading returns that reading, so a retry is safe.
    `importer` is the coordinator who imports the reading from a table on the reader's behalf.
    """
    access.require(Role.ADJUDICATOR if purpose == Purpose.ADJUDICATION else Role.READER)
    study = get_writable_study(access.study)
    scan = _reload_scan(importer or access, scan)
    scan.study = study
    answer.check(scan.stored.frames)
    if best_frame is not None and not (answer.first_frame or 1) <= best_frame <= (
        answer.last_frame or 0
    ):
        raise ValidationError(
            {"best_frame": "The best frame must lie among the diagnostic frames."}
        )
    seen = has_seen(access, scan)
    own_readings = scan.readings.filter(reader=access.user, purpose=purpose)
    # An imported label is not known to be blind, so neither is an edit that starts from it.
    edits_import = importer is None and own_readings.filter(imported=True).exists()
    fields = {
        "best_frame": best_frame,
        "comment": comment,
        "imported": importer is not None,
        "saw_model": Shown.MODEL in seen,
        "saw_readings": Shown.READINGS in seen or edits_import,
        **asdict(replace(answer, reasons=list(dict.fromkeys(answer.reasons)))),
    }
    current_reading = own_readings.filter(current=True).first()
    if current_reading and _is_duplicate(current_reading, fields):
        return current_reading
    own_readings.filter(current=True).update(current=False)
    reading = scan.readings.create(
        revision=scan.stored, reader=access.user, purpose=purpose, seconds=seconds, **fields
    )
    scan.cases.filter(reader=access.user, purpose=purpose).update(
        state=CaseState.DONE, closed_at=timezone.now(), draft=None, version=F("version") + 1
    )
    if purpose == Purpose.READ:
        done = scan.readings.filter(current=True, purpose=Purpose.READ).count()
        Scan.objects.filter(pk=scan.pk).update(readings_done=done)
        # An adjudicator who has the scan open must look again.
        scan.cases.filter(purpose=Purpose.ADJUDICATION).update(version=F("version") + 1)
    derive_reference(scan)
    if importer:
        subject = f"scan {scan.pk} for user {access.user.pk} ({access.user.username})"
        importer.record("imported a label", subject)
    else:
        access.record("read", f"scan {scan.pk}")
    return reading


def _reload_scan(access: Access, scan: Scan) -> Scan:
    """Return the current row of `scan`, or raise `ValidationError` if it cannot be read now."""
    current_scan = Scan.objects.select_related("revision").filter(pk=scan.pk).first()
    if current_scan is None:
        raise ValidationError("The scan cannot be read: it has been discarded or withdrawn.")
    if current_scan.status != ScanStatus.READY:
        raise ValidationError(f"The scan cannot be read: its status is {current_scan.status}.")
    if current_scan.needs_review and not visible_scans(access).filter(pk=scan.pk).exists():
        raise ValidationError("The scan cannot be read: it is in privacy review.")
    if current_scan.revision_id != scan.revision_id:
        raise ValidationError(
            "The scan's crop, masks or spacing changed during this request. "
            "Check the image and submit the reading again."
        )
    return current_scan


def _is_duplicate(reading: Reading, fields: dict[str, object]) -> bool:
    """Return whether a new revision of `reading` with `fields` would change nothing."""
    if any(getattr(reading, name) != value for name, value in fields.items()):
        return False
    # The same decision, made again after other readings, confirms it against those readings.
    later_readings = reading.scan.readings.filter(pk__gt=reading.pk).exclude(purpose=Purpose.REPEAT)
    return reading.purpose != Purpose.ADJUDICATION or not later_readings.exists()


def requeue_scan(scan: Scan) -> None:
    """Keep the readings and label of `scan` only as history, and return it to the queue.

    The caller holds the study's mutex.
    """
    scan.readings.filter(current=True).update(current=False)
    scan.cases.all().delete()
    Scan.objects.filter(pk=scan.pk).update(readings_done=0)
    derive_reference(scan)
