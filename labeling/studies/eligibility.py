"""The dynamic paper's criteria: 0 to 4 months old, and no genetic syndrome."""

from django.db.models import Case, Min, OuterRef, Q, QuerySet, Subquery, Value, When

from labeling.studies.models import Exam, Patient, Study

OLDEST_DAYS = 122
"""Ours: four months, at the first exam."""

ELIGIBLE, INELIGIBLE, UNKNOWN = "eligible", "not eligible", "not known"

_FIRST_AGE = Subquery(
    Exam.objects.filter(patient=OuterRef("pk"))
    .values("patient")
    .annotate(youngest=Min("age_days"))
    .values("youngest")
)
_ELIGIBILITY = Case(
    When(Q(genetic_syndrome=True) | Q(first_age__gt=OLDEST_DAYS), then=Value(INELIGIBLE)),
    When(genetic_syndrome=False, first_age__isnull=False, then=Value(ELIGIBLE)),
    default=Value(UNKNOWN),
)


def with_eligibility(patients: QuerySet[Patient]) -> QuerySet[Patient]:
    """Adds ``first_age`` and ``eligibility``."""
    return patients.annotate(first_age=_FIRST_AGE).annotate(eligibility=_ELIGIBILITY)


def eligible_patients(study: Study) -> QuerySet[Patient]:
    return with_eligibility(study.patients.all()).filter(Q(eligibility=ELIGIBLE))
