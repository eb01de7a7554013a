"""The part of a study that a dashboard or a list is about."""

import datetime
from dataclasses import dataclass, fields
from typing import Any

from django.db.models import Exists, Model, OuterRef, QuerySet

from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.eligibility import eligible_patients
from labeling.studies.models import Consent, Exam, Patient

UNSTATED = "(not stated)"
"""Stands for an empty site or operator, in tables and in filters."""


@dataclass(frozen=True)
class Scope:
    access: Access
    site: str = ""
    operator: str = ""
    since: datetime.date | None = None
    until: datetime.date | None = None
    """Days of the exam, both included."""
    eligible: bool = False
    """Only patients who have consented and are eligible."""

    @property
    def filters(self) -> dict[str, Any]:
        given = ((field.name, getattr(self, field.name)) for field in fields(self)[1:])
        return {name: value for name, value in given if value}

    def narrow[M: Model](self, rows: QuerySet[M], to_scan: str = "") -> QuerySet[M]:
        wanted = {f"exam__{lookup}": value for lookup, value in self._of_exam().items()}
        if self.operator:
            wanted["operator"] = _stored(self.operator)
        return rows.filter(**{to_scan + lookup: value for lookup, value in wanted.items()})

    def scans(self) -> QuerySet[Scan]:
        return self.narrow(self.access.study.scans.filter(status=ScanStatus.READY))

    def get_released_scans(self) -> QuerySet[Scan]:
        """Return the scans whose results figures and exports may use."""
        return self.scans().filter(needs_review=False)

    def of_scans[M: Model](self, rows: QuerySet[M]) -> QuerySet[M]:
        """Those of ``rows``, such as readings, whose scan is in scope."""
        ours = rows.filter(scan__study=self.access.study, scan__status=ScanStatus.READY)
        return self.narrow(ours, "scan__")

    def exams(self) -> QuerySet[Exam]:
        exams = Exam.objects.filter(patient__study=self.access.study, **self._of_exam())
        theirs = Scan.objects.filter(exam=OuterRef("pk"), operator=_stored(self.operator))
        return exams.filter(Exists(theirs)) if self.operator else exams

    def patients(self) -> QuerySet[Patient]:
        patients, seen = (
            self.access.study.patients.all(),
            self.exams().filter(patient=OuterRef("pk")),
        )
        return patients.filter(Exists(seen)) if self.filters else patients

    def _of_exam(self) -> dict[str, Any]:
        wanted: dict[str, Any] = {"day__gte": self.since, "day__lte": self.until}
        wanted = {lookup: day for lookup, day in wanted.items() if day}
        if self.site:
            wanted["site"] = _stored(self.site)
        if self.eligible:
            study = self.access.study
            wanted["patient__in"] = eligible_patients(study).filter(consent=Consent.GIVEN)
        return wanted


def _stored(name: str) -> str:
    return "" if name == UNSTATED else name
