import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from inference.adequacy.verdict import strongest_run
from inference.anatomy.vocabulary import INPUT_SIZE
from inference.anatomy.windows import TURNS, Window, field_window, to_pixels
from inference.metrics.fitting import Plane, Sphere, fit_plane, fit_sphere
from inference.metrics.joint import Cloud, Findings, fit_joint, section
from inference.metrics.landmarks import LandmarkError, Landmarks, measure_landmarks
from inference.metrics.measures import alpha_deg, coverage_pct, fhc3d_pct
from inference.volumes import Volume

seeds = st.integers(0, 2**32)
LEVEL = Plane(np.zeros(3), np.array([0.0, 1, 0]))


def directions(rng, count, dimensions):
    vectors = rng.normal(size=(count, dimensions))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_sixty_percent_coverage_is_64_8_percent_fhc3d():
    head = Sphere(np.array([0, 1.7, 0]), 8.5)
    assert (coverage_pct(head, LEVEL), fhc3d_pct(head, LEVEL)) == pytest.approx((60, 64.8))


@given(st.floats(-12, 12))
def test_fhc3d_is_the_share_of_the_heads_volume_beneath_the_plane(depth):
    slices = np.linspace(-8, 8, 20001)
    areas = 64 - slices**2
    expected = 100 * areas[slices + depth > 0].sum() / areas.sum()
    assert fhc3d_pct(Sphere(np.array([0, depth, 0]), 8), LEVEL) == pytest.approx(expected, abs=0.02)


@given(seeds, st.sampled_from([2, 3]), st.floats(1, 200))
def test_a_sphere_is_found_from_part_of_its_surface_despite_outliers(seed, dimensions, radius):
    rng = np.random.default_rng(seed)
    centre = rng.uniform(-500, 500, dimensions)
    rays = directions(rng, 400, dimensions)
    points = centre + radius * rays[rays[:, 0] < 0.5]
    points[:12] += rng.normal(0, 0.3 * radius, (12, dimensions))
    sphere = fit_sphere(points)
    assert [*sphere.centre, sphere.radius] == pytest.approx([*centre, radius], abs=0.01 * radius)


@given(seeds, st.sampled_from([2, 3]))
def test_msac_finds_a_plane_among_a_third_of_outliers(seed, dimensions):
    rng = np.random.default_rng(seed)
    (normal,) = directions(rng, 1, dimensions)
    points = rng.uniform(-10, 10, (300, dimensions))
    points[100:] -= np.outer(points[100:] @ normal + rng.normal(0, 0.1, 200), normal)
    plane = fit_plane(points, np.ones(300), threshold=0.5, rng=rng)
    assert abs(plane.normal @ normal) > math.cos(math.radians(1))
    assert abs(plane.distance(np.zeros(dimensions))) < 0.1


def test_degenerate_points_give_no_shape():
    collinear = np.outer(np.arange(20.0), [1, 2, 3])
    assert fit_sphere(collinear) is None
    assert fit_sphere(collinear[:3]) is None
    assert fit_plane(collinear, np.ones(20), threshold=0.5, rng=np.random.default_rng(0)) is None


@given(seeds, st.floats(30, 85), st.floats(5, 95))
def test_a_joints_values_do_not_depend_on_its_pose(seed, alpha, coverage):
    rng = np.random.default_rng(seed)
    turn = Rotation.from_rotvec(rng.uniform(-12, 12, 3), degrees=True)
    shift = rng.uniform(0, 30, 3)
    z, reach = rng.uniform(-3, 3, 200), rng.uniform(0, 9, 200)
    down, caudal = math.sin(math.radians(alpha)), math.cos(math.radians(alpha))

    def cloud(y, x):
        return Cloud(turn.apply(np.column_stack([z, y, x])) + shift, np.ones(200))

    head = turn.apply([0, (coverage / 100 - 0.5) * 16, 9] + 8 * directions(rng, 200, 3)) + shift
    joint = fit_joint(Findings(head, cloud(0 * z, -reach), cloud(reach * down, reach * caudal)))
    assert alpha_deg(joint.ilium, joint.roof) == pytest.approx(alpha)
    assert coverage_pct(joint.head, joint.ilium) == pytest.approx(coverage)

    level = joint.head.centre[0] + 4
    cut = section(joint, level)
    assert cut.head.radius == pytest.approx(math.sqrt(48))
    assert joint.roof.distance(np.array([level, *cut.roof.point])) == pytest.approx(0, abs=1e-9)
    assert section(joint, level + 5) is None


@given(st.sampled_from(TURNS), st.floats(-0.3, 0.3), st.floats(0.5, 2))
def test_a_point_cut_into_a_window_maps_back_to_its_pixel(turn, tilt, aspect):
    picture = np.zeros((1, 500, 600), np.uint8)
    picture[0, 220:241, 330:351] = 255
    volume = Volume(picture, aspect=aspect)
    whole = field_window(volume, turn)
    window = Window(turn, whole.centre, whole.size, tilt)
    cut = window.cut(volume, 0)
    centre = (np.indices(cut.shape) * cut).sum(axis=(1, 2)) / cut.sum()
    found = to_pixels(volume, turn, window.to_standard(centre, INPUT_SIZE))
    assert found == pytest.approx([230, 340], abs=1)


def landmarks(place=lambda point: point, **changes):
    points = {
        "head_centre": (60, 42),
        "head_edge": (70, 42),
        "ilium_cranial": (20, 40),
        "ilium_caudal": (45, 40),
        "rim": (48, 40),
        "lower_limb": (53, 40 + 5 * math.sqrt(3)),
        "labrum": (56, 32),
    } | changes
    return Landmarks(frame=1, **{name: place(point) for name, point in points.items()})


@given(st.sampled_from(TURNS), st.floats(0.5, 2))
def test_landmarks_give_the_same_values_any_way_up_and_with_any_pixel_shape(turn, aspect):
    volume = Volume(np.zeros((3, 9, 9), np.uint8), (0.3, aspect, 1.0))
    measured = measure_landmarks(volume, landmarks(lambda p: tuple(turn @ p / [1, aspect])))
    assert tuple(vars(measured).values()) == (64.8, 60, 60, 45, 20)


def test_landmarks_on_an_unscaled_still_give_no_3d_value_and_no_millimetres():
    still = Volume(np.zeros((1, 9, 9), np.uint8))
    measured = measure_landmarks(still, landmarks())
    assert (measured.fhc3d_pct, measured.head_diameter_mm) == (None, None)
    with pytest.raises(LandmarkError, match="roof are too close"):
        measure_landmarks(still, landmarks(lower_limb=(48, 40)))


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=12))
def test_the_suggested_range_is_the_run_with_the_greatest_sum(logits):
    first, last = strongest_run(np.array(logits, float))
    runs = [logits[a:b] for a in range(len(logits)) for b in range(a + 1, len(logits) + 1)]
    assert first <= last
    assert sum(logits[first : last + 1]) == max(map(sum, runs))
