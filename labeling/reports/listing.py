"""Searching and sorting a study's scans, without giving away what blinding hides."""

import re
from dataclasses import dataclass

from django.db.models import F, Q, QuerySet

from labeling.readings import blinding
from labeling.readings.blinding import progress
from labeling.readings.blinding.listing import SCORE_SORT_FIELDS
from labeling.readings.blinding.selections import SELECTIONS
from labeling.readings.models import Case, CaseState
from labeling.reports.scope import Scope
from labeling.scans.lookup import visible_scans
from labeling.scans.models import Scan, Side
from labeling.scoring.models import Score
from labeling.studies.access import Access

_SCAN_SORT_FIELDS = {"patient": "exam__patient__code", "day": "exam__day", "operator": "operator"}
SORTS = ["scan", *_SCAN_SORT_FIELDS, *SCORE_SORT_FIELDS]


@dataclass(frozen=True, kw_only=True)
class Search:
    patient: str = ""
    """Part of a code, or a scan's number after #."""
    sort: str = ""
    """With a leading minus, from the greatest."""
    show: str = ""
    reader: str = ""
    finding: str = ""
    split: str = ""


@dataclass(frozen=True)
class Found:
    ids: QuerySet[Scan, int] | list[int]
    hidden: int
    """How many scans were not considered, to keep the person's readings blind."""
    tells: bool


@dataclass(frozen=True)
class Row:
    scan: Scan
    score: Score | None
    scored: bool
    labelling: str
    """Only how far it has come, and only for coordinators: never what anyone answered."""


def find(scope: Scope, search: Search) -> Found:
    access = scope.access
    scans = scope.narrow(visible_scans(access)).filter(_matching(search.patient))
    if access.coordinates:
        scans = scans.filter(*_for_coordinators(search))
    sort_name = search.sort.lstrip("-")
    ascending = search.sort in SORTS
    if sort_name in _SCAN_SORT_FIELDS:
        key = F(_SCAN_SORT_FIELDS[sort_name])
        order = key.asc(nulls_last=True) if ascending else key.desc(nulls_last=True)
        scans = scans.order_by(order, "-pk")
    else:
        scans = scans.order_by("pk" if ascending else "-pk")
    scans, hidden = blinding.search_scans(
        access, scans, selection_name=search.show, sort_name=sort_name, ascending=ascending
    )
    tells = access.coordinates and search.show in SELECTIONS and SELECTIONS[search.show].tells
    ids = scans.values_list("pk", flat=True)
    # Counting these takes as long as finding them, so they are found once and counted here.
    return Found(list(ids) if tells or hidden else ids, hidden, tells)


def rows_of(access: Access, ids: list[int], *, tells: bool = False) -> list[Row]:
    """``tells`` says that being among these scans gives their verdicts away."""
    if tells:
        blinding.show_groups(access, [[scan] for scan in ids])
    # Read first: a score that a worker commits between the queries must not appear as hidden.
    scored = progress.get_matching_ids(ids, progress.IS_SCORED)
    by_id = visible_scans(access).in_bulk(ids)
    scans = [by_id[scan] for scan in ids if scan in by_id]
    scores = blinding.list_scores(access, [scan for scan in scans if scan.pk in scored])
    labelling = _labelling(ids) if access.coordinates else {}
    return [Row(s, scores.get(s.pk), s.pk in scored, labelling.get(s.pk, "")) for s in scans]


def _matching(words: str) -> Q:
    if number := re.fullmatch(r"#([0-9]{1,15})", words):
        return Q(pk=int(number[1]))
    return Q(exam__patient__code__icontains=words) if words else Q()


def _for_coordinators(search: Search) -> list[Q]:
    found = Q(side=Side.LEFT, exam__left_finding=search.finding) | Q(
        side=Side.RIGHT, exam__right_finding=search.finding
    )
    conditions = (
        (search.reader, progress.is_read_by(search.reader)),
        (search.finding, found),
        (search.split, Q(exam__patient__split=search.split)),
    )
    return [condition for given, condition in conditions if given]


def _labelling(ids: list[int]) -> dict[int, str]:
    assigned = Case.objects.filter(scan__in=ids, state=CaseState.OPEN, expires_at=None)
    labelling = {
        scan: f"Assigned to {name}"
        for scan, name in assigned.values_list("scan", "reader__username")
    }
    for state, condition in (
        ("Disputed", Q(dispute__isnull=False)),
        ("Labelled", progress.IS_LABELLED),
    ):
        labelling |= dict.fromkeys(progress.get_matching_ids(ids, condition), state)
    return labelling
