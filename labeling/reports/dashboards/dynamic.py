"""The dynamic paper's tables and figures: test against retest."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from inference.statistics.regression import line_with_band
from labeling.readings.blinding.aggregates import MIN_GROUP_SIZE, may_publish
from labeling.reports.dashboards.shared import (
    HIDDEN_PANEL,
    ICC_COLUMNS,
    bland_altman_chart,
    get_model_names,
)
from labeling.reports.dynamic import BY_READERS, assessments
from labeling.reports.facts import stated
from labeling.reports.panels import Chart, Column, Layer, Panel, Table, count, text
from labeling.reports.repeatability import (
    METRICS,
    Repeatability,
    filter_usable,
    may_summarise_hips,
    pairs_of,
    repeatability,
    retests,
)
from labeling.reports.scope import Scope
from labeling.studies.access import Access

SEVERAL = "(several)"
_BEHIND = {"show": "retested"}
_MEASURE = text("measure", "Measure", "FHC3D and alpha3D are those of the neutral volumes.")
_COUNTS = [
    count("n", "Hips", "Hips with all four volumes adequate, once for each exam."),
    count("infants", "Infants", "The patients whose hips those are."),
]
_AGREEMENT = [
    Column("mean_difference", "Mean difference", "Test less retest.", 2),
    Column("limits_of_agreement", "Limits of agreement", "Mean ± 1.96 SD.", 2, True),
]
_ALL = [
    _MEASURE,
    *_COUNTS,
    *ICC_COLUMNS,
    Column("icc_bootstrap_ci", "By bootstrap", "95% interval from resampling infants.", 2, True),
    Column("f", "F", "For the hypothesis that the ICC is 0.", 2),
    text("freedom", "Degrees of freedom", "Of F."),
    Column("p", "p", "Of F.", 3),
    *_AGREEMENT,
    Column("sd_difference", "SD of the differences", "Test less retest.", 2),
    Column("repeatability_coefficient", "Repeatability coefficient", "2.77 SDs within a hip.", 2),
    Column("cv_pct", "CV, %", "SD within a hip over the mean, if that is 2 SDs from zero.", 1),
]


def panels(scope: Scope) -> list[Panel]:
    access = scope.access
    hips = retests(assessments(scope))
    if not may_summarise_hips(access, hips):
        return [HIDDEN_PANEL]
    figures = {metric: repeatability(access, hips, metric) for metric in METRICS}
    main, title = figures["delta_fhc3d"], "Repeatability"
    if main.mean_difference is None:
        lacking = Panel(
            "repeatability", title, f"{main.note} Hips so far: {main.n}.", behind=_BEHIND
        )
        return [lacking, *_left_out(main)]
    notes = [f"{METRICS[metric][1]}: {one.note}" for metric, one in figures.items() if one.note]
    usable = hips.filter(pl.col("left_out").is_null())
    if reader_hip_count := (usable["measured_by"] == BY_READERS).sum():
        notes.append(f"Hips whose FHC3D values are readers', not a model's: {reader_hip_count}.")
    table = Table.of(_ALL, (_row(metric, one) for metric, one in figures.items()), sideways=True)
    summary = Panel(
        "repeatability",
        title,
        " ".join(["Repeat 1 against repeat 2 of one hip at one exam.", *notes]),
        table,
        behind=_BEHIND,
        models=_get_models(usable, *METRICS),
    )
    charts = [
        panel
        for metric, one in figures.items()
        if one.mean_difference is not None
        for panel in _charts(access, metric, filter_usable(usable, metric))
    ]
    return [summary, *charts, _by_operator(access, usable), *_left_out(main)]


def _row(metric: str, figures: Repeatability) -> dict[str, Any]:
    freedom = figures.degrees_of_freedom and "{}, {}".format(*figures.degrees_of_freedom)
    return asdict(figures) | {"measure": ", ".join(METRICS[metric][1:]), "freedom": freedom}


def _get_models(hips: pl.DataFrame, *metrics: str) -> list[str]:
    columns = {"alpha3d_model" if metric == "alpha3d" else "measured_by" for metric in metrics}
    return get_model_names(hips, *columns, *(f"{column}_2" for column in columns))


def _charts(access: Access, metric: str, hips: pl.DataFrame) -> list[Panel]:
    if not may_publish(access, hips, unit="patient"):
        return []
    pairs = pairs_of(hips, metric)[0]
    models = _get_models(hips, metric)
    _, name, unit = METRICS[metric]
    test, retest = pairs.T
    ends, at = [float(pairs.min()), float(pairs.max())], np.linspace(test.min(), test.max(), 40)
    layers = [
        Layer("points", test.tolist(), retest.tolist()),
        Layer("guide", ends, ends, "Identity"),
    ]
    if fitted := line_with_band(test, retest, at):
        x, y, margin = at.tolist(), fitted[0].tolist(), fitted[1].tolist()
        layers += [Layer("line", x, y, "Fit"), Layer("band", x, y, "95% band", margin)]
    scatter = Chart(f"Test, {unit}", f"Retest, {unit}", layers)
    differences = bland_altman_chart(pairs, f"{name}, {unit}", "Test less retest")
    slug = metric.replace("_", "-")
    return [
        Panel(
            f"{slug}-scatter",
            f"{name}: test and retest",
            chart=scatter,
            behind=_BEHIND,
            models=models,
        ),
        Panel(
            f"{slug}-bland-altman",
            f"{name}: Bland-Altman",
            chart=differences,
            behind=_BEHIND,
            models=models,
        ),
    ]


def _by_operator(access: Access, hips: pl.DataFrame) -> Panel:
    one = pl.when(pl.col("operator") == pl.col("operator_2")).then(stated("operator"))
    usable = hips.with_columns(who=one.fill_null(SEVERAL))
    rows = [
        _row(metric, repeatability(access, own, metric, bootstrap=False)) | {"operator": who}
        for (who,), own in sorted(usable.partition_by("who", as_dict=True).items())
        for metric in METRICS
    ]
    operator = text("operator", "Operator", "Who took all four volumes.")
    links = [
        _BEHIND | ({} if row["operator"] == SEVERAL else {"operator": row["operator"]})
        for row in rows
    ]
    table = Table.of([operator, _MEASURE, *_COUNTS, *ICC_COLUMNS, *_AGREEMENT], rows, links=links)
    minimum = "three hips" if access.coordinates else f"{MIN_GROUP_SIZE} infants"
    note = f"An operator with fewer than {minimum} has no figures."
    models = _get_models(hips, *METRICS)
    return Panel("by-operator", "By operator", note, table, behind=None, models=models)


def _left_out(figures: Repeatability) -> list[Panel]:
    columns = [
        text("reason", "Why", "The first reason that applies."),
        count("hips", "Hips", "Hips."),
    ]
    table = Table(columns, list(figures.left_out.items()))
    return (
        [Panel("left-out", "Hips left out", table=table, behind={"show": "left-out"})]
        if figures.left_out
        else []
    )
