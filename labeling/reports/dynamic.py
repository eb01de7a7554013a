"""Dynamic assessments: a hip's neutral and stressed volumes, paired."""

from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl
from django.db.models import QuerySet

from inference.volumes import Kind
from labeling.columns import load
from labeling.readings import blinding
from labeling.readings.blinding import aggregates
from labeling.reports.facts import stated
from labeling.reports.scope import Scope
from labeling.scans.models import Manoeuvre, Scan, ScanStatus, Side
from labeling.studies.access import Access
from labeling.studies.models import Exam

HIP = ["exam", "side", "repeat"]
BY_READERS = "readers"
HIDDEN = "Hidden, to keep your reading blind. Read or open its scans, or ask to see scores."
NO_FHC3D = "The model has no FHC3D for one volume. A reader can measure both."
MIXED_MODELS = "Different models measured the two volumes. Score both again."


@dataclass(frozen=True)
class Assessment:
    patient: str
    exam: int
    side: str
    repeat: int
    neutral_scan: int | None = None
    stressed_scan: int | None = None
    neutral_fhc3d_pct: float | None = None
    stressed_fhc3d_pct: float | None = None
    delta_fhc3d_pct: float | None = None
    measured_by: str | None = None
    missing: list[str] = field(default_factory=list)


def listed_assessments(
    access: Access, exams: QuerySet[Exam] | list[Exam], *, include_unreviewed: bool = True
) -> list[Assessment]:
    """Those of some exams, as blinding lets this person see them.

    An export passes `include_unreviewed=False`, to use no scan that is in privacy review.
    """
    codes = {exam.pk: exam.patient.code for exam in exams}
    if not codes:
        return []
    scans = access.study.scans.filter(
        exam__in=list(codes), status=ScanStatus.READY, revision__kind=Kind.VOLUME
    )
    volumes = load_pairing_columns(scans, include_unreviewed=include_unreviewed)
    measurements = aggregates.load_measurements(scans, include_unreviewed=include_unreviewed)
    scan_ids = volumes.group_by(HIP).agg(scans=pl.col("scan").filter(~pl.col("withheld")))
    hips = pair(volumes, measurements).join(scan_ids, on=HIP)
    rows = hips.sort(HIP).rows(named=True)
    names = list(Assessment.__dataclass_fields__)[1:]
    return [
        Assessment(codes[row["exam"]], *(row[name] for name in names))
        if shown
        else Assessment(
            codes[row["exam"]], row["exam"], row["side"], row["repeat"], missing=[HIDDEN]
        )
        for row, shown in zip(
            rows, blinding.show_groups(access, [row["scans"] for row in rows]), strict=True
        )
    ]


def load_pairing_columns(
    scans: QuerySet[Scan],
    *result_names: str,
    include_unreviewed: bool = False,
    **columns: tuple[Any, Any],
) -> pl.DataFrame:
    """Return the columns that `pair` needs, and the further `result_names` and `columns`."""
    return aggregates.load_results(
        scans,
        *("adequate", "fhc3d", "alpha3d", "model", *result_names),
        include_unreviewed=include_unreviewed,
        exam=("exam", pl.Int64),
        side=("side", pl.String),
        repeat=("repeat", pl.Int64),
        manoeuvre=("manoeuvre", pl.String),
        operator=("operator", pl.String),
        **columns,
    )


def pair(volumes: pl.DataFrame, measurements: pl.DataFrame) -> pl.DataFrame:
    """A row for each hip, exam and repeat that has a volume.

    It has the fields of an ``Assessment``, and the neutral volume's ``alpha3d_deg``. Its
    ``operator`` is null unless one person took both volumes. If one ``model`` measured both, its
    own values are there too, whatever readers have found.
    """
    neutral, stressed = (_chosen(volumes, manoeuvre) for manoeuvre in Manoeuvre)
    hips = neutral.join(stressed, on=HIP, how="full", coalesce=True)
    hips = hips.join(_by_readers(hips, measurements), on="neutral_scan", how="left")
    both = pl.col("neutral_scan").is_not_null() & pl.col("stressed_scan").is_not_null()
    by_readers = pl.col("neutral_read").is_not_null()
    problem = (
        pl.when(~both | by_readers)
        .then(None)
        .when(pl.col("neutral_fhc3d").is_null() | pl.col("stressed_fhc3d").is_null())
        .then(pl.lit(NO_FHC3D))
        .when(pl.col("neutral_model") != pl.col("stressed_model"))
        .then(pl.lit(MIXED_MODELS))
    )
    whole = both & problem.is_null()
    before, after = (pl.when(whole).then(pl.coalesce(f"{m}_read", f"{m}_fhc3d")) for m in Manoeuvre)
    by_model = pl.col("neutral_fhc3d") - pl.col("stressed_fhc3d")
    source = pl.when(by_readers).then(pl.lit(BY_READERS)).otherwise("neutral_model")
    return hips.select(
        *HIP,
        "neutral_scan",
        "stressed_scan",
        neutral_fhc3d_pct=before.round(1),
        stressed_fhc3d_pct=after.round(1),
        delta_fhc3d_pct=(before - after).round(1),
        alpha3d_deg="neutral_alpha3d",
        alpha3d_model="neutral_model",
        model=pl.when(
            pl.col("neutral_model") == pl.col("stressed_model"), by_model.is_not_null()
        ).then("neutral_model"),
        model_fhc3d="neutral_fhc3d",
        model_delta=by_model.round(1),
        measured_by=pl.when(whole).then(source),
        operator=pl.when(pl.col("neutral_operator") == pl.col("stressed_operator")).then(
            "neutral_operator"
        ),
        missing=pl.concat_list(*map(_lack, Manoeuvre), problem).list.drop_nulls(),
    )


