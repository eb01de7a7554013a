"""Reading the audit trail."""

import datetime
import re
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet
from django.utils import timezone

from labeling.reports.panels import Table, text
from labeling.studies.access import Access
from labeling.studies.models import AuditEvent, Exam, Role, Study

_COLUMNS = [
    text("at", "When", "In UTC."),
    text("user", "Who", "Their username. Empty if the site itself did it."),
    text("action", "What", "What was done."),
    text("subject", "To", "What it was done to, by number."),
]


@dataclass(frozen=True, kw_only=True)
class AuditSearch:
    user: str = ""
    action: str = ""
    subject: str = ""
    since: datetime.date | None = None
    until: datetime.date | None = None


def events(access: Access, search: AuditSearch) -> QuerySet[AuditEvent]:
    access.require(Role.COORDINATOR)

    def start_of(day: datetime.date) -> datetime.datetime:
        return datetime.datetime.combine(day, datetime.time(), timezone.get_current_timezone())

    found = access.study.events.order_by("-pk")
    if search.user:
        found = found.filter(user__username=search.user)
    if search.action:
        found = found.filter(action=search.action)
    if subject := search.subject:  # "scan 1" must not find scan 12.
        starts = Q(subject__startswith=f"{subject}:") | Q(subject__startswith=f"{subject} ")
        found = found.filter(Q(subject=subject) | starts | _match_patient(access.study, subject))
    if search.since:
        found = found.filter(at__gte=start_of(search.since))
    if search.until:
        found = found.filter(at__lt=start_of(search.until) + datetime.timedelta(days=1))
    return found


def _match_patient(study: Study, code: str) -> Q:
    """Match the events about the patient with `code`, and about their past and present records."""
    patient_ids = list(study.patients.filter(code__iexact=code).values_list("pk", flat=True))
    if not patient_ids:
        return Q()
    exams = Exam.objects.filter(patient__in=patient_ids)
    subjects = {f"patient {pk}" for pk in patient_ids}
    # An event such as "scan 5: from patient 3" names a record that is no longer theirs.
    former_records = study.events.filter(
        reduce(or_, (Q(subject__endswith=f" {subject}") for subject in subjects))
    )
    subjects |= {
        text.partition(":")[0] for text in former_records.values_list("subject", flat=True)
    }
    subjects |= {f"exam {pk}" for pk in exams.values_list("pk", flat=True)}
    subjects |= {
        f"scan {pk}" for pk in study.scans.filter(exam__in=exams).values_list("pk", flat=True)
    }
    return Q(subject__regex=f"^({'|'.join(map(re.escape, sorted(subjects)))})([: ]|$)")


def as_table(found: QuerySet[AuditEvent]) -> Table:
    return Table(_COLUMNS, found.values_list("at", "user__username", "action", "subject"))


def export_events(*, access: Access, search: AuditSearch) -> Table:
    found = events(access, search)
    access.record("exported", "audit trail")
    return as_table(found)
