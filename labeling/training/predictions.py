"""A run's predictions for its test scans, beside the labels and measurements in its snapshot."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from inference.anatomy.evaluation import COMPARED
from labeling.readings import blinding
from labeling.scoring.models import Score, Task
from labeling.studies.access import Access
from labeling.studies.models import Role, Split
from labeling.training.models import SnapshotEntry, TrainingRun
from labeling.training.snapshots import unrehearsed

_LABEL_FIELDS = ("adequate", "first_frame", "last_frame")
_REFERENCE_LOOKUPS = {
    **{f"label_{name}": f"label__{name}" for name in _LABEL_FIELDS},
    **{f"reader_{name}": f"measurement__{name}" for name in COMPARED},
}


def load_predictions(run: TrainingRun) -> list[dict[str, Any]]:
    """Return each usable prediction of `run`, with its `scan`, `label_*` and `reader_*` values.

    This records no exposure. To name a scan, pass it through `blinding.show_predictions`.
    """
    entries = run.snapshot.filter(prediction__isnull=False, scan__needs_review=False)
    return _get_rows(
        entries.exclude(measurement__retracted=True).exclude(measurement__invalid_reason__gt="")
    )


def export_predictions(access: Access) -> list[dict[str, Any]]:
    """Return a row for each test entry of each finished run. `left_out` says why it is empty."""
    access.require(Role.COORDINATOR)
    entries = SnapshotEntry.objects.filter(
        run__study=access.study, run__model_version__isnull=False, split=Split.TEST
    )
    identifiers = {
        "run": "run",
        "model": "run__model_version__name",
        "previous_model": "run__rival__name",
        "patient": "scan__exam__patient__code",
        "frames": "revision__frames",
        "in_review": "scan__needs_review",
        "retracted": "measurement__retracted",
    }
    rows: list[dict[str, Any]] = []
    for row in _get_rows(entries.order_by("run", "pk"), **identifiers):
        if left_out := _get_omission_reason(row):
            row = {name: row[name] for name in (*identifiers, "scan")}
        rows.append(row | {"left_out": left_out})
    blinding.record_predictions(access, {row["scan"] for row in rows if not row["left_out"]})
    return rows


def annotate_trained_on(scores: QuerySet[Score]) -> QuerySet[Score]:
    """Add `trained_adequacy` and `trained_anatomy`: whether that model trained on the scan."""
    same_score = Score.objects.filter(pk=OuterRef("pk"))
    return scores.annotate(
        **{f"trained_{task}": ~Exists(unrehearsed(same_score, task)) for task in Task}
    )


def _get_omission_reason(row: dict[str, Any]) -> str:
    if row["scan"] is None:
        return "The scan has been erased."
    if row["in_review"]:
        return "The scan is in privacy review."
    return "The reader retracted the measurement." if row["retracted"] else ""


def _get_rows(entries: QuerySet[SnapshotEntry], **lookups: str) -> list[dict[str, Any]]:
    lookups = {"scan": "scan", **_REFERENCE_LOOKUPS, **lookups}
    return [
        (prediction or {}) | dict(zip(lookups, values, strict=True))
        for prediction, *values in entries.values_list("prediction", *lookups.values())
    ]
