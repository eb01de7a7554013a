from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage import data

from inference.scoring import Method, analyse
from inference.scoring.result import MEASUREMENTS
from inference.simulation.hip import Condition
from inference.simulation.scans import PAPER_SHAPE
from inference.simulation.scenes import Fault
from inference.volumes import Volume, read_volume
from tests.support.scans import simulated


@pytest.fixture
def score(models):
    return lambda volume, **options: analyse(volume, models, **options).result


@pytest.mark.slow
def test_fhc3d_and_alpha3d_are_near_the_truth(score):
    errors, passed = [], 0
    for seed, condition in enumerate([*Condition] * 5):
        shape = PAPER_SHAPE if seed < 3 else (100, 160, 160)
        volume, truth = simulated(seed, condition=condition, shape=shape)
        result = score(volume)
        assert result.decentred == truth.decentred
        if result.adequate:
            passed += 1
            assert abs(result.first_frame - truth.first_frame) <= 4
            assert abs(result.last_frame - truth.last_frame) <= 4
        assert abs(result.best_frame - truth.best_frame) <= 3
        errors.append([result.fhc3d_pct - truth.fhc3d_pct, result.alpha3d_deg - truth.alpha3d_deg])
    assert passed >= 14, "about one adequate volume in a hundred is turned down"
    assert (np.abs(errors).mean(axis=0) < 3).all()


@pytest.mark.slow
def test_the_classical_method_measures_volumes_only(score):
    pairs = [simulated(seed) for seed in range(10)]
    results = [score(volume, method=Method.CLASSICAL) for volume, _ in pairs]
    errors = [
        abs(r.fhc3d_pct - t.fhc3d_pct)
        for r, (_, t) in zip(results, pairs, strict=True)
        if r.fhc3d_pct
    ]
    assert len(errors) >= 5
    assert np.median(errors) < 6
    assert "+classical-" in results[0].model_version
    still = score(Volume(pairs[0][0].pixels[30:31]), method=Method.CLASSICAL)
    assert still.unmeasured["alpha_deg"] == "The classical method measures volumes only."


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize(
    "change",
    [
        lambda v: replace(v, pixels=v.pixels[:, :, ::-1]),
        lambda v: replace(v, pixels=v.pixels[::-1]),
        lambda v: replace(v, pixels=np.rot90(v.pixels, 1, (1, 2))),
        lambda v: Volume(
            v.pixels.repeat(2, axis=1), (v.spacing[0], v.spacing[1] / 2, v.spacing[2])
        ),
    ],
    ids=["mirrored", "reversed", "upright", "anisotropic"],
)
def test_a_volume_measures_the_same_however_it_is_stored(score, change, method):
    volume, _ = simulated(20)
    before, after = score(volume, method=method), score(change(volume), method=method)
    assert after.adequate
    assert after.fhc3d_pct == pytest.approx(before.fhc3d_pct, abs=2)
    assert after.alpha3d_deg == pytest.approx(before.alpha3d_deg, abs=2)


def test_outlines_follow_a_turned_picture(models):
    volume, _ = simulated(20)
    plain = analyse(volume, models).outlines
    turned = analyse(replace(volume, pixels=np.rot90(volume.pixels, 1, (1, 2))), models).outlines
    column, row = plain[len(plain) // 2].head_centre
    assert turned[len(turned) // 2].head_centre == pytest.approx((row, 127 - column), abs=1)
    assert sum(outline.labrum is not None for outline in plain) > len(plain) / 3


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (Fault.TILTED, "not horizontal"),
        (Fault.CURVED_ILIUM, "ilium is curved"),
        (Fault.NO_ROOF, "lower limb"),
        (Fault.NO_LABRUM, "labrum is not visible"),
        (Fault.NO_ISCHIUM, "ischium is not visible"),
        (Fault.HEAD_CUT_OFF, "cut off at the end of the sweep"),
        (Fault.POOR_CONTACT, "Poor contact"),
        (Fault.MOTION, "moved during the sweep"),
        (Fault.TRANSVERSE, "No coronal view"),
    ],
)
def test_an_inadequate_volume_gets_advice_on_its_fault(score, fault, advice):
    results = [score(simulated(seed, fault)[0]) for seed in range(3)]
    caught = [result for result in results if advice in " ".join(result.reasons)]
    assert len(caught) >= 2
    assert all((r.adequate, r.first_frame, r.last_frame) == (False, None, None) for r in caught)


