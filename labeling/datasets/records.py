"""What a data set's ``dataset.json`` holds. Stored data sets must keep opening: only add to it."""

from typing import Any

from django.conf import settings
from django.db.models import Model, Q, QuerySet
from django.utils.crypto import salted_hmac

from labeling.readings.models import Dispute, Measurement, Reading, ReferenceLabel
from labeling.scans.models import Revision, Scan, ScanStatus
from labeling.studies.models import Exam, Patient, Study

FORMAT = 1
MANIFEST = "dataset.json"

SETTINGS = ("simulated", "readers_per_scan", "tolerance_frames")
_ANSWER = "scan current adequate first_frame last_frame reasons created_at"
FIELDS: dict[str, tuple[type[Model], list[str]]] = {
    name: (model, fields.split())
    for name, model, fields in (
        (
            "patients",
            Patient,
            "code number split consent sex affected_hip family_history first_born breech "
            "caesarean genetic_syndrome created_at",
        ),
        (
            "exams",
            Exam,
            "patient label day age_days site operator scanner left_finding right_finding",
        ),
        (
            "scans",
            Scan,
            "exam side manoeuvre repeat operator readings_done acknowledged source_digest "
            "created_at",
        ),
        (
            "readings",
            Reading,
            f"{_ANSWER} reader purpose best_frame comment saw_model saw_readings imported seconds",
        ),
        ("labels", ReferenceLabel, f"{_ANSWER} source"),
        ("disputes", Dispute, "scan"),
        (
            "measurements",
            Measurement,
            "scan reader current retracted landmarks fhc3d_pct coverage_pct alpha_deg beta_deg "
            "head_diameter_mm invalid_reason saw_model saw_readings created_at",
        ),
    )
}
"""In an order in which each refers only to those before it."""
GEOMETRY = ("digest", "frame_mm", "row_mm", "column_mm", "aspect", "freehand")


def rows_of(study: Study) -> dict[str, QuerySet[Any]]:
    """Scans in the inbox or in privacy review are left out, as are retracted measurements."""
    scans = study.scans.filter(status=ScanStatus.READY, needs_review=False)
    within = {
        "patients": Q(study=study),
        "exams": Q(patient__study=study),
        "scans": Q(pk__in=scans),
        "measurements": Q(scan__in=scans, retracted=False),
    }
    return {
        name: model._default_manager.filter(within.get(name, Q(scan__in=scans))).order_by("pk")
        for name, (model, _) in FIELDS.items()
    }


def revisions_of(study: Study) -> QuerySet[Revision]:
    return Revision.objects.filter(pk__in=rows_of(study)["scans"].values("revision"))


def pixels_path(scan: int) -> str:
    return f"scans/{scan}.nii.gz"


def installation() -> str:
    """Tells whether a data set's usernames are this site's."""
    return salted_hmac("installation", "", settings.PSEUDONYM_KEY, algorithm="sha256").hexdigest()[
        :16
    ]
