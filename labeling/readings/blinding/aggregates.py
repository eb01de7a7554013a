"""Results as input to figures over many scans, which identify no scan and record no exposure.

The `load_*` functions omit scans in privacy review, as exports do. A figure is published only
over rows that passed `may_publish` or `filter_groups`. `lint/blinding.py` lists the importers.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl
import polars.selectors as cs
from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Concat, StrIndex, Substr

from inference.anatomy.evaluation import COMPARED
from labeling.columns import flatten_column, load
from labeling.readings.agreement import BLIND, BLIND_MEASUREMENT
from labeling.readings.blinding.exposure import record_results
from labeling.readings.blinding.joins import VERDICT, judged
from labeling.readings.blinding.listing import lists_everything
from labeling.readings.blinding.selections import SELECTIONS
from labeling.readings.models import Measurement, Purpose, Reading
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.access import WITH_AGGREGATES, Access
from labeling.studies.models import Role

MIN_GROUP_SIZE = 5
"""A figure over fewer scans, or over fewer infants if it describes infants, could disclose one."""

_SCAN_ID_COLUMNS = cs.matches(r"^(\w+_)?scans?(_2)?$")
# Concatenated with "", so that SQLite returns the list as text too.
_FAILED_CRITERIA = Concat(
    KeyTextTransform("failed_criteria", "score__details"), Value(""), output_field=TextField()
)
_RANGE = {"first": ("first_frame", pl.Int32), "last": ("last_frame", pl.Int32)}
_VALUES = {name: (name, pl.Float64) for name in COMPARED}


def _get_anatomy_model(field: str) -> Substr:
    return Substr(field, StrIndex(field, Value("+")) + 1)


_RESULT_COLUMNS = {
    "adequate": (VERDICT, pl.Boolean),
    "reasons": (
        Case(
            When(label__adequate=False, then=Cast("label__reasons", TextField())),
            When(label__adequate=None, score__adequate=False, then=_FAILED_CRITERIA),
        ),
        pl.String,
    ),
    "deciding_version": (
        Case(When(label__adequate=None, then="score__adequacy_version")),
        pl.Int64,
    ),
    "fhc3d": ("score__fhc3d_pct", pl.Float64),
    "alpha3d": ("score__alpha3d_deg", pl.Float64),
    "alpha": ("score__alpha_deg", pl.Float64),
    "model": (_get_anatomy_model("score__model_version"), pl.String),
}
_SCORE_COLUMNS = {
    **_RANGE,
    **_VALUES,
    "adequacy_version": ("adequacy_version", pl.Int64),
    "model": (_get_anatomy_model("model_version"), pl.String),
}


def get_blind_access(access: Access) -> Access:
    """Return `access` with the minimum group size in force, for a file that others may open."""
    return replace(access, roles=access.roles | {Role.READER}, lists_scores=False, for_sharing=True)


def may_summarise(access: Access, scans: QuerySet[Scan], unit: str = "pk") -> bool:
    """Return whether the user may see counts of results over `scans`, counted by the field `unit`.

    Only a user who lists every score sees a smaller group, which is then recorded as an exposure.
    """
    access.require(*WITH_AGGREGATES)
    if not 0 < scans.values(unit).distinct()[:MIN_GROUP_SIZE].count() < MIN_GROUP_SIZE:
        return True
    if lists_everything(access):
        record_results(access, scans)
    return lists_everything(access)


def filter_groups(
    access: Access, rows: pl.DataFrame, *, unit: str, by: Sequence[str] = ()
) -> pl.DataFrame:
    """Return `rows` without the groups `by` that have under `MIN_GROUP_SIZE` distinct `unit`s.

    A user who lists every score keeps them, and is recorded as exposed to their scans.
    """
    access.require(*WITH_AGGREGATES)
    unit_count = pl.col(unit).n_unique()
    is_small = (unit_count.over(by) if by else unit_count) < MIN_GROUP_SIZE
    if not lists_everything(access):
        return rows.filter(~is_small)
    record_results(access, get_scan_ids(rows.filter(is_small)))
    return rows


def get_scan_ids(rows: pl.DataFrame) -> set[int]:
    """Return the ids in the columns named `scan`, `*_scan`, `*_scan_2` or `*_scans` (lists)."""
    columns = rows.select(_SCAN_ID_COLUMNS).iter_columns()
    return {scan_id for column in columns for scan_id in flatten_column(column)}


def may_publish(access: Access, rows: pl.DataFrame, *, unit: str) -> bool:
    """Return whether `rows` is not empty and passes `filter_groups` as one group."""
    return not filter_groups(access, rows, unit=unit).is_empty()


def load_results(
    scans: QuerySet[Scan],
    *result_names: str,
    include_unreviewed: bool = False,
    **columns: tuple[Any, Any],
) -> pl.DataFrame:
    """Return a row per scan: `scan`, the `result_names` of `_RESULT_COLUMNS`, and `columns`.

    `withheld` marks a scan in privacy review, whose results are null unless `include_unreviewed`.
    """
    results = {name: _RESULT_COLUMNS[name] for name in result_names}
    rows = load(judged(scans), scan=("pk", pl.Int64), **results, **columns)
    unreviewed_ids = [] if include_unreviewed else scans.filter(needs_review=True).values_list("pk")
    withheld = pl.col("scan").is_in([scan_id for (scan_id,) in unreviewed_ids])
    return rows.with_columns(pl.when(~withheld).then(pl.col(result_names)), withheld=withheld)


def load_scores(
    access: Access, *names: str, narrow: Callable[[QuerySet[Score]], QuerySet[Score]]
) -> pl.DataFrame:
    """Return `scan` and the `names` of `_SCORE_COLUMNS`, for the scores that `narrow` keeps."""
    scores = Score.objects.filter(scan__study=access.study, scan__needs_review=False, current=True)
    columns = {name: _SCORE_COLUMNS[name] for name in names}
    return load(narrow(scores), scan=("scan", pl.Int64), **columns)


def load_readings(access: Access) -> pl.DataFrame:
    """Return every revision of the study's readings and hidden repeats."""
    readings = Reading.objects.filter(scan__study=access.study, scan__needs_review=False)
    return load(
        readings.exclude(purpose=Purpose.ADJUDICATION),
        order=("pk", pl.Int64),
        scan=("scan", pl.Int64),
        reader=("reader", pl.Int64),
        repeat=(Q(purpose=Purpose.REPEAT), pl.Boolean),
        blind=(BLIND, pl.Boolean),
        **_RANGE,
    )


