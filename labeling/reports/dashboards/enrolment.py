"""Enrolment against target, and the dynamic paper's table of demographics."""

import polars as pl
from django.utils import timezone

from labeling.columns import load
from labeling.readings.blinding.aggregates import MIN_GROUP_SIZE
from labeling.reports.dashboards.shared import HIDDEN_PANEL, get_valid_day
from labeling.reports.facts import stated
from labeling.reports.panels import Chart, Column, Layer, Panel, Table, count, text
from labeling.reports.scope import Scope
from labeling.studies.eligibility import ELIGIBLE, INELIGIBLE, OLDEST_DAYS, with_eligibility
from labeling.studies.models import Consent

RISKS = {
    "family_history": "Family history of DDH",
    "first_born": "First born",
    "breech": "Breech presentation",
    "caesarean": "Caesarean section",
}
_COUNTS = [
    text("characteristic", "Characteristic", "What is counted."),
    count("patients", "Patients", "Patients who have it."),
    count("known", "Of", "Patients for whom it is recorded."),
    Column("share_pct", "%", "Patients as a percentage of those for whom it is recorded.", 0),
]


def panels(scope: Scope) -> list[Panel]:
    everyone = load(
        with_eligibility(scope.patients()),
        patient=("pk", pl.Int64),
        created=("created_at", pl.Datetime),
        age=("first_age", pl.Int64),
        **{name: (name, pl.String) for name in ("consent", "eligibility", "sex", "affected_hip")},
        **{name: (name, pl.Boolean) for name in RISKS},
    )
    if everyone.is_empty():
        return [Panel("enrolment", "Enrolment", "No patient is enrolled here yet.", behind=None)]
    patients = everyone.filter(pl.col("consent") != Consent.WITHDRAWN.value)
    # A coordinator may open each patient's record, so their own view has no minimum.
    min_count = 0 if scope.access.coordinates and not scope.access.for_sharing else MIN_GROUP_SIZE
    if scope.filters and len(patients) < min_count:
        return [HIDDEN_PANEL]
    exams = load(
        scope.exams(),
        patient=("patient", pl.Int64),
        day=("day", pl.Date),
        site=("site", pl.String),
    ).with_columns(get_valid_day())
    if scope.filters and not scope.access.coordinates:
        # The difference between two filters' counts could describe one infant.
        note = "Demographics, consent and eligibility are given for the whole study only."
        demographics = Panel("demographics", "Demographics", note, behind=None)
        return [_progress(scope, patients, exams), demographics, _sites(exams)]
    return [
        _progress(scope, patients, exams),
        _demographics(patients, min_count),
        _sites(exams),
        _consent(patients, len(everyone) - len(patients), min_count),
    ]


def _progress(scope: Scope, patients: pl.DataFrame, exams: pl.DataFrame) -> Panel:
    target, zone = scope.access.study.enrolment_target, timezone.get_current_timezone_name()
    first_exams = exams.group_by("patient").agg(pl.col("day").min())
    days = (
        patients.join(first_exams, on="patient", how="left")
        .group_by(day=pl.coalesce("day", pl.col("created").dt.convert_time_zone(zone).dt.date()))
        .len()
        .sort("day")
    )
    totals = days["len"].cum_sum().to_list()
    layers = [Layer("trend", days["day"].to_list(), totals, "Enrolled")]
    layers += [Layer("level", [], [target], "Target")] if target else []
    against = f" of a target of {target:,}" if target else "; Settings takes a target"
    return Panel(
        "enrolment",
        "Enrolment",
        f"{len(patients):,} enrolled{against}. A patient counts from their first exam.",
        chart=Chart("", "Patients", layers, y_range=(0, None)) if totals else None,
    )


def _demographics(patients: pl.DataFrame, min_count: int) -> Panel:
    def of(name: str, *values: str) -> dict[str, pl.Expr]:
        title = name.replace("_", " ").capitalize()
        return {f"{title}: {value}": pl.col(name).replace("", None) == value for value in values}

    flags = of("sex", "female", "male") | of("affected_hip", "left", "right", "bilateral")
    flags |= {title: pl.col(name) for name, title in RISKS.items()}
    ages, note = patients["age"].drop_nulls().to_numpy(), "No age is recorded."
    if 0 < len(ages) < min_count:
        note = f"Fewer than {min_count} ages are recorded."
    elif len(ages):
        spread = f", SD {ages.std(ddof=1):.0f}" if len(ages) > 1 else ""
        note = (
            f"Age at the first exam: mean {ages.mean():.0f} days{spread}, "
            f"from {ages.min()} to {ages.max()} (n = {len(ages):,})."
        )
    return Panel("demographics", "Demographics", note, _counts(patients, flags, min_count))


def _consent(patients: pl.DataFrame, withdrawn_count: int, min_count: int) -> Panel:
    flags = {
        f"Consent {consent}": pl.col("consent") == consent.value
        for consent in (Consent.GIVEN, Consent.PENDING)
    }
    flags["Consent not recorded"] = pl.col("consent") == ""
    flags |= {word.capitalize(): pl.col("eligibility") == word for word in (ELIGIBLE, INELIGIBLE)}
    note = f"Eligible: at most {OLDEST_DAYS} days old at the first exam, and no genetic syndrome."
    if withdrawn_count:
        note += f" Patients who withdrew, and are in no figure or export: {withdrawn_count:,}."
    return Panel("consent", "Consent and eligibility", note, _counts(patients, flags, min_count))


def _counts(patients: pl.DataFrame, flags: dict[str, pl.Expr], min_count: int) -> Table:
    """Count each of `flags`. One that is recorded for under `min_count` patients has no count."""
    rows = []
    for answers in patients.select(**flags).iter_columns():
        known_count = answers.count()
        match_count = None if 0 < known_count < min_count else answers.sum()
        has_fraction = known_count and match_count is not None
        percentage = 100 * float(answers.sum()) / known_count if has_fraction else None
        rows.append((answers.name, match_count, known_count, percentage))
    return Table(_COUNTS, rows)


def _sites(exams: pl.DataFrame) -> Panel:
    sites = exams.group_by(stated("site")).agg(pl.col("patient").n_unique(), pl.len()).sort("site")
    columns = [
        text("site", "Site", "Where the exams took place."),
        count("patients", "Patients", "Patients with an exam there."),
        count("exams", "Exams", "Visits."),
    ]
    links = [{"site": site} for site in sites["site"]]
    return Panel("sites", "By site", table=Table(columns, sites.rows(), links))
