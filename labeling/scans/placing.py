"""Giving a stored scan its patient, exam and side, and putting mistakes right."""

import copy
import datetime
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from inference.volumes import RefusedError
from inference.volumes.volume import UNKNOWN_SPACING, Spacing
from labeling.scans import intake, pixels
from labeling.scans.details import Details, from_roster
from labeling.scans.models import Manoeuvre, Review, Scan, ScanStatus, Upload
from labeling.studies.enrolment import WITHDRAWN, enrol, exam_for, is_withdrawn_code
from labeling.studies.exam_dates import check_exam_day
from labeling.studies.freezing import is_frozen
from labeling.studies.models import Exam, Patient, Role

FILED_AFTER_UNLOCK = "The study is locked for analysis. This scan is filed once it is unlocked."


def known_details(upload: Upload) -> Details:
    """What its uploader said, else a roster, else its header and the owner of its ID."""
    scan = upload.scan
    owner = _owner(scan).values_list("code", flat=True).first() or ""
    keys = scan.name_keys()
    header = Details(**upload.header).over(Details(patient=owner))
    return Details(**upload.said).over(from_roster(scan.study, keys)).over(header)


def link(scan: Scan) -> None:
    """Let later files with this scan's header ID find its patient by themselves."""
    if scan.pseudonym and scan.exam and not _owner(scan).exists():
        scan.study.patients.filter(pk=scan.exam.patient_id, pseudonym="").update(
            pseudonym=scan.pseudonym
        )


def _owner(scan: Scan) -> QuerySet[Patient]:
    return scan.study.patients.exclude(pseudonym="").filter(pseudonym=scan.pseudonym)


def place(scan: Scan, details: Details) -> None:
    """Make the scan ready or, if that takes more than is known, leave it in the inbox."""
    _describe(scan, details)
    if is_withdrawn_code(scan.study, details.patient):
        intake.refuse(scan, WITHDRAWN)
        scan.refresh_from_db()
        return
    try:
        if is_frozen(scan.study):
            raise ValidationError(FILED_AFTER_UNLOCK)
        if unknown := [name for name in ("patient", "side") if not getattr(details, name)]:
            raise ValidationError(f"Its {' and '.join(unknown)} could not be told.")
        with transaction.atomic():
            put(scan, _exam(scan, details))
    except ValidationError as error:
        scan.status, scan.error = ScanStatus.WAITING, " ".join(error.messages)
        scan.save()


def put(scan: Scan, exam: Exam) -> None:
    scan.exam, scan.status, scan.error = exam, ScanStatus.READY, ""
    scan.operator = scan.operator or exam.operator
    scan.save()
    Upload.objects.filter(scan=scan).delete()


def details_of(scan: Scan) -> Details:
    if scan.exam is None:
        known = known_details(scan.upload)
        return known.over(
            Details(
                manoeuvre=scan.manoeuvre,
                repeat=scan.repeat,
                day=_day(scan, known).isoformat(),
                age_days=known.likely_age_days,
            )
        )
    return Details(
        patient=scan.exam.patient.code,
        side=scan.side,
        manoeuvre=scan.manoeuvre,
        repeat=scan.repeat,
        exam=scan.exam.label,
        day=scan.exam.day.isoformat(),
        age_days=scan.exam.age_days,
        operator=scan.operator,
        site=scan.exam.site,
    )


def correct(scan: Scan, details: Details) -> Exam:
    """Replace a scan's details. If it stays in its exam, a new age or day changes that exam."""
    if not (details.patient and details.side):
        raise ValidationError("Give both the patient and the side.")
    exam, was = scan.exam, details_of(scan)
    stays = (details.patient, details.exam) == (was.patient, was.exam) and (
        details.exam or details.day == was.day
    )
    if exam is not None and stays:
        if details.day != was.day:
            check_exam_day(_day(scan, details))
        exam.day, exam.age_days = _day(scan, details), details.age_days
        exam.site = details.site
        exam.save(update_fields=["day", "age_days", "site"])
    else:
        if exam is not None and details.patient != was.patient:
            # Either the ID or its link was wrong. Its next file waits for a person to say which.
            _owner(scan).filter(pk=exam.patient_id).update(pseudonym="")
            if details.age_days == was.age_days:
                details = replace(details, age_days=None, likely_age_days=was.age_days)
        exam = _exam(scan, details)
        if details.day not in (was.day, exam.day.isoformat()):
            raise ValidationError(
                f"The exam {exam.label} was on {exam.day}, not {details.day}. Give that day, name "
                "another exam, or correct the exam's day on the patient's page."
            )
    _describe(scan, details)
    put(scan, exam)
    return exam


def respace(scan: Scan, spacing: Spacing) -> None:
    """Make a revision of the same pixels with exactly this spacing."""
    if scan.needs_review and Review.objects.filter(scan=scan).exists():
        raise ValidationError("The scan is being cropped. Try again in a moment.")
    try:
        volume = replace(pixels.blank(scan.stored), spacing=UNKNOWN_SPACING).with_spacing(spacing)
    except RefusedError as error:
        raise ValidationError(str(error)) from error
    revision = copy.copy(scan.stored)
    revision.pk, revision._state.adding = None, True
    revision.frame_mm, revision.row_mm, revision.column_mm = volume.spacing
    revision.kind, revision.aspect = volume.kind, volume.steps[1] / volume.steps[2]
    revision.save()
    scan.revision = revision
    scan.save(update_fields=["revision"])


def _describe(scan: Scan, details: Details) -> None:
    scan.side, scan.operator = details.side, details.operator
    scan.manoeuvre, scan.repeat = details.manoeuvre or Manoeuvre.NEUTRAL, details.repeat or 1


def _day(scan: Scan, details: Details) -> datetime.date:
    return (
        datetime.date.fromisoformat(details.day)
        if details.day
        else timezone.localdate(scan.created_at)
    )


def _exam(scan: Scan, details: Details) -> Exam:
    patient = enrol(study=scan.study, code=details.patient, registered=False)
    exam = exam_for(
        patient=patient,
        label=details.exam,
        day=_day(scan, details),
        age_days=details.age_days,
        site=details.site,
        registered=False,
    )
    exam.age_days = details.likely_age_days if exam.age_days is None else exam.age_days
    exam.scanner = exam.scanner or details.scanner
    # An operator's upload must not open to their site the scans that an exam already has.
    coordinators = scan.study.memberships.filter(role=Role.COORDINATOR, user=scan.uploaded_by_id)
    if details.site and not exam.site and (coordinators.exists() or not exam.scans.exists()):
        exam.site = details.site
    exam.save(update_fields=["age_days", "scanner", "site"])
    return exam
