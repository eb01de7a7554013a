"""Recording what is known of a patient and of their exams."""

import datetime
from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from labeling.studies.access import Access, Visitor, access_to
from labeling.studies.enrolment import enrol
from labeling.studies.exam_dates import check_exam_day
from labeling.studies.models import Consent, Exam, Patient, Role


def open_patient(visitor: Visitor, patient_id: int) -> tuple[Access, Patient]:
    patient = get_object_or_404(Patient, pk=patient_id)
    return access_to(visitor, patient.study_id, Role.COORDINATOR), patient


def open_exam(visitor: Visitor, exam_id: int) -> tuple[Access, Exam]:
    exam = get_object_or_404(Exam.objects.select_related("patient"), pk=exam_id)
    return access_to(visitor, exam.patient.study_id, Role.COORDINATOR), exam


@transaction.atomic
def enrol_patient(*, access: Access, code: str) -> Patient:
    access.require(Role.COORDINATOR)
    return enrol(study=access.study, code=code)


@transaction.atomic
def describe_patient(*, access: Access, patient: Patient, facts: Mapping[str, object]) -> None:
    access.require(Role.COORDINATOR)
    if facts.get("consent") == Consent.WITHDRAWN:
        raise ValidationError("Withdrawing consent erases data, so it has a form of its own.")
    enrol(study=access.study, code=patient.code)
    Patient.objects.filter(pk=patient.pk).update(**facts)
    access.record("changed a patient", f"patient {patient.pk}: {', '.join(facts)}")


@transaction.atomic
def describe_exam(*, access: Access, exam: Exam, facts: Mapping[str, object]) -> None:
    access.require(Role.COORDINATOR)
    enrol(study=access.study, code=exam.patient.code)
    if isinstance(day := facts.get("day"), datetime.date):
        check_exam_day(day)
    Exam.objects.filter(pk=exam.pk).update(registered=True, **facts)
    access.record("changed an exam", f"exam {exam.pk}: {', '.join(facts)}")
