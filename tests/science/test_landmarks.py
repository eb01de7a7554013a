"""Values and training targets from hand-placed landmarks."""

import math
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.anatomy.lessons import lessons
from inference.metrics.landmarks import LandmarkError, Landmarks, measure_landmarks
from inference.scoring import analyse
from inference.simulation.hip import Condition, draw_hip
from inference.simulation.scans import PAPER_SHAPE, hold_probe, true_landmarks
from inference.volumes import Volume, read_volume

RADIUS = 50
STILL = Volume(np.random.default_rng(0).integers(0, 256, (1, 300, 400), np.uint8))
ilium_positions = st.tuples(st.floats(-400, 400), st.floats(-400, 400)).filter(
    lambda positions: abs(positions[0] - positions[1]) > 20
)


def make_landmarks(alpha=60, beta=50, coverage=60, ilium=(-100, -20), transform=None, **changes):
    """Return a hip with these values. Offsets are caudal and medial from the rim at (150, 120)."""
    alpha, beta = math.radians(alpha), math.radians(beta)
    depth = (coverage / 50 - 1) * RADIUS
    head_column = (1.1 * RADIUS + depth * math.cos(alpha)) / math.sin(alpha)
    offsets = {
        "head_centre": (head_column, depth),
        "head_edge": (head_column, depth - RADIUS),
        "ilium_cranial": (ilium[0], 0),
        "ilium_caudal": (ilium[1], 0),
        "rim": (0, 0),
        "lower_limb": (RADIUS * math.cos(alpha), RADIUS * math.sin(alpha)),
        "labrum": (RADIUS * math.cos(beta), -RADIUS * math.sin(beta)),
    } | changes
    matrix = np.eye(2) if transform is None else transform
    points = {name: tuple(matrix @ np.add(offset, (150, 120))) for name, offset in offsets.items()}
    return Landmarks(frame=1, **points)


@settings(max_examples=300)
@given(
    alpha=st.floats(25, 90),
    beta=st.floats(10, 150),
    coverage=st.floats(0, 95),
    ilium=ilium_positions,
    rotation=st.floats(0, 2 * math.pi),
    mirror=st.sampled_from([1, -1]),
    scale=st.floats(0.3, 8),
    aspect=st.floats(0.5, 2),
)
def test_values_do_not_depend_on_ilium_points_orientation_scale_or_aspect(
    *, alpha, beta, coverage, ilium, rotation, mirror, scale, aspect
):
    cos, sin = math.cos(rotation), math.sin(rotation)
    transform = np.diag([scale * mirror, scale / aspect]) @ [[cos, -sin], [sin, cos]]
    landmarks = make_landmarks(alpha, beta, coverage, ilium, transform)
    measured = measure_landmarks(replace(STILL, aspect=aspect), landmarks)
    actual = measured.alpha_deg, measured.beta_deg, measured.coverage_pct
    assert actual == pytest.approx((alpha, beta, coverage), abs=0.051)


@settings(max_examples=20)
@given(ilium_positions)
def test_training_examples_do_not_depend_on_the_ilium_points(ilium):
    (expected,), (actual,) = (
        lessons(STILL, landmarks, 1, np.random.default_rng(0))
        for landmarks in (make_landmarks(), make_landmarks(ilium=ilium))
    )
    np.testing.assert_array_equal(actual.picture, expected.picture)
    np.testing.assert_allclose(actual.maps, expected.maps, atol=1e-3)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"lower_limb": (50, 2)}, "almost parallel to the ilium"),
        ({"rim": (25, 43), "lower_limb": (0, 0)}, "swapped"),
        ({"ilium_cranial": (-100, -90), "ilium_caudal": (0, -90)}, "ilium's line is 1.8 head"),
        ({"head_centre": (70, 10), "head_edge": (75, 10)}, "lower limb is 10.0 head radii"),
        ({"head_centre": (400, 0), "head_edge": (450, 0)}, "head centre is 8.0 head radii"),
        ({"head_centre": (-60, 30), "head_edge": (-10, 30)}, "bone's side of the roof"),
        ({"lower_limb": (-25, 43)}, "alpha over 90°"),
        ({"labrum": (0, -250)}, "labrum is 5.0 head radii"),
        ({"labrum": (30, 40)}, "labrum is medial"),
        ({"ilium": (5, 6)}, "ilium are too close"),
        ({"rim": (math.nan, 0)}, "must be finite"),
    ],
)
def test_landmarks_that_describe_no_hip_are_refused_with_the_cause(changes, cause):
    with pytest.raises(LandmarkError, match=cause):
        measure_landmarks(STILL, make_landmarks(**changes))


def test_a_head_dislocated_cranially_along_the_ilium_is_accepted():
    landmarks = make_landmarks(alpha=38, beta=120, head_centre=(-90, -55), head_edge=(-40, -55))
    measured = measure_landmarks(STILL, landmarks)
    assert (measured.alpha_deg, measured.beta_deg, measured.coverage_pct) == (38, 120, 0)


@pytest.mark.parametrize("condition", Condition)
def test_every_simulated_hip_is_accepted(condition):
    volume = Volume(np.broadcast_to(np.uint8(0), PAPER_SHAPE), (0.17, 38 / 256, 38 / 256))
    rng = np.random.default_rng(0)
    for _ in range(200):
        hip = draw_hip(rng, condition).stressed(rng, lax=rng.random() < 0.5)
        case = hold_probe(hip, None, rng)
        frame = int(case.pose.to_probe(hip, hip.centre)[0] / volume.steps[0]) + 1
        measured = measure_landmarks(volume, true_landmarks(case, volume, frame))
        assert measured.alpha_deg == pytest.approx(hip.alpha_deg, abs=2)


@pytest.mark.slow
def test_the_models_landmarks_on_every_real_still_give_the_models_values(shared, models):
    measured_count = 0
    for path in [*shared.glob("hips/*/frames/*.png"), *shared.glob("hips/*/images/*.png")]:
        volume = read_volume(path)
        analysis = analyse(volume, models)
        if analysis.result.alpha_deg is None:
            continue
        (outline,) = analysis.outlines
        landmarks = Landmarks(
            frame=1,
            head_centre=outline.head_centre,
            head_edge=tuple(np.subtract(outline.head_centre, (0, outline.head_radii[1]))),
            ilium_cranial=outline.ilium[0],
            ilium_caudal=outline.ilium[1],
            rim=(outline.labrum or outline.roof)[0],
            lower_limb=outline.roof[1],
            labrum=outline.labrum and outline.labrum[1],
        )
        actual = asdict(measure_landmarks(volume, landmarks))
        for name in ("alpha_deg", "beta_deg", "coverage_pct"):
            if (expected := getattr(analysis.result, name)) is not None:
                assert actual[name] == pytest.approx(expected, abs=0.21), (path.name, name)
        measured_count += 1
    assert measured_count >= 70
