"""Adequacy by operator and over time, with the reasons."""

from dataclasses import replace

import polars as pl
from django.db.models import Min

from labeling.readings import blinding
from labeling.readings.blinding.aggregates import MIN_GROUP_SIZE, filter_groups, load_results
from labeling.readings.models import CRITERION_CHOICES
from labeling.reports.dashboards.shared import get_valid_day, get_version_names, over_time
from labeling.reports.facts import percent, stated
from labeling.reports.operators import struggling
from labeling.reports.panels import Chart, Column, Layer, Panel, Table, count, text
from labeling.reports.scope import UNSTATED, Scope
from labeling.studies.access import Access
from labeling.studies.exam_dates import EARLIEST_DAY, get_latest_day

MOST_LINES = 8
_OPERATOR = text("operator", "Operator", "Who held the probe.")


def panels(scope: Scope) -> list[Panel]:
    scans = load_results(
        scope.scans(),
        *("adequate", "reasons", "deciding_version"),
        operator=("operator", pl.String),
        day=("exam__day", pl.Date),
    )
    scans = scans.drop_nulls("adequate").with_columns(stated("operator"), get_valid_day())
    scans = filter_groups(scope.access, scans, unit="scan", by=["operator"])
    if scans.is_empty():
        return [Panel("quality", "Scan quality", "Too few scans have a verdict yet.", behind=None)]
    trend = _trend(scope.access, scans.drop_nulls("day"))
    models = get_version_names(scans["deciding_version"])
    return [
        replace(panel, models=models)
        for panel in (_by_operator(scope, scans), trend, _reason_chart(scans), _reasons(scans))
    ]


def _by_operator(scope: Scope, scans: pl.DataFrame) -> Panel:
    day, week = pl.col("day"), pl.duration(days=7)
    since = day.min().over("operator")
    if scope.filters.keys() - {"operator"}:  # A filter does not make anyone new.
        dated = Scope(scope.access, since=EARLIEST_DAY, until=get_latest_day()).get_released_scans()
        began = dated.values_list("operator").annotate(Min("exam__day"))
        since = pl.col("operator").replace_strict(
            {name or UNSTATED: first_day for name, first_day in began},
            default=None,
            return_dtype=pl.Date,
        )
    scans = scans.select("scan", "operator", "day", "adequate", since=since)
    operators = scans.group_by("operator").agg(
        pl.col("since").first(), scans=pl.len(), adequate_pct=percent(pl.col("adequate"))
    )
    for name, is_in_week in (
        ("first_week_pct", day < pl.col("since") + week),
        ("last_week_pct", day > day.max().over("operator") - week),
    ):
        in_week = filter_groups(
            scope.access, scans.filter(is_in_week), unit="scan", by=["operator"]
        )
        percentages = in_week.group_by("operator").agg(percent(pl.col("adequate")).alias(name))
        operators = operators.join(percentages, on="operator", how="left")
    columns = [
        _OPERATOR,
        text("since", "Since", "The day of their first exam."),
        count("scans", "Scans", "Scans with a verdict."),
        Column("adequate_pct", "Adequate, %", "Of those scans.", 0),
        Column("first_week_pct", "In their first week, %", "Adequate in their first 7 days.", 0),
        Column("last_week_pct", "In their latest week, %", "Adequate in their last 7 days.", 0),
    ]
    rows = operators.sort("operator").rows()
    table = Table(columns, rows, [{"operator": row[0]} for row in rows])
    note = "A scan's verdict is its reference label's or, until it has one, the model's."
    if not blinding.lists_everything(scope.access):
        note += f" Groups of fewer than {MIN_GROUP_SIZE} scans are left out, for blinding."
    alerts = [str(one) for one in struggling(scope.scans())]
    return Panel("operators", "Adequacy by operator", note, table, alerts=alerts)


def _trend(access: Access, scans: pl.DataFrame) -> Panel:
    title = "Adequacy over time"
    if scans.is_empty():
        return Panel("trend", title, "No exam has a valid date.")
    period, name, _ = over_time(scans["day"])
    scans = scans.select("scan", "operator", "adequate", period)
    scans = filter_groups(access, scans, unit="scan", by=["operator", "day"])
    shares = scans.group_by("operator", "day").agg(percent(pl.col("adequate"))).sort("day")
    latest = shares.group_by("operator").agg(pl.col("day").max()).sort("day", "operator")
    layers = [
        Layer("trend", own["day"].to_list(), own["adequate"].to_list(), operator)
        for operator in sorted(latest["operator"].tail(MOST_LINES))
        for own in [shares.filter(operator=operator)]
    ]
    note = f"The {MOST_LINES} who scanned last." if len(latest) > MOST_LINES else ""
    chart = Chart("", f"Adequate each {name}, %", layers, y_range=(-3, 103))
    return Panel("trend", title, note, chart=chart)


def _failing() -> list[pl.Expr]:
    reasons = pl.col("reasons").str
    return [reasons.contains(f'"{code}"').sum().alias(code) for code, _ in CRITERION_CHOICES]


def _reason_chart(scans: pl.DataFrame) -> Panel:
    counts = scans.select(_failing()).row(0)
    bars = Layer("bars", range(len(counts)), counts, width=0.7)
    names = [title.replace(" ", "\n") for _, title in CRITERION_CHOICES]
    chart = Chart("", "Inadequate scans", [bars], names, (0, None))
    note = "A scan may fail for several reasons."
    return Panel("reasons", "Why scans fail", note, chart=chart, behind={"show": "inadequate"})


def _reasons(scans: pl.DataFrame) -> Panel:
    rows = scans.group_by("operator").agg(_failing()).sort("operator").rows()
    columns = [count(code, title, "Scans that failed on it.") for code, title in CRITERION_CHOICES]
    links = [{"operator": row[0], "show": "inadequate"} for row in rows]
    table = Table([_OPERATOR, *columns], rows, links)
    return Panel("operator-reasons", "Reasons by operator", table=table, behind=None)
