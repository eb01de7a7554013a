"""Deleting exams and patients that have no scans."""

from django.core.exceptions import ValidationError
from django.db import transaction

from labeling.studies.access import Access
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Consent, Exam, Patient, Role


def delete_empty_records(exam: Exam) -> None:
    """Delete `exam`, then its patient, where only a scan that is now gone had created them."""
    Exam.objects.filter(pk=exam.pk, registered=False, scans=None).delete()
    Patient.objects.filter(pk=exam.patient_id, registered=False, exams=None).delete()


@transaction.atomic
def delete_exam(*, access: Access, exam: Exam) -> None:
    access.require(Role.COORDINATOR)
    get_writable_study(access.study)
    if exam.scans.exists():
        raise ValidationError("This exam has scans. Move or discard them first.")
    access.record("deleted an exam", f"exam {exam.pk}: patient {exam.patient_id}")
    Exam.objects.filter(pk=exam.pk).delete()


@transaction.atomic
def delete_patient(*, access: Access, patient: Patient) -> None:
    """Delete a patient who was enrolled by mistake, with the roster's rows for their files."""
    access.require(Role.COORDINATOR)
    get_writable_study(access.study)
    deletable = Patient.objects.filter(pk=patient.pk, exams=None).exclude(consent=Consent.WITHDRAWN)
    if not deletable.delete()[0]:
        raise ValidationError("A patient who has exams, or has withdrawn, cannot be deleted.")
    access.study.expected_files.filter(details__patient=patient.code).delete()
    access.record("deleted a patient", f"patient {patient.pk}")
