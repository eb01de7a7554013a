"""The crop that privacy review suggests keeps the whole ultrasound field."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.volumes import read_volume
from inference.volumes.crop_suggestion import suggest_crop
from tests.support.scans import simulated


def read_projection(path):
    return read_volume(path).pixels.max(axis=0)


def count_pixels_outside(mask, crop):
    return mask.sum() - mask[crop.top : crop.bottom, crop.left : crop.right].sum()


def test_it_keeps_the_deep_echoes_beneath_a_shadow(shared):
    image = read_projection(shared / "hips/radiopaedia/frames/171555_3.png")
    echoes = np.zeros(image.shape, bool)
    echoes[80:, 115:900] = image[80:, 115:900] > 0
    assert echoes[590:640].any()
    assert count_pixels_outside(echoes, suggest_crop(image)) == 0


def test_it_keeps_the_segmented_anatomy_of_every_real_still(shared):
    paths = sorted((shared / "hips/radiopaedia/masks").glob("*.png"))
    assert len(paths) > 50
    for path in paths:
        image = read_projection(path.parent.parent / "frames" / path.name)
        anatomy = cv2.imread(path, cv2.IMREAD_GRAYSCALE) > 0
        assert count_pixels_outside(anatomy, suggest_crop(image)) == 0, path.name


def test_it_keeps_every_echo_of_stills_that_show_only_the_field(shared):
    paths = [*(shared / "hips/spj/images").glob("*.png"), shared / "hips/sweep/resliced.tiff"]
    assert len(paths) == 29
    for path in paths:
        image = read_projection(path)
        assert count_pixels_outside(image > 4, suggest_crop(image)) == 0, path.name


@pytest.mark.parametrize(
    ("name", "header_height", "field"),
    [
        ("formats/files/us_grey_fakephi_epiq.dcm", 50, (92, 128, 710, 895)),
        ("formats/files/us_cine_grey.zip", 38, (70, 100, 555, 700)),
        ("formats/files/us_cine_rle_palette_philips.dcm", 55, (70, 130, 515, 790)),
        ("formats/files/us_jpeglossless_epiq.dcm", 45, (125, 145, 655, 895)),
        ("inputs/files/dual.dcm", 35, (80, 75, 400, 725)),
    ],
)
def test_it_drops_a_real_header_and_keeps_the_field(shared, name, header_height, field):
    crop = suggest_crop(read_projection(shared / name))
    top, left, bottom, right = field
    assert header_height <= crop.top <= top
    assert crop.left <= left
    assert crop.bottom >= bottom
    assert crop.right >= right


def simulate_screen(rng):
    """Return a screen with a header, a grey bar and a field that fades to black, and its echoes."""
    frames = simulated(21)[0].pixels
    height, width = int(rng.integers(250, 390)), int(rng.integers(200, 420))
    field = cv2.resize(frames[rng.integers(len(frames))], (width, height)).astype(float)
    depth = np.linspace(0, 1, height)[:, None]
    field *= np.clip((rng.uniform(0.4, 0.9) - depth) / 0.2, 0, 1)
    for _ in range(rng.integers(4)):
        centre = int(rng.integers(20, width - 20)), int(rng.integers(height * 0.6, height - 4))
        cv2.ellipse(
            field, centre, (int(rng.integers(3, 20)), 3), 0, 0, 360, rng.uniform(6, 200), -1
        )
    background = rng.choice([0, 1, 16])
    screen = np.full((480, 640), background, np.uint8)
    screen[:36] = rng.choice([background, 40, 90])
    cv2.putText(screen, "DOE, JANE 2026-01-02", (int(rng.integers(300)), 24), 0, 0.55, 255)
    screen[120:300, 615:627] = np.linspace(255, 30, 180)[:, None]
    top, left = int(rng.integers(60, 90)), int(rng.integers(40, 590 - width))
    screen[top : top + height, left : left + width] = np.maximum(field, background)
    echoes = np.zeros(screen.shape, bool)
    echoes[top : top + height, left : left + width] = field > background + 4
    return screen, echoes


@given(st.integers(0, 2**32))
def test_it_drops_the_header_and_keeps_every_echo_of_a_simulated_screen(seed):
    screen, echoes = simulate_screen(np.random.default_rng(seed))
    crop = suggest_crop(screen)
    assert count_pixels_outside(echoes, crop) == 0
    assert crop.top >= 30


@given(st.integers(0, 2**32), st.integers(1, 3))
def test_it_keeps_every_echo_of_a_rotated_screen(seed, quarter_turns):
    screen, echoes = (
        np.ascontiguousarray(np.rot90(image, quarter_turns))
        for image in simulate_screen(np.random.default_rng(seed))
    )
    assert count_pixels_outside(echoes, suggest_crop(screen)) == 0


@pytest.mark.parametrize("level", [0, 200, 255])
def test_a_blank_image_is_kept_whole(level):
    assert suggest_crop(np.full((40, 50), level, np.uint8)) == (0, 0, 40, 50)
