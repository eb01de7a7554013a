"""Patients and their exams."""

import datetime
import secrets
import unicodedata
from collections import Counter

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, Q

from labeling.studies.exam_dates import check_exam_day
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Consent, Exam, Patient, Split, Study
from labeling.studies.mutex import acquire_study_mutex

WITHDRAWN = "This patient's consent was withdrawn, so nothing of theirs is kept."
BLOCK = (Split.TRAIN, Split.TRAIN, Split.TRAIN, Split.VALIDATION, Split.TEST)


class WithdrawnError(ValidationError):
    def __init__(self) -> None:
        super().__init__(WITHDRAWN)


def normalise_code(code: str) -> str:
    """Return `code` without differences of case, whitespace and Unicode form."""
    return "".join(unicodedata.normalize("NFKC", code).casefold().split())


def is_withdrawn_code(study: Study, code: str) -> bool:
    """Return whether `code` is a spelling of a withdrawn patient's, and no other patient has it."""
    withdrawn_codes = study.patients.filter(consent=Consent.WITHDRAWN).values_list(
        "code", flat=True
    )
    return (
        normalise_code(code) in map(normalise_code, withdrawn_codes)
        and not study.patients.filter(code=code).exclude(consent=Consent.WITHDRAWN).exists()
    )


@transaction.atomic
def enrol(
    *, study: Study, code: str, registered: bool = True, allow_frozen: bool = False
) -> Patient:
    """Return the patient with `code`. A new one draws a split from what is left of their block.

    `registered` is false when only a scan names the patient.
    """
    (acquire_study_mutex if allow_frozen else get_writable_study)(study)
    if is_withdrawn_code(study, code):
        raise WithdrawnError
    if patient := study.patients.filter(code=code).first():
        if registered and not patient.registered:
            patient.registered = True
            patient.save(update_fields=["registered"])
        return patient
    number = study.patients.aggregate(last=Max("number", default=-1))["last"] + 1
    block = study.patients.filter(number__gte=number - number % len(BLOCK))
    left = Counter(map(str, BLOCK)) - Counter(block.values_list("split", flat=True))
    return study.patients.create(
        code=code, number=number, registered=registered, split=secrets.choice(list(left.elements()))
    )


def exam_for(
    *,
    patient: Patient,
    label: str,
    day: datetime.date,
    age_days: int | None,
    site: str = "",
    registered: bool = True,
) -> Exam:
    """The exam with this label or, without one, of this day. Another age or site is another."""
    check_exam_day(day)
    exams = patient.exams.filter(label=label) if label else patient.exams.filter(day=day)
    if age_days is not None and not label:
        exams = exams.filter(Q(age_days=age_days) | Q(age_days=None))
    if site and not label:
        exams = exams.filter(site__in=(site, ""))
    exam = exams.order_by("pk").first() or patient.exams.create(
        label=label, day=day, age_days=age_days, site=site, registered=registered
    )
    if site and exam.site not in (site, ""):
        raise ValidationError("An exam of that name was at another site.")
    check_age(exam, age_days)
    exam.age_days = age_days if exam.age_days is None else exam.age_days
    exam.registered |= registered
    exam.save(update_fields=["age_days", "registered"])
    return exam


def check_age(exam: Exam, age_days: int | None) -> None:
    if age_days is not None and exam.age_days not in (None, age_days):
        raise ValidationError(
            f"The patient was {exam.age_days} days old at that exam, not {age_days}. "
            "Correct the age, or name another exam."
        )
