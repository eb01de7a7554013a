"""Pieces that several dashboards use."""

from collections.abc import Iterable

import polars as pl

from inference.arrays import Floats
from inference.statistics.bland_altman import bland_altman
from labeling.columns import flatten_column
from labeling.readings.blinding.aggregates import MIN_GROUP_SIZE
from labeling.reports.dynamic import BY_READERS
from labeling.reports.panels import Chart, Column, Layer, Panel
from labeling.scoring.models import ModelVersion
from labeling.studies.exam_dates import EARLIEST_DAY, get_latest_day
from labeling.studies.models import User

ICC_COLUMNS = [
    Column("icc", "ICC(A,1)", "Single measurement, absolute agreement, two-way.", 2),
    Column("icc_ci", "95% interval", "Of the ICC, after McGraw and Wong.", 2, True),
]
HIDDEN_PANEL = Panel(
    "hidden",
    "Hidden",
    f"Figures over fewer than {MIN_GROUP_SIZE} scans or infants could give one of them away.",
    behind=None,
)


def get_model_names(rows: pl.DataFrame, *columns: str) -> list[str]:
    """Return the model names in `columns`, which hold names or lists of names."""
    names = {name for column in columns for name in flatten_column(rows[column])}
    return sorted(names - {BY_READERS})


def get_version_names(version_ids: pl.Series) -> list[str]:
    versions = ModelVersion.objects.filter(pk__in=flatten_column(version_ids).to_list())
    return sorted(versions.values_list("name", flat=True))


def get_valid_day() -> pl.Expr:
    """Return the column `day`, null where no exam can have that date. Release 0.3.0 stored any."""
    return pl.when(pl.col("day").is_between(EARLIEST_DAY, get_latest_day())).then("day")


def reader_names(ids: Iterable[int]) -> dict[int, str]:
    return dict(User.objects.filter(pk__in=list(ids)).values_list("pk", "username"))


def over_time(days: pl.Series) -> tuple[pl.Expr, str, int]:
    """The period that suits the span of ``days``: what rounds to it, its name and its length."""
    span = pl.select((pl.lit(days).max() - pl.lit(days).min()).dt.total_days()).item()
    every, name, length = (
        ("1d", "day", 1) if span < 21 else ("1w", "week", 7) if span < 400 else ("1mo", "month", 30)
    )
    return pl.col(days.name).dt.truncate(every), name, length


def bland_altman_chart(pairs: Floats, measure: str, difference: str) -> Chart | None:
    agreement = bland_altman(pairs)
    if agreement is None:
        return None
    means, bias = pairs.mean(axis=1), agreement.mean_difference
    low, high = agreement.limits
    layers = [
        Layer("points", means.tolist(), (pairs[:, 0] - pairs[:, 1]).tolist()),
        Layer("line", [means.min(), means.max()], [bias, bias], f"Mean {bias:z.1f}"),
        Layer("level", [], [low, high], f"Limits {low:z.1f} to {high:z.1f}"),
    ]
    return Chart(f"Mean {measure}", difference, layers)
