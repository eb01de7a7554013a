"""A study's records as tables, from which each figure on a dashboard can be computed again."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db.models import Case, QuerySet, Value, When
from django.utils import timezone

from inference.metrics.graf import classify_graf_type
from inference.scoring.result import NOTICE
from inference.volumes import Kind
from labeling.readings import blinding
from labeling.reports import export_columns
from labeling.reports.dynamic import HIP, assessments
from labeling.reports.hip_values import get_hip_values
from labeling.reports.models import Export, ExportKind
from labeling.reports.panels import Column, Table, text
from labeling.reports.repeatability import get_values_used
from labeling.reports.scope import Scope
from labeling.scans.models import Manoeuvre
from labeling.studies.access import Access
from labeling.studies.eligibility import with_eligibility
from labeling.studies.exam_dates import EARLIEST_DAY, get_latest_day
from labeling.studies.models import Consent, Exam, Patient, Role
from labeling.training.predictions import annotate_trained_on, export_predictions

type Row = dict[str, Any]


@dataclass(frozen=True)
class Records:
    about: str
    fields: export_columns.Fields
    source: Callable[[Access], QuerySet[Any] | Iterable[Row]]
    """It also notes what the person has now seen."""
    has_results: bool = True
    """It holds scores, or readers' answers."""

    @property
    def columns(self) -> list[Column]:
        meanings = (one if isinstance(one, str) else one[1] for one in self.fields.values())
        return list(map(text, self.fields, self.fields, meanings, strict=True))

    def table(self, access: Access) -> Table:
        rows = self.source(access)
        sources = _get_sources(self.fields)
        if isinstance(rows, QuerySet):
            return Table(self.columns, rows.values_list(*sources))
        return Table(self.columns, ([row.get(source) for source in sources] for row in rows))


def _get_sources(fields: export_columns.Fields) -> list[str]:
    return [name if isinstance(field, str) else field[0] for name, field in fields.items()]


def _get_patients(access: Access) -> QuerySet[Patient]:
    patients = access.study.patients.exclude(consent=Consent.WITHDRAWN)
    return with_eligibility(patients.order_by("number"))


def _get_exams(access: Access) -> QuerySet[Exam]:
    day_problem = Case(
        When(day__range=(EARLIEST_DAY, get_latest_day()), then=Value("")),
        default=Value("The day is impossible."),
    )
    exams = Scope(access).exams().exclude(patient__consent=Consent.WITHDRAWN)
    return exams.annotate(left_out=day_problem).order_by("pk")


def _get_scores(access: Access) -> Iterator[Row]:
    scores = annotate_trained_on(blinding.export_scores(access)).order_by("scan")
    sources = set(_get_sources(export_columns.SCORE)) - {"graf_band", "notice"}
    rows = scores.values(*sources, "scan__exam__age_days")

    def iterate_rows() -> Iterator[Row]:  # Lazy, like the querysets of the other tables.
        for row in rows:
            yield row | {"graf_band": _get_graf_type(row), "notice": NOTICE}

    return iterate_rows()


def _get_graf_type(row: Row) -> str | None:
    return classify_graf_type(
        row["alpha_deg"],
        row["beta_deg"],
        adequate=row["adequate"] and row["label_adequate"] is not False,
        decentred=bool(row["decentred"]),
        stressed=row["scan__manoeuvre"] == Manoeuvre.STRESSED,
        age_days=row["scan__exam__age_days"],
    )


def _get_pairs(access: Access) -> list[Row]:
    access.require(Role.COORDINATOR)
    pairs = assessments(Scope(access))
    # `missing` also discloses the adequacy of the volumes that a pair does not use.
    volumes = Scope(access).get_released_scans().filter(revision__kind=Kind.VOLUME)
    blinding.record_results(access, volumes)
    pairs = pairs.join(get_values_used(pairs), on=HIP, how="left", maintain_order="left")
    return _with_patient_codes(access, pairs)


def _get_distributions(access: Access) -> list[Row]:
    access.require(Role.COORDINATOR)
    hips = get_hip_values(Scope(access))
    blinding.record_results(access, Scope(access).get_released_scans())
    reasons = (
        pl.when(pl.col(column).is_null()).then(pl.lit(reason))
        for column, reason in (
            ("neutral_scans", "No neutral scan is adequate and out of privacy review."),
            ("delta_fhc3d_pct", "It has no complete pair; the pairs table says why."),
        )
    )
    hips = hips.with_columns(
        pl.col("neutral_scans", "pair_neutral_scans").list.sort().cast(pl.List(pl.String)),
        pl.col("models", "measured_by").list.drop_nulls().list.unique().list.sort(),
        left_out=pl.concat_list(reasons).list.drop_nulls(),
    )
    return _with_patient_codes(access, hips)


def _with_patient_codes(access: Access, rows: pl.DataFrame) -> list[Row]:
    codes = dict(access.study.patients.values_list("pk", "code"))
    code = pl.col("patient").replace_strict(codes, return_dtype=pl.String)
    return rows.with_columns(code).rows(named=True)


TABLES = {
    "patients": Records(
        "Consent, eligibility and risk factors",
        export_columns.PATIENT,
        _get_patients,
        has_results=False,
    ),
    "exams": Records(
        "Each visit, with or without scans", export_columns.EXAM, _get_exams, has_results=False
    ),
    "scans": Records(
        "Each scan's exam, hip and spacing",
        export_columns.SCAN,
        lambda access: Scope(access).scans().order_by("pk"),
        has_results=False,
    ),
    "readings": Records(
        "Every revision of every reading",
        export_columns.READING,
        lambda access: blinding.export_readings(access).order_by("scan", "pk"),
    ),
    "labels": Records(
        "The reference labels",
        export_columns.LABEL,
        lambda access: blinding.export_labels(access).order_by("scan", "pk"),
    ),
    "measurements": Records(
        "Readers' own measurements",
        export_columns.MEASUREMENT,
        lambda access: (
            blinding.export_measurements(access).filter(current=True).order_by("scan", "pk")
        ),
    ),
    "measurement-log": Records(
        "Every revision of every measurement",
        export_columns.MEASUREMENT_REVISION,
        lambda access: blinding.export_measurements(access).order_by("scan", "pk"),
    ),
    "scores": Records("The model's current scores", export_columns.SCORE, _get_scores),
    "pairs": Records("Dynamic assessments, with ΔFHC3D", export_columns.PAIR, _get_pairs),
    "distributions": Records(
        "The one value per hip that distributions use",
        export_columns.DISTRIBUTION,
        _get_distributions,
    ),
    "predictions": Records(
        "Each run's answers for its test scans", export_columns.PREDICTION, export_predictions
    ),
}


def export_table(*, access: Access, name: str) -> Table:
    access.require(Role.COORDINATOR)
    access.record("exported", name)
    return TABLES[name].table(access)


def record_download(*, access: Access, export: Export) -> None:
    """Record the user's exposure to the results in the stored file of `export`."""
    table = TABLES.get(export.kind.partition(".")[0])
    has_results = export.kind == ExportKind.DATASET or (table and table.has_results)
    if has_results and export.made_by != access.user:
        finish_time = (export.job and export.job.finished_at) or timezone.now()
        blinding.inherit_exposures(access, author=export.made_by, until=finish_time)
