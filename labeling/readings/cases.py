"""What a reader does with a case: save a draft, submit it or skip it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from labeling.readings.answers import Answer
from labeling.readings.models import Case, CaseState, Purpose, Reading
from labeling.readings.queue import HAS_READABLE_SCAN, renew
from labeling.readings.services import submit_reading
from labeling.studies.access import Access, Visitor, access_to
from labeling.studies.models import Role, Study
from labeling.studies.mutex import acquire_study_mutex


class ConflictError(Exception):
    """The case has moved on without this page."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def open_case(visitor: Visitor, case_id: UUID) -> tuple[Access, Case]:
    """Raise `Http404` unless the case is the visitor's own and its scan can be read now."""
    cases = Case.objects.select_related("scan__revision", "scan__exam__patient")
    case = get_object_or_404(cases, HAS_READABLE_SCAN, pk=case_id, reader=visitor.pk)
    role = Role.ADJUDICATOR if case.purpose == Purpose.ADJUDICATION else Role.READER
    access = access_to(visitor, case.scan.study_id, role)
    case.scan.study = access.study
    return access, case


def submitted(case: Case) -> Reading | None:
    if case.state != CaseState.DONE:
        return None
    return case.scan.readings.filter(
        reader=case.reader_id, purpose=case.purpose, current=True
    ).first()


def matches_reading(draft: Mapping[str, Any], reading: Reading) -> bool:
    """Return whether submitting `draft` would give the answer and comment of `reading`.

    A draft with reasons may still hold frames, which are not submitted.
    """
    frame_fields = () if draft["reasons"] else ("first_frame", "last_frame", "best_frame")
    return set(draft["reasons"]) == set(reading.reasons) and all(
        draft[name] == getattr(reading, name) for name in ("comment", *frame_fields)
    )


def previous_case(case: Case) -> Case | None:
    """The case that this reader submitted last before this one."""
    done = Case.objects.filter(
        HAS_READABLE_SCAN,
        reader=case.reader_id,
        scan__study=case.scan.study_id,
        state=CaseState.DONE,
    )
    if case.state == CaseState.DONE:
        done = done.filter(closed_at__lt=case.closed_at)
    return done.order_by("-closed_at").first()


@transaction.atomic
def save_draft(*, access: Access, case: Case, version: int, draft: dict[str, Any]) -> int:
    """Return the version that the next save must name. A retry returns the same version.

    A locked study accepts drafts, which are not study data.
    """
    study, current_case = _reload_case(access, case)
    # The stored `version` tells a retry from another request with the same content.
    versioned_draft = draft | {"version": version}
    if current_case.draft != versioned_draft:
        _check_version_and_renew(current_case, study, version)
        current_case.draft = versioned_draft
        current_case.version = version + 1
        current_case.save(update_fields=["draft", "version"])
    return version + 1


@transaction.atomic
def submit_case(
    *,
    access: Access,
    case: Case,
    version: int,
    answer: Answer,
    best_frame: int | None = None,
    comment: str = "",
    seconds: float | None = None,
) -> Reading:
    """Submit the reading of `case`. A retry returns the reading that the first request stored."""
    study, current_case = _reload_case(access, case)
    if version < current_case.version and (reading := submitted(current_case)):
        content = asdict(answer) | {"best_frame": best_frame, "comment": comment}
        if answer.adequate == reading.adequate and matches_reading(content, reading):
            return reading
    _check_version_and_renew(current_case, study, version)
    return submit_reading(
        access=access,
        scan=case.scan,
        answer=answer,
        purpose=case.purpose,
        best_frame=best_frame,
        comment=comment,
        seconds=seconds,
    )


def skip_case(*, case: Case) -> None:
    still_open = Case.objects.filter(pk=case.pk, state=CaseState.OPEN)
    still_open.update(state=CaseState.SKIPPED, closed_at=timezone.now())


def _reload_case(access: Access, case: Case) -> tuple[Study, Case]:
    """Acquire the study's mutex, and return the current rows of the study and of `case`."""
    study = acquire_study_mutex(access.study)
    return study, get_object_or_404(Case, HAS_READABLE_SCAN, pk=case.pk)


def _check_version_and_renew(case: Case, study: Study, version: int) -> None:
    if case.version != version:
        cause = (
            "A reading of it has changed, or the"
            if case.purpose == Purpose.ADJUDICATION
            else "This"
        )
        raise ConflictError("changed", f"{cause} case was changed in another tab.")
    if not renew(case, study):
        raise ConflictError("taken", "This scan has gone to another reader.")
