"""Each dashboard's figures, computed again from the exported CSV files with NumPy alone."""

import csv
import datetime
import io
import random
import statistics
from collections import Counter, defaultdict
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from django.db.models import F

from labeling.readings.models import Measurement, Reading
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.models import Exam, Patient, User
from tests.support.large_study import fill

VALUE_NAMES = ("fhc3d_pct", "coverage_pct", "alpha_deg")


def parse_cell(cell):
    if cell in ("", "True", "False"):
        return {"": None, "True": True, "False": False}[cell]
    try:
        return float(cell)
    except ValueError:
        return cell


def parse_csv(response):
    assert response.status_code == 200
    rows = csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))
    return [{name: parse_cell(cell) for name, cell in row.items()} for row in rows]


def group_by(rows, *keys):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def compute_icc(pairs):
    """Return ICC(A,1), after McGraw and Wong 1996."""
    values = np.array(pairs)
    count = len(values)
    between_rows = 2 * values.mean(axis=1).var(ddof=1)
    between_columns = count * values.mean(axis=0).var(ddof=1)
    error = (values[:, 0] - values[:, 1]).var(ddof=1) / 2
    return (between_rows - error) / (between_rows + error + 2 * (between_columns - error) / count)


def assert_agreement(row, pairs):
    differences = np.subtract(*np.array(pairs).T)
    upper_limit = differences.mean() + 1.96 * differences.std(ddof=1)
    actual = [row[name] for name in ("n", "icc", "mean_difference", "limits_of_agreement_high")]
    assert actual == pytest.approx(
        [len(pairs), compute_icc(pairs), differences.mean(), upper_limit]
    )


def assert_summary(row, values):
    expected = [
        len(values),
        np.mean(values),
        np.std(values, ddof=1),
        np.median(values),
        max(values),
    ]
    actual = [row[name] for name in ("n", "mean", "sd", "median", "range_high")]
    assert actual == pytest.approx(expected, abs=0.005)


def add_irregular_records(study):
    """Add what makes a figure differ from a plain summary of a table."""
    rng = random.Random(1)
    scans = list(study.scans.order_by("pk"))
    readers = list(User.objects.filter(username__in=["simulated-3", "simulated-4"]))
    Score.objects.update(alpha_deg=F("alpha3d_deg") - 3, coverage_pct=F("fhc3d_pct") + 2)

    def add_measurement(scan, reader, **fields):
        values = {name: round(rng.gauss(55, 8), 1) for name in VALUE_NAMES}
        fields = {"saw_model": False, **values, **fields}
        Measurement.objects.create(
            scan=scan, revision=scan.revision, reader=reader, landmarks={"frame": 1}, **fields
        )

    for scan in scans[:120]:
        if scan.repeat == 1 or scan.side == "left":  # Of a right hip, only the test is measured.
            add_measurement(scan, readers[0])
    for scan in scans[:120:7]:
        add_measurement(scan, readers[1], current=False)
        add_measurement(scan, readers[1], saw_model=True)
    for scan in scans[130:140]:
        add_measurement(scan, readers[0], current=False, retracted=True)
    for reading in Reading.objects.order_by("pk")[:60]:
        Reading.objects.filter(pk=reading.pk).update(current=False)
        is_blind = reading.pk % 2
        reading.pk = None
        reading.saw_readings = not is_blind
        reading.last_frame = reading.last_frame and reading.last_frame + 3
        reading.save()
        reading.pk = None
        reading.purpose = "repeat"
        reading.first_frame = reading.first_frame and reading.first_frame - rng.randrange(4)
        reading.save()
    Score.objects.filter(scan__in=scans[::5]).update(
        adequacy_version=Score.objects.first().anatomy_version
    )
    held_ids = [scan.pk for scan in scans[::13] if scan.exam.patient.split != "test"]
    Scan.objects.filter(pk__in=held_ids).update(needs_review=True)
    Exam.objects.filter(pk=scans[-1].exam_id).update(day=datetime.date(27, 1, 8))
    unscanned = study.patients.create(code="unscanned", number=900, split="train", sex="male")
    unscanned.exams.create(day=datetime.date(2026, 1, 1), site="Site 1", age_days=200)
    Patient.objects.create(study=study, code="gone", number=901, consent="withdrawn")


