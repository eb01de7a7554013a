"""Listing a person's own readings, and opening one of them for editing."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from labeling.readings.cases import matches_reading
from labeling.readings.models import Case, CaseState, Dispute, Purpose, Reading
from labeling.readings.queue import HAS_READABLE_SCAN, list_purposes
from labeling.readings.reference import filter_overruled_readings
from labeling.studies.access import Access
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Role, Study


@dataclass(frozen=True)
class ReadingRow:
    reading: Reading
    has_unsubmitted_change: bool
    decision_stands: bool


def list_own_readings(access: Access) -> QuerySet[Reading]:
    """Return the current readings and adjudications of `access.user`, newest first.

    Hidden repeats are included, because the absence of a row would identify one.
    """
    access.require(Role.READER, Role.ADJUDICATOR)
    return access.user.readings.filter(
        HAS_READABLE_SCAN, scan__study=access.study, current=True, purpose__in=list_purposes(access)
    ).order_by("-pk")


def build_reading_rows(access: Access, readings: Iterable[Reading]) -> list[ReadingRow]:
    """Return one row for each of `readings`, which belong to `access.user`."""
    readings = list(readings)
    scan_ids = [reading.scan_id for reading in readings]
    cases = access.user.cases.filter(scan__in=scan_ids)
    drafts = {(case.scan_id, case.purpose): case.draft for case in cases}
    overruled_readings = filter_overruled_readings(readings)
    rows = []
    for reading in readings:
        draft = drafts.get((reading.scan_id, reading.purpose))
        rows.append(
            ReadingRow(
                reading=reading,
                has_unsubmitted_change=draft is not None and not matches_reading(draft, reading),
                decision_stands=reading in overruled_readings,
            )
        )
    return rows


def has_hidden_repeats(study: Study) -> bool:
    """Return whether a scan ID beside a reading could identify a hidden repeat in `study`."""
    repeats = Case.objects.filter(scan__study=study, purpose=Purpose.REPEAT)
    repeat_readings = Reading.objects.filter(scan__study=study, purpose=Purpose.REPEAT)
    return bool(study.repeat_percent) or repeats.exists() or repeat_readings.exists()


@transaction.atomic
def get_or_create_editing_case(*, access: Access, reading_id: int) -> Case:
    """Return the case in which `access.user` edits the current revision of `reading_id`.

    A reading that was posted to the API or imported has no case until it is first edited.
    """
    get_writable_study(access.study)
    reading = access.user.readings.filter(
        HAS_READABLE_SCAN,
        scan__study=access.study,
        purpose__in=list_purposes(access),
        pk=reading_id,
    ).first()
    if reading is None:
        raise ValidationError(
            "That reading cannot be edited: it is not yours, or its scan is in privacy review, "
            "discarded or withdrawn."
        )
    defaults: dict[str, object] = {"state": CaseState.DONE, "closed_at": reading.created_at}
    is_disputed = Dispute.objects.filter(scan=reading.scan_id).exists()
    if reading.purpose == Purpose.ADJUDICATION and is_disputed:
        # A closed case would exclude the reopened dispute from this adjudicator's queue.
        defaults = {"state": CaseState.OPEN, "expires_at": timezone.now()}
    case, _ = access.user.cases.get_or_create(
        scan_id=reading.scan_id, purpose=reading.purpose, defaults=defaults
    )
    return case