@pytest.mark.parametrize(
    "make",
    [
        lambda: simulated(0, Fault.TRANSVERSE)[0],
        lambda: simulated(1, Fault.NO_HIP)[0],
        lambda: Volume(
            np.random.default_rng(0).integers(0, 256, (30, 90, 90), np.uint8), (0.4, 0.4, 0.4)
        ),
        lambda: Volume(np.zeros((1, 8, 8), np.uint8)),
        lambda: Volume(np.full((2, 8, 4000), 255, np.uint8), (0.1, 0.1, 0.1)),
        lambda: Volume(data.camera()[None], screen_capture=True),
        lambda: Volume(data.coins()[None], screen_capture=True),
    ],
    ids=["transverse", "no hip", "noise", "black", "sliver", "photograph", "coins"],
)
def test_what_is_not_a_coronal_hip_gets_no_value_and_a_reason_for_each(score, make):
    result = score(make())
    assert (result.adequate, result.decentred, result.graf_band) == (False, None, None)
    assert 0 <= result.adequacy_probability < 0.5
    assert [getattr(result, name) for name in MEASUREMENTS] == [None] * len(MEASUREMENTS)
    assert result.unmeasured.keys() == MEASUREMENTS.keys()


def test_a_volume_with_the_wrong_spacing_is_not_said_to_be_cut_off(score):
    volume, _ = simulated(20)
    result = score(Volume(volume.pixels, (1.0, 1.0, 1.0)))
    assert (result.adequate, result.fhc3d_pct) == (False, None)
    assert [reason.endswith("check the file's spacing") for reason in result.reasons] == [True]


def test_a_sweep_gets_2d_values_but_neither_3d_ones_nor_millimetres(score):
    volume, truth = simulated(20)
    result = score(Volume(volume.pixels))
    assert result.alpha_deg == pytest.approx(truth.alpha_deg, abs=5)
    assert truth.first_frame <= result.best_frame <= truth.last_frame
    assert set(result.unmeasured) == {"fhc3d_pct", "alpha3d_deg", "head_diameter_mm"}


def test_a_stressed_hip_has_no_graf_band(score):
    volume, _ = simulated(20)
    assert score(volume).graf_band is not None
    assert score(volume, stressed=True).graf_band is None


def test_real_stills_come_back_with_alpha_and_coverage(score, shared):
    dysplastic = score(read_volume(shared / "hips/radiopaedia/56568.dcm"))
    assert (dysplastic.kind, dysplastic.fhc3d_pct) == ("sweep", None)
    assert 45 < dysplastic.alpha_deg < 60
    assert 35 < dysplastic.coverage_pct < 52
    standard = [
        score(read_volume(path)) for path in (shared / "hips/spj/images").glob("standard_*")
    ]
    assert sum(None not in (result.alpha_deg, result.coverage_pct) for result in standard) >= 12


def test_a_real_dislocated_hip_is_decentred_and_not_a_bad_scan(score, shared):
    for path in (shared / "hips/radiopaedia/frames").glob("72628_*"):
        result = score(read_volume(path))
        assert (result.decentred, result.graf_band, result.adequate) == (True, "III or IV", True)


def test_a_real_screen_reads_the_same_with_pixels_that_are_not_square(score, shared):
    volume = read_volume(shared / "hips/radiopaedia/frames/171555_6.png")
    squashed = cv2.resize(volume.pixels[0], None, fx=1, fy=0.75, interpolation=cv2.INTER_AREA)
    result = score(replace(volume, pixels=squashed[None], aspect=4 / 3))
    assert result.alpha_deg == pytest.approx(score(volume).alpha_deg, abs=2)


def test_real_ultrasound_of_other_organs_gets_no_angle(score, shared):
    paths = [p for p in (shared / "formats/files").glob("us_*") if p.suffix in (".dcm", "")]
    assert len(paths) >= 10
    assert [path.name for path in paths if score(read_volume(path)).alpha_deg] == []
