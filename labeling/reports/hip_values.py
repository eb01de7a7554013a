"""One set of values for each hip at each exam, so that a retest is not counted as another case."""

import polars as pl
from django.db.models import Q

from inference.volumes import Kind
from labeling.reports import dynamic
from labeling.reports.facts import stated
from labeling.reports.scope import Scope
from labeling.scans.models import Manoeuvre

_HIP = ["exam", "side"]


def get_hip_values(scope: Scope) -> pl.DataFrame:
    """Return a row for each hip and exam in `scope` that has a scan.

    `fhc3d_pct`, `alpha3d_deg` and `alpha_deg` are the medians of the model's values for the
    adequate neutral scans. `delta_fhc3d_pct` is the median of the complete pairs: of those that
    readers measured, if there are any.
    """
    results = dynamic.load_pairing_columns(
        dynamic.get_pairing_scans(scope),
        "alpha",
        is_volume=(Q(revision__kind=Kind.VOLUME), pl.Boolean),
    )
    exams = dynamic.load_exams(scope)
    pairs = dynamic.pair_in_scope(scope, results.filter("is_volume"), exams)
    if scope.operator:
        results = results.filter(stated("operator") == scope.operator)
    hips = (
        dynamic.join_exams(results.select(_HIP).unique(), exams)
        .join(_summarise_neutral_scans(results), on=_HIP, how="left")
        .join(_summarise_pairs(pairs), on=_HIP, how="left")
    )
    return hips.sort(_HIP)


def _summarise_neutral_scans(results: pl.DataFrame) -> pl.DataFrame:
    neutral = results.filter("adequate", manoeuvre=Manoeuvre.NEUTRAL.value)
    return neutral.group_by(_HIP).agg(
        fhc3d_pct=pl.col("fhc3d").median().round(2),
        alpha3d_deg=pl.col("alpha3d").median().round(2),
        alpha_deg=pl.col("alpha").median().round(2),
        neutral_scans="scan",
        models="model",
    )


def _summarise_pairs(pairs: pl.DataFrame) -> pl.DataFrame:
    by_readers = pl.col("measured_by") == dynamic.BY_READERS
    complete = pairs.drop_nulls("delta_fhc3d_pct")
    preferred = complete.filter(by_readers | ~by_readers.any().over(_HIP))
    return preferred.group_by(_HIP).agg(
        pl.col("delta_fhc3d_pct").median().round(2),
        pair_neutral_scans="neutral_scan",
        pair_stressed_scans="stressed_scan",
        measured_by="measured_by",
    )
