"""Deriving a scan's reference label from its readings."""

from collections.abc import Collection
from dataclasses import asdict

from django.db import transaction

from labeling.readings.answers import Answer, agreement
from labeling.readings.models import (
    Case,
    CaseState,
    Dispute,
    Label,
    Purpose,
    Reading,
    ReferenceLabel,
    Source,
)
from labeling.scans.models import Scan
from labeling.studies.freezing import StudyFrozenError, get_writable_study
from labeling.studies.models import Role, Study


@transaction.atomic
def derive_reference(scan: Scan) -> None:
    """Bring the reference label and the dispute up to date. Earlier labels stay as history.

    A scan that has been adjudicated is labelled by an adjudicator or not at all, so readers cannot
    replace a decision by agreeing. The scan and the study's settings are read under the mutex.
    """
    try:
        study = get_writable_study(scan.study)
    except StudyFrozenError:
        return
    revision_id = Scan.objects.filter(pk=scan.pk).values_list("revision", flat=True).first()
    if revision_id is None:
        return
    history = list(scan.readings.order_by("pk"))
    basis = [reading for reading in history if reading.current and reading.purpose == Purpose.READ]
    enough = len(basis) >= study.readers_per_scan
    decisions = [
        reading
        for reading in history
        if reading.current and reading.purpose == Purpose.ADJUDICATION
    ]
    if decisions:
        is_reopened = enough and _is_decision_reopened(decisions[-1], history, study)
        answer = None if is_reopened else answer_of(decisions[-1])
        basis = decisions[-1:]
        source = Source.ADJUDICATION
    else:
        answer = agreement(list(map(answer_of, basis)), study.tolerance_frames) if enough else None
        if answer and _needs_adjudicator(scan, basis, history, study):
            answer = None
        source = Source.LONE if len(basis) == 1 else Source.AGREEMENT

    adjudications = Case.objects.filter(scan=scan, purpose=Purpose.ADJUDICATION)
    if enough and answer is None:
        if Dispute.objects.get_or_create(scan=scan)[1]:
            adjudications.delete()
    else:
        Dispute.objects.filter(scan=scan).delete()
        adjudications.filter(state=CaseState.OPEN).delete()

    standing = scan.references.filter(current=True).first()
    if standing and answer == answer_of(standing) and set(standing.readings.all()) == set(basis):
        return
    scan.references.filter(current=True).update(current=False)
    if answer is not None:
        reference = scan.references.create(revision_id=revision_id, source=source, **asdict(answer))
        reference.readings.set(basis)


def _needs_adjudicator(
    scan: Scan, basis: list[Reading], history: list[Reading], study: Study
) -> bool:
    """Return whether a dispute must stay open because `basis` agrees only by a possible copy.

    If nobody can adjudicate the scan, its readers may settle it among themselves.
    """
    if not any(reading.saw_readings for reading in basis):
        return False
    independent_answers = {reading.reader_id: answer_of(reading) for reading in basis} | {
        reading.reader_id: answer_of(reading)
        for reading in history
        if reading.purpose == Purpose.READ and not reading.saw_readings
    }
    adjudicators = study.memberships.filter(role=Role.ADJUDICATOR, user__is_active=True)
    return (
        agreement(list(independent_answers.values()), study.tolerance_frames) is None
        and Dispute.objects.filter(scan=scan).exists()
        and adjudicators.exclude(user__in=list(independent_answers)).exists()
    )


def _is_decision_reopened(decision: Reading, history: list[Reading], study: Study) -> bool:
    """Return whether blind readings after `decision` changed the answers, which still disagree.

    `history` is every reading of the scan, oldest first. Later readings that are not blind are
    ignored, because they may be copies.
    """
    readings = [reading for reading in history if reading.purpose == Purpose.READ]
    adjudicated_answers = {
        reading.reader_id: answer_of(reading) for reading in readings if reading.pk < decision.pk
    }
    answers = adjudicated_answers | {
        reading.reader_id: answer_of(reading)
        for reading in readings
        if reading.pk > decision.pk and reading.blind
    }
    return (
        answers != adjudicated_answers
        and agreement(list(answers.values()), study.tolerance_frames) is None
    )


def filter_overruled_readings(
    readings: Collection[Reading], *, has_exposure: bool = False
) -> list[Reading]:
    """Return those of `readings` whose reader may be told that an adjudicator's decision stands.

    A reader who is still blind is not told, because a decision implies that readers disagreed.
    `has_exposure` is whether the reader has been shown an answer since submitting `readings`.
    """
    unblinded_readings = [
        reading
        for reading in readings
        if reading.purpose == Purpose.READ and (has_exposure or not reading.blind)
    ]
    references = ReferenceLabel.objects.filter(
        scan__in=[reading.scan_id for reading in unblinded_readings],
        current=True,
        source=Source.ADJUDICATION,
    )
    adjudicated_scan_ids = set(references.values_list("scan", flat=True))
    return [reading for reading in unblinded_readings if reading.scan_id in adjudicated_scan_ids]


def answer_of(label: Label) -> Answer:
    return Answer(
        adequate=label.adequate,
        first_frame=label.first_frame,
        last_frame=label.last_frame,
        reasons=label.reasons,
    )
