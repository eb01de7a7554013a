"""Test against retest, over the hips whose four volumes are all adequate."""

from collections import Counter
from dataclasses import dataclass, replace

import polars as pl

from inference.arrays import Floats
from inference.statistics.bland_altman import bland_altman
from inference.statistics.bootstrap import Interval
from inference.statistics.icc import MIN_TARGETS, icc, icc_by_bootstrap
from labeling.readings.blinding.aggregates import MIN_GROUP_SIZE, may_publish
from labeling.studies.access import Access

METRICS = {
    "delta_fhc3d": ("delta_fhc3d_pct", "ΔFHC3D", "points"),
    "fhc3d": ("neutral_fhc3d_pct", "FHC3D", "%"),
    "alpha3d": ("alpha3d_deg", "Alpha3D", "°"),
}
"""Each one's column, name and unit. FHC3D and alpha3D are those of the neutral volumes."""

TOO_FEW = f"This needs {MIN_TARGETS} hips with all four volumes adequate."
UNMEASURED = "This value could not be measured."
TOO_FEW_INFANTS = f"This needs {MIN_GROUP_SIZE} infants with a hip whose four volumes are adequate."


@dataclass(frozen=True)
class Repeatability:
    n: int
    infants: int
    left_out: dict[str, int]
    """How many hips, by reason."""
    note: str | None = None
    icc: float | None = None
    icc_ci: Interval | None = None
    icc_bootstrap_ci: Interval | None = None
    f: float | None = None
    degrees_of_freedom: tuple[int, int] | None = None
    p: float | None = None
    mean_difference: float | None = None
    sd_difference: float | None = None
    limits_of_agreement: Interval | None = None
    repeatability_coefficient: float | None = None
    cv_pct: float | None = None


def retests(assessments: pl.DataFrame) -> pl.DataFrame:
    """A row for each hip and exam. Its retest's columns end in ``_2``.

    ``left_out`` says why the hip cannot be used, and is null if it can.
    """
    hips = assessments.select("exam", "side", "patient").unique(maintain_order=True)
    test, retest = (assessments.filter(repeat=repeat).drop("patient") for repeat in (1, 2))
    hips = hips.join(test, on=["exam", "side"], how="left", maintain_order="left").join(
        retest, on=["exam", "side"], how="left", suffix="_2", maintain_order="left"
    )
    # If readers measured only one of the two, the hip is compared on the model's values.
    mixed = (pl.col("measured_by") != pl.col("measured_by_2")) & (
        pl.col("model") == pl.col("model_2")
    )
    instead = {
        "delta_fhc3d_pct": "model_delta",
        "neutral_fhc3d_pct": "model_fhc3d",
        "measured_by": "model",
    }
    hips = hips.with_columns(
        pl.when(mixed).then(other + end).otherwise(name + end).alias(name + end)
        for name, other in instead.items()
        for end in ("", "_2")
    )
    return hips.with_columns(
        left_out=pl.coalesce(
            pl.when(pl.col("repeat").is_null() | pl.col("repeat_2").is_null()).then(
                pl.lit("It has no test or no retest.")
            ),
            pl.col("missing").list.first(),
            pl.col("missing_2").list.first(),
            pl.when(pl.col("measured_by") != pl.col("measured_by_2")).then(
                pl.lit("Its test and its retest were measured in different ways.")
            ),
        )
    )


def get_values_used(assessments: pl.DataFrame) -> pl.DataFrame:
    """Return each pair's key, with the `repeatability_*` values used for it or why it has none."""
    columns = {
        "delta_fhc3d_pct": "delta_fhc3d_pct",
        "fhc3d_pct": "neutral_fhc3d_pct",
        "alpha3d_deg": "alpha3d_deg",
        "measured_by": "measured_by",
    }
    pairs = assessments.select("exam", "side", "repeat").join(
        retests(assessments).drop("repeat"), on=["exam", "side"]
    )
    repeat = pl.col("repeat")
    left_out = pl.coalesce(
        "left_out", pl.when(repeat > 2).then(pl.lit("Only repeats 1 and 2 are compared."))
    )
    values = {
        f"repeatability_{name}": pl.when(left_out.is_null()).then(
            pl.when(repeat == 1).then(column).otherwise(f"{column}_2")
        )
        for name, column in columns.items()
    }
    return pairs.select("exam", "side", "repeat", **values, repeatability_left_out=left_out)


def filter_usable(hips: pl.DataFrame, metric: str) -> pl.DataFrame:
    """Return the rows of `retests` that have a test and a retest value of `metric`."""
    return hips.filter(pl.col("left_out").is_null()).drop_nulls(_get_value_columns(metric))


def pairs_of(hips: pl.DataFrame, metric: str) -> tuple[Floats, pl.Series]:
    """Test and retest as ``(n, 2)``, and each hip's patient."""
    names = _get_value_columns(metric)
    usable = filter_usable(hips.select(*names, "patient", "left_out"), metric)
    return usable[names].to_numpy().reshape(-1, 2), usable["patient"]


def _get_value_columns(metric: str) -> list[str]:
    return [METRICS[metric][0], f"{METRICS[metric][0]}_2"]


def may_summarise_hips(access: Access, hips: pl.DataFrame) -> bool:
    """Return whether the user may see counts and statistics over `hips`, but not their points.

    A coordinator may open any infant's record, and three hips of a retest are twelve scans, so
    their statistics disclose no scan. An observer needs the minimum number of infants.
    """
    if hips.is_empty() or (access.coordinates and len(hips) >= MIN_TARGETS):
        return True
    return may_publish(access, hips, unit="patient")


def repeatability(
    access: Access, hips: pl.DataFrame, metric: str, *, bootstrap: bool = True
) -> Repeatability:
    values, patients = pairs_of(hips, metric)
    left_out = dict(sorted(Counter(filter(None, hips["left_out"].to_list())).items()))
    if unmeasured := len(hips) - sum(left_out.values()) - len(values):
        left_out[UNMEASURED] = unmeasured
    summary = Repeatability(len(values), patients.n_unique(), left_out)
    if not access.coordinates and summary.infants < MIN_GROUP_SIZE:
        left_out = left_out if may_summarise_hips(access, hips) else {}
        return replace(summary, left_out=left_out, note=TOO_FEW_INFANTS)
    agreement, correlation = bland_altman(values), icc(values)
    if len(values) < MIN_TARGETS or agreement is None:
        return replace(summary, note=TOO_FEW)
    summary = replace(
        summary,
        mean_difference=agreement.mean_difference,
        sd_difference=agreement.sd,
        limits_of_agreement=agreement.limits,
        repeatability_coefficient=agreement.repeatability,
        cv_pct=agreement.cv_pct,
    )
    if correlation is None:
        return replace(summary, note="Every hip has the same value, so there is no ICC.")
    return replace(
        summary,
        icc=correlation.value,
        icc_ci=correlation.interval,
        icc_bootstrap_ci=icc_by_bootstrap(values, patients.to_numpy()) if bootstrap else None,
        f=correlation.f,
        degrees_of_freedom=correlation.degrees_of_freedom,
        p=correlation.p,
    )