def load_reading_times(narrow: Callable[[QuerySet[Reading]], QuerySet[Reading]]) -> pl.DataFrame:
    """Return the reader, duration and time of the current readings that `narrow` keeps."""
    readings = Reading.objects.filter(
        current=True, purpose=Purpose.READ, imported=False, scan__needs_review=False
    )
    return load(
        narrow(readings),
        reader=("reader", pl.Int64),
        seconds=("seconds", pl.Float64),
        at=("created_at", pl.Datetime),
    )


def load_measurements(scans: QuerySet[Scan], *, include_unreviewed: bool = False) -> pl.DataFrame:
    """Return every revision of the measurements of `scans` that has values and is not retracted."""
    if not include_unreviewed:
        scans = scans.filter(needs_review=False)
    measurements = Measurement.objects.filter(retracted=False, alpha_deg__isnull=False)
    return load(
        measurements.filter(Exists(scans.filter(pk=OuterRef("scan")))),
        order=("pk", pl.Int64),
        scan=("scan", pl.Int64),
        patient=("scan__exam__patient", pl.Int64),
        reader=("reader", pl.Int64),
        current=("current", pl.Boolean),
        blind=(BLIND_MEASUREMENT, pl.Boolean),
        **_VALUES,
    )


def load_latest_adequacy(scans: QuerySet[Scan], limit: int) -> list[tuple[str, bool | None]]:
    """Return the operator and the deciding adequacy of the last `limit` scans, newest first."""
    latest = judged(scans.filter(needs_review=False)).order_by("-pk")[:limit]
    return list(latest.values_list("operator", VERDICT))


def count_scores(narrow: Callable[[QuerySet[Score]], QuerySet[Score]]) -> dict[str, int]:
    """Count the current scores that `narrow` keeps: `scored`, `in_review` and `adequate`."""
    return narrow(Score.objects.filter(current=True)).aggregate(
        scored=Count("*"),
        in_review=Count("pk", filter=Q(scan__needs_review=True)),
        adequate=Count("pk", filter=Q(adequate=True, scan__needs_review=False)),
    )


def count_selected(scans: QuerySet[Scan], selection_name: str, *distinct_fields: str) -> int:
    """Count the `scans` in a selection or, if given, their distinct `distinct_fields`."""
    selected = SELECTIONS[selection_name].of(scans)
    return (selected.values(*distinct_fields).distinct() if distinct_fields else selected).count()