def _chosen(volumes: pl.DataFrame, manoeuvre: str) -> pl.DataFrame:
    """Each hip's latest adequate volume of one manoeuvre, or nulls if it has only others."""
    own = volumes.filter(pl.col("manoeuvre") == str(manoeuvre))
    hips = own.group_by(HIP).agg(
        scan=pl.when("adequate").then("scan").max(),
        unscored=pl.col("adequate").is_null().any(),
        withheld=pl.col("withheld").any(),
    )
    values = own.select("scan", "fhc3d", "alpha3d", "operator", "model")
    return hips.join(values, on="scan", how="left").select(
        *HIP, pl.exclude(HIP).name.prefix(f"{manoeuvre}_")
    )


def _by_readers(hips: pl.DataFrame, measurements: pl.DataFrame) -> pl.DataFrame:
    """The mean FHC3D of each volume, over the readers who measured both of a pair."""
    measured = (
        measurements.filter("current").select("scan", "reader", read="fhc3d_pct").drop_nulls()
    )
    neutral, stressed = (
        measured.rename({"scan": f"{m}_scan", "read": f"{m}_read"}) for m in Manoeuvre
    )
    return (
        hips.join(neutral, on="neutral_scan")
        .join(stressed, on=["stressed_scan", "reader"])
        .group_by("neutral_scan")
        .agg(pl.col("neutral_read", "stressed_read").mean())
    )


def _lack(manoeuvre: str) -> pl.Expr:
    unscored = pl.col(f"{manoeuvre}_unscored")
    return (
        pl.when(pl.col(f"{manoeuvre}_scan").is_not_null())
        .then(None)
        .when(unscored.is_null())
        .then(pl.lit(f"There is no {manoeuvre} volume."))
        .when(f"{manoeuvre}_withheld")
        .then(pl.lit(f"The {manoeuvre} volume is in privacy review."))
        .when(unscored)
        .then(pl.lit(f"The {manoeuvre} volume is not scored yet."))
        .otherwise(pl.lit(f"The {manoeuvre} volume is inadequate."))
    )


def assessments(scope: Scope) -> pl.DataFrame:
    """Every pair in scope, with its ``patient`` and the hip's clinical ``finding``."""
    volumes = get_pairing_scans(scope).filter(revision__kind=Kind.VOLUME)
    return pair_in_scope(scope, load_pairing_columns(volumes), load_exams(scope))


def get_pairing_scans(scope: Scope) -> QuerySet[Scan]:
    """Return the scans of the exams in `scope`, whichever operator took each."""
    scans = replace(scope, operator="").scans()
    return scans.filter(exam__in=scope.exams()) if scope.operator else scans


def load_exams(scope: Scope) -> pl.DataFrame:
    return load(
        scope.exams(),
        exam=("pk", pl.Int64),
        patient=("patient", pl.Int64),
        left=("left_finding", pl.String),
        right=("right_finding", pl.String),
    )


def join_exams(hips: pl.DataFrame, exams: pl.DataFrame) -> pl.DataFrame:
    """Return `hips` with each one's `patient` and clinical `finding`, from `load_exams`."""
    finding = pl.when(side=Side.LEFT.value).then("left").otherwise("right")
    return hips.join(exams, on="exam").with_columns(finding=finding).drop("left", "right")


def pair_in_scope(scope: Scope, volumes: pl.DataFrame, exams: pl.DataFrame) -> pl.DataFrame:
    """Return `assessments` from the loaded `volumes` of `get_pairing_scans`, and `load_exams`."""
    hips = join_exams(pair(volumes, aggregates.load_measurements(get_pairing_scans(scope))), exams)
    if scope.operator:  # A hip is paired whole, even if a colleague took some of its volumes.
        theirs = volumes.filter(stated("operator") == scope.operator)
        hips = hips.join(theirs, on=["exam", "side"], how="semi")
    return hips.sort(HIP)
