"""A finished run's evaluation as panels, and its worst cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from inference.anatomy.evaluation import COMPARED, MISS, Comparison
from inference.scoring.result import MEASUREMENTS
from inference.statistics.classification import FIGURES, calibration, roc_curve
from labeling.readings import blinding
from labeling.reports.panels import Chart, Column, Layer, Panel, Table, count, text
from labeling.scoring.models import Task
from labeling.studies.access import Access
from labeling.studies.models import Split
from labeling.training.models import TrainingRun
from labeling.training.predictions import load_predictions

WORST = 10
_RANKED = ("coverage_pct", "alpha_deg")
_WHO = {"candidate": "This run's", "active": "The one before"}
_KEYS = [text("patients", "Patients", "The split."), text("model", "Model", "Which was judged.")]
_BOOTSTRAP = "95% interval from resampling patients."
_NOTE = "Validation patients decide; test patients only report. Intervals need three patients."
_DISCRIMINATION = [
    count("adequate", "Adequate", "Cases labelled adequate."),
    count("inadequate", "Inadequate", "Cases labelled inadequate."),
    *(
        column
        for name, title in zip(
            FIGURES, ("Accuracy", "Sensitivity", "Specificity", "AUC"), strict=True
        )
        for column in (
            Column(name, title, "From 0 to 1. Positive means adequate.", 2),
            Column(f"{name}_ci", "95%", _BOOTSTRAP, 2, True),
        )
    ),
]


@dataclass(frozen=True)
class WorstCase:
    scan: int
    label: str
    model: str


_Ranked = tuple[tuple[float, ...], WorstCase]


def panels(run: TrainingRun) -> list[Panel]:
    evaluation = run.evaluation or {}
    judged = [
        {"patients": split.label, "model": name, **evaluation[split][who]}
        for split in (Split.TEST, Split.VALIDATION)
        for who, name in _WHO.items()
        if evaluation
    ]
    if not judged:
        return []
    if run.task == Task.ANATOMY:
        return [_measurements(judged)]
    sequences = [row | row["sequences"] for row in judged if "sequences" in row]
    tables = [
        Panel(
            slug, title, note, Table.of([*_KEYS, *_DISCRIMINATION], map(_flat, rows)), behind=None
        )
        for slug, title, note, rows in (
            ("scans", "Per scan", _NOTE, judged),
            ("sequences", "Per sequence", "Sequences as the adequacy paper cuts them.", sequences),
        )
        if rows
    ]
    return [*tables, _frames(run, judged), *_curves(run)]


def worst_cases(access: Access, run: TrainingRun) -> tuple[list[WorstCase], int]:
    """The test scans that the new model got most wrong, and how many more blinding hides."""
    rank = _by_measurements if run.task == Task.ANATOMY else _by_verdict
    ranked = sorted(map(rank, load_predictions(run)), key=lambda one: one[0], reverse=True)
    worst = list({case.scan: case for badness, case in ranked if any(badness)}.values())[:WORST]
    visible_ids = blinding.show_predictions(access, [case.scan for case in worst])
    return [case for case in worst if case.scan in visible_ids], len(worst) - len(visible_ids)


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    return row | {f"{name}_ci": bounds for name, bounds in row.get("intervals", {}).items()}


def _frames(run: TrainingRun, judged: list[dict[str, Any]]) -> Panel:
    columns = [
        Column(f"{end}frame_error", title, "Mean absolute error, in frames.", 1)
        for end, title in (("first_", "First frame"), ("last_", "Last frame"), ("", "Both"))
    ]
    rows, note = list(judged), "No test scan has two blind readings to compare this with."
    if readers := run.reader_disagreement:
        both = (readers["first_frame_error"] + readers["last_frame_error"]) / 2
        rows.insert(
            2, readers | {"patients": "Test", "model": "Another reader", "frame_error": both}
        )
        note = f"Another reader: how far {readers['pairs']:,} pairs of blind readings differ."
    return Panel("frames", "Frame error", note, Table.of([*_KEYS, *columns], rows), behind=None)


def _curves(run: TrainingRun) -> list[Panel]:
    tested = load_predictions(run)
    truth = np.array([row["label_adequate"] for row in tested], bool)
    if truth.all() or not truth.any():
        return []
    said = {
        name: np.array([row[key] for row in tested])
        for key, name in zip(("probability", "active_probability"), _WHO.values(), strict=True)
    }
    diagonal = Layer("guide", [0.0, 1.0], [0.0, 1.0])
    roc, fit = [], []
    for name, probabilities in said.items():
        (false, true), (given, seen) = (
            curve(truth, probabilities) for curve in (roc_curve, calibration)
        )
        roc.append(Layer("line", false.tolist(), true.tolist(), name))
        fit.append(Layer("trend", given.tolist(), seen.tolist(), name))
    return [
        Panel(slug, f"{title} on the test patients", chart=chart, behind=None)
        for slug, title, chart in (
            ("roc", "ROC", Chart("1 - specificity", "Sensitivity", [*roc, diagonal])),
            (
                "calibration",
                "Calibration",
                Chart("Probability given", "Share adequate", [*fit, diagonal]),
            ),
        )
    ]


def _measurements(judged: list[dict[str, Any]]) -> Panel:
    columns = [
        *_KEYS,
        text("measure", "Measure", "The value and its unit."),
        count("scans", "Scans", "Scans that a reader measured."),
        count("measured", "Compared", "Readers' measurements that the model has a value for."),
        Column("errors", "Error", "Mean absolute, where both have a value.", 1),
        Column("intervals", "95%", _BOOTSTRAP, 1, True),
        Column("penalised", "With misses", f"Counting a withheld value as {MISS:.0f}.", 1),
    ]
    rows = [
        row
        | {"measure": ", ".join(MEASUREMENTS[name])}
        | {key: row[key][name] for key in ("measured", "errors", "intervals", "penalised")}
        for pair in (judged[:2], judged[2:])
        for name in COMPARED
        for row in pair
    ]
    note = f"{_NOTE} With misses, a value that the model withheld counts as {MISS:.0f} wrong."
    return Panel("errors", "Against readers' landmarks", note, Table.of(columns, rows), behind=None)


def _by_verdict(row: dict[str, Any]) -> _Ranked:
    """Wrong verdicts, the surest first; then right ones by their frame error."""
    first = row["label_first_frame"]
    last = row["label_last_frame"]
    guessed, chance = (row["first_frame"], row["last_frame"]), row["probability"]
    wrong = abs(chance - bool(first)) if (chance >= 0.5) != bool(first) else 0
    apart = abs(first - guessed[0]) + abs(last - guessed[1]) if first and last else 0
    words = "adequate, frames {} to {}"
    model = words.format(*guessed) if chance >= 0.5 else "inadequate"
    label = words.format(first, last) if first else "inadequate"
    return (wrong, apart), WorstCase(row["scan"], label, f"{model} ({chance:.0%} adequate)")


def _by_measurements(row: dict[str, Any]) -> _Ranked:
    both = Comparison(0, row["scan"], {name: row[f"reader_{name}"] for name in _RANKED}, row)
    label, model = (
        ", ".join(
            f"{MEASUREMENTS[n][0].lower()} {'withheld' if of[n] is None else of[n]}"
            for n in _RANKED
        )
        for of in (both.reader, both.model)
    )
    return (sum(map(both.error, _RANKED)),), WorstCase(row["scan"], label, model)
