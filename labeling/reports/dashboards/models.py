"""Each trained model's figures on the test patients, run by run."""

from typing import Any

from django.utils import timezone

from labeling.readings.blinding.aggregates import MIN_GROUP_SIZE
from labeling.reports.panels import Chart, Column, Layer, Panel, Table, count, text
from labeling.reports.scope import Scope
from labeling.scoring.models import Task
from labeling.studies.models import Split
from labeling.training.drift import drift
from labeling.training.models import TrainingRun

NOTE = "On the study's test patients of the time. Filters do not apply."
_RUN = [
    count("run", "Run", "The training run's number."),
    text("day", "Day", "When it was started."),
    text("model", "Model", "The version that it made."),
    text("promoted", "Promoted", "Whether it has been the active model."),
    count("scans", "Test scans", "Scans of test patients that it was judged on."),
]
_ADEQUACY = [
    Column("accuracy_pct", "Verdicts right, %", "Verdicts that match the reference label.", 0),
    Column("auc", "AUC", "Area under the ROC curve, per scan.", 2),
    Column("frame_error", "Frame error", "Mean absolute error of first and last frame.", 1),
]
_ANATOMY = [
    Column("fhc3d_pct", "FHC3D error", "Mean absolute error against readers, in points.", 1),
    Column("coverage_pct", "Coverage error", "Mean absolute error against readers, in points.", 1),
    Column("alpha_deg", "Alpha error", "Mean absolute error against readers, in degrees.", 1),
]


def panels(scope: Scope) -> list[Panel]:
    study = scope.access.study
    finished = study.runs.exclude(model_version=None).select_related("model_version", "rival")
    runs = list(finished.defer("log", "model_version__about", "rival__about").order_by("pk"))
    # A coordinator needs each run's figures to decide on its model, and has them on its page.
    min_scan_count = 0 if scope.access.coordinates else MIN_GROUP_SIZE
    adequacy, anatomy = (
        [_hide_small_sample(_row(run), min_scan_count) for run in runs if run.task == task]
        for task in Task
    )
    alerts = [str(fall)] if (fall := drift(study)) else []
    if not runs:
        return [Panel("models", "Models", "No run has finished yet.", behind=None, alerts=alerts)]
    tested = dict.fromkeys(scope.filters, "") | {"split": Split.TEST.value}
    found = [
        Panel(slug, title, NOTE, Table.of([*_RUN, *columns], rows), behind=tested, alerts=shown)
        for slug, title, columns, rows, shown in (
            ("adequacy", "Adequacy models", _ADEQUACY, adequacy, alerts),
            ("anatomy", "Anatomy models", _ANATOMY, anatomy, []),
        )
        if rows
    ]
    for column, top in ((_ADEQUACY[0], 103), (_ADEQUACY[2], None)):
        if known := [row for row in adequacy if row.get(column.name) is not None]:
            layers = [
                Layer("trend", [row["run"] for row in known], [row[key] for row in known], label)
                for key, label in (
                    (column.name, "Its model"),
                    (f"was_{column.name}", "Active before"),
                )
            ]
            chart = Chart("Run", column.title, layers, y_range=(0, top), whole_x=True)
            title = f"{column.title.partition(',')[0]}, run by run"
            models = sorted({row[key] for row in known for key in ("model", "was_model")} - {None})
            slug = column.name.replace("_", "-")
            found.append(Panel(slug, title, chart=chart, behind=tested, models=models))
    return found


def _hide_small_sample(row: dict[str, Any], min_scan_count: int) -> dict[str, Any]:
    """Return `row`, without its figures if it has fewer than `min_scan_count` test scans."""
    if row["scans"] >= min_scan_count:
        return row
    return {column.name: row[column.name] for column in _RUN}


def _row(run: TrainingRun) -> dict[str, Any]:
    tested = (run.evaluation or {})[Split.TEST]
    row = {
        "run": run.pk,
        "day": timezone.localdate(run.created_at),
        "model": str(run.model_version),
        "was_model": run.rival and run.rival.name,
        "promoted": "yes" if run.promoted else "no",
    }
    if run.task == Task.ANATOMY:
        return {**row, **tested["candidate"]["errors"], "scans": tested["candidate"]["scans"]}
    for prefix, who in (("", "candidate"), ("was_", "active")):
        figures = tested[who]
        row |= {
            "scans": figures["adequate"] + figures["inadequate"],
            f"{prefix}accuracy_pct": figures["accuracy"] and 100 * figures["accuracy"],
            f"{prefix}auc": figures["auc"],
            f"{prefix}frame_error": figures["frame_error"],
        }
    return row
