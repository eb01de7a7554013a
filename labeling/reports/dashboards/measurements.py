"""How FHC3D, ΔFHC3D and alpha are distributed over hips, and how they bear on each other."""

import numpy as np
import polars as pl

from labeling.readings.blinding.aggregates import filter_groups, may_publish
from labeling.reports.dashboards.shared import get_model_names
from labeling.reports.hip_values import get_hip_values
from labeling.reports.panels import Chart, Column, Layer, Panel, Table, count, text
from labeling.reports.scope import Scope
from labeling.studies.access import Access
from labeling.studies.models import Finding

_PAIRED = {"show": "paired"}
_NEUTRAL = {"show": "neutral"}
_DELTA = "delta_fhc3d_pct"
_MEASURES = {
    "fhc3d_pct": ("fhc3d", "FHC3D, %"),
    _DELTA: ("delta-fhc3d", "ΔFHC3D, points"),
    "alpha3d_deg": ("alpha3d", "Alpha3D, °"),
    "alpha_deg": ("alpha", "Alpha, °"),
}
"""Each column's panel slug and title."""
_SUMMARY = [
    count("n", "Hips", "Hips, once for each exam."),
    Column("mean", "Mean", "Their mean.", 1),
    Column("sd", "SD", "Their standard deviation.", 1),
    Column("median", "Median", "Their median.", 1),
    Column("range", "Range", "Their least and greatest.", 1, True),
]
_NOTE = (
    "Each hip counts once for each exam, with the median of the model's values for its adequate "
    "neutral scans. ΔFHC3D is the median of its complete pairs, or of those that readers measured."
)


def panels(scope: Scope) -> list[Panel]:
    access = scope.access
    hips = get_hip_values(scope)
    samples = {
        column: sample
        for column in _MEASURES
        if may_publish(access, sample := hips.drop_nulls(column), unit="patient")
    }
    if not samples:
        return [Panel("summary", "Summary", "Too few infants have an adequate, measured scan.")]
    table = Table(
        [text("measure", "Measure", "The value and its unit."), *_SUMMARY],
        [(_MEASURES[column][1], *_summary(sample[column])) for column, sample in samples.items()],
    )
    histograms = [_histogram(column, sample) for column, sample in samples.items()]
    models = sorted({name for panel in histograms for name in panel.models})
    summary = Panel("summary", "Summary", _NOTE, table, behind=_NEUTRAL, models=models)
    if _DELTA not in samples:
        return [summary, *histograms]
    paired = samples[_DELTA]
    return [summary, *histograms, *_against_alpha(access, paired), _by_finding(access, paired)]


def _summary(values: pl.Series) -> tuple[object, ...]:
    return len(values), values.mean(), values.std(), values.median(), (values.min(), values.max())


def _histogram(column: str, hips: pl.DataFrame) -> Panel:
    slug, name = _MEASURES[column]
    counts, edges = np.histogram(hips[column].to_numpy(), min(30, 4 + round(len(hips) ** 0.5)))
    middles, width = ((edges[1:] + edges[:-1]) / 2).tolist(), float(edges[1] - edges[0])
    bars = Layer("bars", middles, counts.tolist(), width=0.92 * width)
    return Panel(
        slug,
        name.partition(",")[0],
        chart=Chart(name, "Hips", [bars]),
        behind=_PAIRED if column == _DELTA else _NEUTRAL,
        models=get_model_names(hips, "measured_by" if column == _DELTA else "models"),
    )


def _against_alpha(access: Access, hips: pl.DataFrame) -> list[Panel]:
    both = hips.drop_nulls("alpha3d_deg")
    if not may_publish(access, both, unit="patient"):
        return []
    points = Layer("points", both["alpha3d_deg"].to_list(), both[_DELTA].to_list())
    chart = Chart("Alpha3D of the neutral volumes, °", "ΔFHC3D, points", [points])
    models = get_model_names(both, "measured_by", "models")
    title = "ΔFHC3D against alpha3D"
    return [Panel("delta-against-alpha", title, chart=chart, behind=_PAIRED, models=models)]


def _by_finding(access: Access, hips: pl.DataFrame) -> Panel:
    title = "ΔFHC3D by clinical finding"
    examined = hips.filter(pl.col("finding") != "")
    published = filter_groups(access, examined, unit="patient", by=["finding"])
    groups = {
        finding: values
        for finding in Finding
        if len(values := published.filter(finding=finding.value)[_DELTA])
    }
    if not groups:
        return Panel("findings", title, "Too few paired hips have a finding.", behind=_PAIRED)
    spread = np.random.default_rng(0)
    layers = [
        Layer("points", (at + spread.uniform(-0.2, 0.2, len(values))).tolist(), values.to_list())
        for at, values in enumerate(groups.values())
    ]
    table = Table(
        [
            text("finding", "Finding", "The clinician's finding for the hip at that exam."),
            *_SUMMARY,
        ],
        [(finding.label, *_summary(values)) for finding, values in groups.items()],
        [_PAIRED | {"finding": finding.value} for finding in groups],
    )
    chart = Chart("", "ΔFHC3D, points", layers, [str(finding.label) for finding in groups])
    note = "A finding of too few infants is left out." if len(published) < len(examined) else ""
    models = get_model_names(published, "measured_by")
    return Panel("findings", title, note, table, chart, behind=_PAIRED, models=models)