def check_repeatability(get_export, get_panel):
    used = [row for row in get_export("pairs") if not row["repeatability_left_out"]]
    assert any(row["delta_fhc3d_pct"] != row["repeatability_delta_fhc3d_pct"] for row in used)
    hips = list(group_by(used, "exam", "side").values())
    names = ("delta_fhc3d_pct", "fhc3d_pct", "alpha3d_deg")
    for row, name in zip(get_panel("dynamic/repeatability"), names, strict=True):
        assert_agreement(row, [[pair[f"repeatability_{name}"] for pair in hip] for hip in hips])
    for row in get_panel("dynamic/by-operator")[::3]:
        own = [hip for hip in hips if hip[0]["operator"] == row["operator"]]
        assert row["n"] == len(own)
        if row["icc"] is not None:
            pairs = [[pair["repeatability_delta_fhc3d_pct"] for pair in hip] for hip in own]
            assert_agreement(row, pairs)
    tests = [row for row in get_export("pairs") if row["repeat"] == 1]
    reasons = Counter(row["repeatability_left_out"] for row in tests)
    del reasons[None]
    assert {row["reason"]: row["hips"] for row in get_panel("dynamic/left-out")} == reasons
    assert "The neutral volume is in privacy review." in reasons


def check_agreement(get_export, get_panel):
    used = [row for row in get_export("readings") if not row["left_out"]]
    readings = [row for row in used if row["purpose"] == "read"]
    scores = {row["scan"]: row for row in get_export("scores") if not row["trained_adequacy"]}
    assert 0 < len(scores) < len(get_export("scores"))
    comparisons = [
        [pair for rows in group_by(readings, "scan").values() for pair in combinations(rows, 2)],
        [rows for rows in group_by(used, "scan", "reader").values() if len(rows) == 2],
        [(row, scores[row["scan"]]) for row in readings if row["scan"] in scores],
    ]
    for row, pairs in zip(get_panel("agreement/agreement"), comparisons, strict=True):
        verdicts = np.array([[answer["adequate"] for answer in pair] for pair in pairs])
        observed = (verdicts[:, 0] == verdicts[:, 1]).mean()
        is_fleiss = row["comparison"] == "Between readers"
        first, second = [verdicts.mean()] * 2 if is_fleiss else verdicts.mean(axis=0)
        chance = first * second + (1 - first) * (1 - second)
        ranged = [pair for pair in pairs if all(answer["adequate"] for answer in pair)]
        errors = [
            np.mean([abs(left[end] - right[end]) for left, right in ranged])
            for end in ("first_frame", "last_frame")
        ]
        names = ("pairs", "agreed_pct", "kappa", "first_frames", "last_frames")
        expected = [len(pairs), 100 * observed, (observed - chance) / (1 - chance), *errors]
        assert [row[name] for name in names] == pytest.approx(expected)


def check_measurement_agreement(get_export, get_panel):
    used = [row for row in get_export("measurement-log") if not row["left_out"]]
    by_scan = group_by(sorted(used, key=lambda row: row["reader_number"]), "scan")
    scores = {row["scan"]: row for row in get_export("scores") if not row["trained_anatomy"]}
    expected = [
        *(
            [[row[name] for row in rows[:2]] for rows in by_scan.values() if len(rows) > 1]
            for name in VALUE_NAMES
        ),
        *(
            [
                [scores[scan][name], np.mean([row[name] for row in rows])]
                for (scan,), rows in by_scan.items()
            ]
            for name in VALUE_NAMES
        ),
    ]
    for row, pairs in zip(get_panel("agreement/landmarks"), expected, strict=True):
        assert_agreement(row, pairs)


def is_adequate(score):
    return score["adequate"] if score["reference_adequate"] is None else score["reference_adequate"]


