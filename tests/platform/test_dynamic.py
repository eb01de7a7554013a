import numpy as np
import pytest

from inference.statistics.icc import icc
from labeling.reports.dynamic import assessments
from labeling.reports.repeatability import pairs_of, retests
from labeling.reports.scope import Scope
from labeling.scoring.models import Score
from tests.platform.conftest import INADEQUATE
from tests.support.scans import MARKS


def acquire(cast, fhc3d, *, adequate=True, **details):
    """A scored volume whose values the test then sets."""
    scan = cast.upload(**details)
    Score.objects.filter(scan=scan).update(
        adequate=adequate, fhc3d_pct=fhc3d, alpha3d_deg=fhc3d / 2
    )
    return scan


def listed(cast):
    cast.owner.post(f"/studies/{cast.study.pk}/show-scores/", {"shown": "on"})
    (row,) = cast.owner.api("GET", f"studies/{cast.study.pk}/dynamic-assessments/").json()[
        "results"
    ]
    return row["delta_fhc3d_pct"], row["missing"]


def test_a_pair_uses_the_latest_adequate_volumes_and_the_label_outranks_the_model(cast):
    acquire(cast, 60)
    assert listed(cast) == (None, ["There is no stressed volume."])
    stressed = acquire(cast, 48.5, manoeuvre="stressed", adequate=False)
    assert listed(cast) == (None, ["The stressed volume is inadequate."])
    cast.reader.read(stressed)
    assert listed(cast) == (11.5, [])
    rescan = acquire(cast, 62)
    assert listed(cast) == (13.5, [])
    cast.reader.read(rescan, **INADEQUATE)
    assert listed(cast) == (11.5, [])


def test_two_models_are_never_mixed_and_one_reader_must_measure_both(cast):
    neutral, stressed = acquire(cast, 60), acquire(cast, 50, manoeuvre="stressed")
    Score.objects.filter(scan=neutral).update(model_version="adequacy+another")
    line = {
        "ilium_cranial": [20, 40],
        "ilium_caudal": [45, 40],
        "rim": [48, 40],
        "lower_limb": [53, 49],
    }
    for scan, row in ((neutral, 42), (stressed, 40)):
        assert listed(cast) == (
            None,
            ["Different models measured the two volumes. Score both again."],
        )
        head = {"head_centre": [60, row], "head_edge": [70, row]}
        cast.owner.api("POST", f"scans/{scan}/measurements/", frame=1, **head, **line)
    assert listed(cast) == (14.8, [])


def test_a_pair_is_hidden_from_a_coordinator_who_reads_until_they_have_opened_its_scans(cast):
    for scan in (acquire(cast, 60), acquire(cast, 50, manoeuvre="stressed"), None):
        (row,) = cast.owner.api("GET", f"studies/{cast.study.pk}/dynamic-assessments/").json()[
            "results"
        ]
        assert row["delta_fhc3d_pct"] == (None if scan else 10)
        cast.owner.api("GET", f"scans/{scan}/")


def test_repeatability_counts_only_hips_with_four_adequate_volumes(cast):
    path = f"studies/{cast.study.pk}/repeatability/"
    empty = cast.owner.api("GET", path).json()["delta_fhc3d"]
    assert (empty["n"], empty["icc"], empty["note"]) == (
        0,
        None,
        "This needs 3 hips with all four volumes adequate.",
    )
    deltas = np.array([[1, 2], [12, 10], [6, 7], [30, 0]])
    for hip, pair in enumerate(deltas):
        for repeat, delta in enumerate(pair, 1):
            details = {
                "patient": f"P{hip // 2}",
                "side": ("left", "right")[hip % 2],
                "repeat": repeat,
            }
            acquire(cast, 60.0, **details)
            acquire(cast, 60.0 - delta, adequate=bool(delta < 30), manoeuvre="stressed", **details)
    figures = cast.owner.api("GET", path).json()
    found = figures["delta_fhc3d"]
    assert (found["n"], found["infants"], found["left_out"]) == (
        3,
        2,
        {"The stressed volume is inadequate.": 1},
    )
    assert found["icc"] == pytest.approx(icc(deltas[:3].astype(float)).value)
    assert found["limits_of_agreement"] == pytest.approx([-1.96 * 3**0.5, 1.96 * 3**0.5])
    assert (figures["alpha3d"]["icc"], figures["alpha3d"]["mean_difference"]) == (None, 0)


def test_a_hip_stays_in_if_readers_measure_only_its_test_and_is_paired_across_operators(cast):
    scans = [
        acquire(cast, value, repeat=repeat, manoeuvre=manoeuvre, operator=manoeuvre)
        for repeat in (1, 2)
        for manoeuvre, value in (("neutral", 60), ("stressed", 50 + repeat))
    ]
    for scan in scans[:2]:
        cast.owner.api("POST", f"scans/{scan}/measurements/", **MARKS)
    hips = retests(assessments(Scope(cast.access, operator="neutral")))
    assert pairs_of(hips, "delta_fhc3d")[0].tolist() == [[9, 8]]
