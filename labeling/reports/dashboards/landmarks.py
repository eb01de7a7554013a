"""Agreement on measurements, for the agreement dashboard."""

from typing import Any

import polars as pl

from inference.anatomy.evaluation import COMPARED
from inference.arrays import Floats
from inference.scoring.result import MEASUREMENTS
from inference.statistics.bland_altman import bland_altman
from inference.statistics.icc import MIN_TARGETS, icc
from labeling.readings import blinding
from labeling.readings.blinding import aggregates, progress
from labeling.reports.dashboards.shared import ICC_COLUMNS, bland_altman_chart, get_model_names
from labeling.reports.panels import Column, Panel, Table, count, text
from labeling.reports.scope import Scope
from labeling.scoring.models import Task
from labeling.training.snapshots import unrehearsed

CHARTED = ("coverage_pct", "alpha_deg")
BETWEEN, MODEL = "First reader less second", "Model less readers"
_COLUMNS = [
    text("comparison", "Comparison", "Whose values are compared."),
    text("measure", "Measure", "The value and its unit."),
    count("n", "Scans", "Scans that have both values."),
    *ICC_COLUMNS,
    Column("mean_difference", "Mean difference", "In the measure's unit.", 1),
    Column("limits_of_agreement", "Limits of agreement", "Mean ± 1.96 SD.", 1, True),
]


def panels(scope: Scope) -> list[Panel]:
    measurements = aggregates.load_measurements(scope.scans())
    samples = {
        key: sample
        for key, sample in _get_samples(scope, measurements).items()
        if len(sample) >= MIN_TARGETS
        and aggregates.may_publish(scope.access, sample, unit="patient")
    }
    unblinded_count = len(measurements.filter("current", ~pl.col("blind")))
    note = (
        f"Only blind measurements count; {unblinded_count:,} "
        "made after seeing another answer are left out."
    )
    title, behind = "Measurements", {"show": "measured"}
    if not samples:
        minimum = (
            f"{MIN_TARGETS} scans"
            if blinding.lists_everything(scope.access)
            else f"scans of {aggregates.MIN_GROUP_SIZE} infants"
        )
        how = f"This needs {minimum} that a reader measured with Measure blind."
        return [Panel("landmarks", title, f"{how} {note}", behind=behind)]
    values = {key: sample.select("value", "value_2").to_numpy() for key, sample in samples.items()}
    models = {key: get_model_names(sample, "model") for key, sample in samples.items()}
    table = Table.of(_COLUMNS, (_row(*key, pairs) for key, pairs in values.items()))
    charts = [
        Panel(
            f"{'model' if comparison == MODEL else 'readers'}-{name.partition('_')[0]}",
            f"{MEASUREMENTS[name][0]}: {comparison.lower()}",
            chart=bland_altman_chart(pairs, ", ".join(MEASUREMENTS[name]).lower(), comparison),
            behind=behind,
            models=models[comparison, name],
        )
        for (comparison, name), pairs in values.items()
        if name in CHARTED
    ]
    all_models = sorted(set().union(*models.values()))
    return [Panel("landmarks", title, note, table, behind=behind, models=all_models), *charts]


def _get_samples(scope: Scope, measurements: pl.DataFrame) -> dict[tuple[str, str], pl.DataFrame]:
    """Return the scans that have a `value` and a `value_2`, by comparison and measurement."""
    blind = measurements.filter("blind").sort("order").unique(["scan", "reader"], keep="last")
    blind = blind.sort("scan", "reader").with_columns(model=pl.lit(None, pl.String))
    scores = aggregates.load_scores(
        scope.access,
        *COMPARED,
        "model",
        narrow=lambda rows: unrehearsed(progress.filter_measured(rows), Task.ANATOMY),
    )
    first, second = (blind.filter(pl.int_range(pl.len()).over("scan") == n) for n in (0, 1))
    means = blind.group_by("scan", "patient").agg(pl.col(COMPARED).mean())
    compared = {
        BETWEEN: first.join(second, on="scan", suffix="_2").sort("scan"),
        MODEL: scores.join(means, on="scan", suffix="_2").sort("scan"),
    }
    return {
        (comparison, name): rows.select(
            "scan", "patient", "model", value=name, value_2=f"{name}_2"
        ).drop_nulls(["value", "value_2"])
        for comparison, rows in compared.items()
        for name in COMPARED
    }


def _row(comparison: str, name: str, pairs: Floats) -> dict[str, Any]:
    correlation, agreement = icc(pairs), bland_altman(pairs)
    return {
        "comparison": comparison,
        "measure": ", ".join(MEASUREMENTS[name]),
        "n": len(pairs),
        "icc": correlation and correlation.value,
        "icc_ci": correlation and correlation.interval,
        "mean_difference": agreement and agreement.mean_difference,
        "limits_of_agreement": agreement and agreement.limits,
    }