def check_distributions(get_export, get_panel):
    hips = get_export("distributions")
    names = ("fhc3d_pct", "delta_fhc3d_pct", "alpha3d_deg", "alpha_deg")
    for row, name in zip(get_panel("measurements/summary"), names, strict=True):
        assert_summary(row, [hip[name] for hip in hips if hip[name] is not None])
    paired = [hip for hip in hips if hip["delta_fhc3d_pct"] is not None]
    for row in get_panel("measurements/findings"):
        own = [hip for hip in paired if hip["finding"] == row["finding"].lower()]
        assert_summary(row, [hip["delta_fhc3d_pct"] for hip in own])

    neutral = [s for s in get_export("scores") if is_adequate(s) and s["manoeuvre"] == "neutral"]
    assert {
        (hip["patient"], hip["side"]): hip["fhc3d_pct"] for hip in hips if hip["neutral_scans"]
    } == pytest.approx(
        {
            key: statistics.median(score["fhc3d_pct"] for score in scores)
            for key, scores in group_by(neutral, "patient", "side").items()
        }
    )
    complete = [pair for pair in get_export("pairs") if pair["delta_fhc3d_pct"] is not None]
    assert len(complete) > len(paired) == len(group_by(complete, "exam", "side"))


def check_quality(get_export, get_panel):
    scans = {row["scan"]: row for row in get_export("scans")}
    reasons = {row["scan"]: row["reasons"] for row in get_export("labels")}
    undated = {row["exam"] for row in get_export("exams") if row["left_out"]}
    assert undated
    scores = group_by((row | scans[row["scan"]] for row in get_export("scores")), "operator")
    for row in get_panel("quality/operators"):
        own = scores[row["operator"],]
        since = min(score["day"] for score in own if score["exam"] not in undated)
        expected = (len(own), pytest.approx(100 * np.mean([is_adequate(s) for s in own])), since)
        assert (row["scans"], row["adequate_pct"], row["since"]) == expected
    for row in get_panel("quality/operator-reasons"):
        own = scores[row["operator"],]
        failures = [reasons.get(s["scan"], s["failed_criteria"]) or "" for s in own]
        assert row["ilium"] == sum("ilium" in failure for failure in failures)


def check_enrolment(get_export, get_panel):
    patients = get_export("patients")
    rows = get_panel("enrolment/demographics") + get_panel("enrolment/consent")
    counts = {row["characteristic"]: (row["patients"], row["known"]) for row in rows}
    for title, column, value in (
        ("Sex: female", "sex", "female"),
        ("Breech presentation", "breech", True),
        ("Not eligible", "eligibility", "not eligible"),
    ):
        known = [patient[column] for patient in patients if patient[column] is not None]
        assert counts[title] == (known.count(value), len(known))
    assert {(row["site"],): row["exams"] for row in get_panel("enrolment/sites")} == {
        site: len(exams) for site, exams in group_by(get_export("exams"), "site").items()
    }


def check_models(get_export, get_panel):
    (row,) = get_panel("models/adequacy")
    predictions = get_export("predictions")
    positives, negatives = (
        np.array([p["probability"] for p in predictions if p["label_adequate"] == adequate])
        for adequate in (True, False)
    )
    correct_count = (positives >= 0.5).sum() + (negatives < 0.5).sum()
    errors = [
        abs(prediction[end] - prediction[f"label_{end}"])
        for prediction in predictions
        if prediction["label_adequate"] and prediction["frames"] > 1
        for end in ("first_frame", "last_frame")
    ]
    assert [row[name] for name in ("scans", "accuracy_pct", "auc", "frame_error")] == pytest.approx(
        [
            len(predictions),
            100 * correct_count / len(predictions),
            (positives[:, None] > negatives).mean(),
            np.mean(errors),
        ]
    )


def test_every_dashboard_is_reproduced_from_the_exports(cast, subtests):
    cast.study.memberships.update(lists_scores=True)
    fill(cast.study, 240, unread=0.2, used=True)
    add_irregular_records(cast.study)
    get_export = cache(lambda name: parse_csv(cast.owner.post(cast.at(f"exports/{name}.csv"))))

    def get_panel(path):
        rows = parse_csv(cast.owner.get(cast.at(f"dashboards/{path}.csv")))
        assert rows, path
        return rows

    for check in (
        check_repeatability,
        check_agreement,
        check_measurement_agreement,
        check_distributions,
        check_quality,
        check_enrolment,
        check_models,
    ):
        with subtests.test(check.__name__):
            check(get_export, get_panel)
