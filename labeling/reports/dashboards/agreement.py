"""Agreement between readers, within a reader, and of the model with readers."""

from functools import partial
from typing import Any

import polars as pl

from inference.statistics.kappa import cohen_kappa, fleiss_kappa
from labeling.columns import load
from labeling.readings.blinding import aggregates
from labeling.reports.dashboards import landmarks
from labeling.reports.dashboards.shared import get_version_names, reader_names
from labeling.reports.facts import percent
from labeling.reports.panels import Column, Panel, Table, count, text
from labeling.reports.scope import Scope
from labeling.scoring.models import Task
from labeling.studies.access import Access
from labeling.training.snapshots import unrehearsed

BETWEEN, WITHIN, MODEL = "Between readers", "Within a reader", "Model with readers"
_FIGURES = [
    count("pairs", "Pairs", "Pairs of answers on one scan."),
    Column("agreed_pct", "Same verdict, %", "Of those pairs.", 0),
    Column("kappa", "Kappa", "On the verdict. Fleiss's among all readers, else Cohen's.", 2),
    Column("first_frames", "First frame ±", "Mean absolute difference, in frames.", 1),
    Column("last_frames", "Last frame ±", "Mean absolute difference, in frames.", 1),
    Column("boundary_mm", "Either end ± mm", "Mean absolute difference, in volumes.", 2),
    Column("overlap_pct", "Overlap, %", "Frames in both ranges over frames in either; mean.", 0),
]
_ENDS = ("first", "last")


def panels(scope: Scope) -> list[Panel]:
    scans = load(
        scope.get_released_scans(),
        scan=("pk", pl.Int64),
        frames=("revision__frames", pl.Int32),
        frame_mm=("revision__frame_mm", pl.Float64),
    )
    readings, repeats, not_blind = _answers(scope, scans)
    scores = aggregates.load_scores(
        scope.access, *_ENDS, "adequacy_version", narrow=partial(unrehearsed, task=Task.ADEQUACY)
    )
    read = readings.join(scans, on="scan")
    others = read.join(readings, on="scan", suffix="_2")
    pairs = {
        BETWEEN: others.filter(pl.col("reader") != pl.col("reader_2")),
        WITHIN: read.join(repeats, on=["scan", "reader"], suffix="_2"),
        MODEL: read.join(scores, on="scan", suffix="_2"),
    }
    note = (
        f"Only blind readings count; {not_blind:,} "
        "others are left out, as are scans that the model trained on. Ranges are compared where "
        "both answers are adequate."
    )
    return [
        _overall(scope.access, readings, pairs, note),
        *_by_reader(scope.access, pairs),
        *landmarks.panels(scope),
    ]


def _answers(scope: Scope, scans: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, int]:
    """Each reader's last blind reading and repeat, and how many have no blind revision.

    An answer without a range is inadequate.
    """
    rows = aggregates.load_readings(scope.access).join(scans, on="scan", how="semi")
    last = rows.sort("blind", "order").unique(["scan", "reader", "repeat"], keep="last")
    first, again = (
        last.filter("blind", repeat=repeat).select("scan", "reader", *_ENDS)
        for repeat in (False, True)
    )
    return first, again, len(last) - len(first) - len(again)


def _overall(
    access: Access, readings: pl.DataFrame, pairs: dict[str, pl.DataFrame], note: str
) -> Panel:
    once = pairs | {BETWEEN: pairs[BETWEEN].filter(pl.col("reader") < pl.col("reader_2"))}
    title = "Verdicts and frames"
    if all(compared.is_empty() for compared in once.values()):
        return Panel("agreement", title, f"No two answers can be compared yet. {note}")
    published = {
        name: aggregates.filter_groups(access, compared, unit="scan")
        for name, compared in once.items()
    }
    rows = {
        name: _with_kappa(compared.select(_figures()).row(0, named=True))
        | {"pairs": len(once[name])}
        for name, compared in published.items()
    }
    if any(len(published[name]) < len(once[name]) for name in once):
        note += f" A comparison on fewer than {aggregates.MIN_GROUP_SIZE} scans has no figures."
    if not published[BETWEEN].is_empty():
        verdicts = readings.group_by("scan").agg(
            yes=pl.col("first").count(), no=pl.col("first").null_count()
        )
        rated = verdicts.filter(pl.col("yes") + pl.col("no") > 1).select("yes", "no")
        rows[BETWEEN]["kappa"] = fleiss_kappa(rated.to_numpy().astype(float))
    columns = [text("comparison", "Comparison", "Whose answers are compared."), *_FIGURES]
    table = Table.of(columns, ({"comparison": name, **row} for name, row in rows.items()))
    models = get_version_names(published[MODEL]["adequacy_version"])
    return Panel("agreement", title, note, table, behind={"show": "read"}, models=models)


def _by_reader(access: Access, pairs: dict[str, pl.DataFrame]) -> list[Panel]:
    pairs = {
        name: aggregates.filter_groups(access, compared, unit="scan", by=["reader"])
        for name, compared in pairs.items()
    }
    against = {BETWEEN: "Other readers", WITHIN: "Their own repeats", MODEL: "The model"}
    rows: list[dict[str, Any]] = [
        _with_kappa(row) | {"against": against[name]}
        for name, some in pairs.items()
        for row in some.group_by("reader").agg(_figures()).rows(named=True)
    ]
    names = reader_names({row["reader"] for row in rows})
    rows = sorted(
        (row | {"reader": names[row["reader"]]} for row in rows), key=lambda r: r["reader"]
    )
    columns = [
        text("reader", "Reader", "Their username."),
        text("against", "Against", "What their answers are compared with."),
        *_FIGURES,
    ]
    table = Table.of(columns, rows, links=[{"reader": row["reader"]} for row in rows])
    models = get_version_names(pairs[MODEL]["adequacy_version"])
    panel = Panel("reader-agreement", "By reader", table=table, behind=None, models=models)
    return [panel] if rows else []


def _figures() -> list[pl.Expr]:
    yes, yes_2 = pl.col("first").is_not_null(), pl.col("first_2").is_not_null()
    ranged = yes & yes_2 & (pl.col("frames") > 1)
    firsts, lasts = ("first", "first_2"), ("last", "last_2")
    first, last = (pl.when(ranged).then((pl.col(a) - pl.col(b)).abs()) for a, b in (firsts, lasts))
    in_both = (pl.min_horizontal(lasts) - pl.max_horizontal(firsts) + 1).clip(0)
    in_either = pl.sum_horizontal(lasts) - pl.sum_horizontal(firsts) + 2 - in_both
    figures = {
        "pairs": pl.len(),
        "agreed_pct": percent(yes == yes_2),
        "yes": yes.mean(),
        "yes_2": yes_2.mean(),
        "first_frames": first.mean(),
        "last_frames": last.mean(),
        "boundary_mm": ((first + last) / 2 * pl.col("frame_mm")).mean(),
        "overlap_pct": percent(pl.when(ranged).then(in_both / in_either)),
    }
    return [figure.alias(name) for name, figure in figures.items()]


def _with_kappa(row: dict[str, Any]) -> dict[str, Any]:
    if not row["pairs"]:
        return row
    return row | {"kappa": cohen_kappa(row["agreed_pct"] / 100, row["yes"], row["yes_2"])}
