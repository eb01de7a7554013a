"""Results in lists. A list ends a user's blindness to a scan only if they asked for scores."""

from collections.abc import Collection

from django.db.models import Case, Exists, Expression, F, OuterRef, Q, QuerySet, When

from labeling.readings.blinding.exposure import (
    get_result_types,
    is_exposed,
    record_exposure,
    record_predictions,
)
from labeling.readings.blinding.joins import judged
from labeling.readings.blinding.opening import set_reference_adequacy
from labeling.readings.blinding.selections import SELECTIONS
from labeling.readings.models import Reading, Shown
from labeling.scans.lookup import operated_scans
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.access import Access

SCORE_SORT_FIELDS = {
    "verdict": "score__adequacy_probability",
    "fhc3d": "score__fhc3d_pct",
    "alpha3d": "score__alpha3d_deg",
    "coverage": "score__coverage_pct",
    "alpha": "score__alpha_deg",
}


def lists_everything(access: Access) -> bool:
    return access.coordinates and _lists_unseen_scores(access)


def filter_listable(access: Access, scans: QuerySet[Scan]) -> QuerySet[Scan]:
    """Return those `scans` whose results a list may show to the user."""
    if lists_everything(access):
        return scans
    seen = Q(is_exposed(access, Shown.MODEL, "pk"))
    if access.coordinates:
        return scans.filter(seen)
    operated = Q(Exists(operated_scans(access).filter(pk=OuterRef("pk"))))
    read = Q(Exists(Reading.objects.filter(scan=OuterRef("pk"), reader=access.user)))
    if not _lists_unseen_scores(access):
        return scans.filter(seen, operated | read)
    # An exposed scan cannot be a hidden repeat, so a list must not expose every scan read.
    return scans.filter(operated | (read & seen if access.study.repeat_percent else read))


def list_scores(access: Access, scans: Collection[Scan]) -> dict[int, Score]:
    """The scores to show in a list of ``scans``, by scan id."""
    scans_by_id = {scan.pk: scan for scan in scans}
    rows = Score.objects.filter(scan__in=_get_listable(access, scans_by_id), current=True)
    scores = {score.scan_id: score for score in rows}
    for scan_id, score in scores.items():
        score.scan = scans_by_id[scan_id]
    record_exposure(access, scores, Shown.MODEL)
    set_reference_adequacy(access, scores)
    return scores


def show_groups(access: Access, groups: list[list[int]]) -> list[bool]:
    """Whether a list may show what follows from each group of scans' scores and labels."""
    scan_ids = [scan_id for group in groups for scan_id in group]
    result_types = get_result_types(access, scan_ids)
    listable_ids = set(_get_listable(access, scan_ids).values_list("pk", flat=True))
    hidden_ids = set().union(*result_types.values()) - listable_ids
    visibility = [hidden_ids.isdisjoint(group) for group in groups]
    visible_ids = {
        scan_id
        for group, is_visible in zip(groups, visibility, strict=True)
        if is_visible
        for scan_id in group
    }
    for shown, exposed_ids in result_types.items():
        record_exposure(access, exposed_ids & visible_ids, shown)
    return visibility


def show_predictions(access: Access, scan_ids: Collection[int]) -> set[int]:
    """Return those `scan_ids` for which a list may show a run's prediction and its label."""
    listable_ids = set(_get_listable(access, scan_ids).values_list("pk", flat=True))
    record_predictions(access, listable_ids)
    return listable_ids


def search_scans(
    access: Access, scans: QuerySet[Scan], *, selection_name: str, sort_name: str, ascending: bool
) -> tuple[QuerySet[Scan], int]:
    """Filter `scans` by a key of `SELECTIONS`, and sort them by a key of `SCORE_SORT_FIELDS`.

    Any other name is ignored. Membership or position would disclose a result, so such a search
    omits the scans that are not listable. Return the scans, and the number omitted.
    """
    selection = SELECTIONS.get(selection_name) if access.coordinates else None
    uses_results = sort_name in SCORE_SORT_FIELDS or bool(selection and selection.tells)
    hidden_count = 0
    if uses_results and not lists_everything(access):
        # Counted before the selection, or the count itself would disclose results.
        listable = filter_listable(access, scans)
        hidden_count = scans.count() - listable.count()
        scans = listable
    scans = selection.of(scans) if selection else judged(scans)
    if sort_name in SCORE_SORT_FIELDS:
        key = _get_sort_key(access, sort_name)
        order = key.asc(nulls_last=True) if ascending else key.desc(nulls_last=True)
        scans = scans.order_by(order, "-pk")
    return scans, hidden_count


def _get_sort_key(access: Access, sort_name: str) -> F | Expression:
    field = F(SCORE_SORT_FIELDS[sort_name])
    if sort_name == "verdict" and access.coordinates:  # Others may not see every label.
        return Case(
            When(label__adequate=True, then=1.0),
            When(label__adequate=False, then=0.0),
            default=field,
        )
    return field


def _get_listable(access: Access, scan_ids: Collection[int]) -> QuerySet[Scan]:
    return filter_listable(access, access.study.scans.filter(pk__in=list(scan_ids)))


def _lists_unseen_scores(access: Access) -> bool:
    return access.lists_scores or not (access.reads or access.adjudicates)
