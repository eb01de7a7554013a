"""The crop that privacy review suggests.

A crop erases pixels, so it keeps everything that could be an echo. `find_field` makes the opposite
trade: it gives the model a tight window, and may leave faint echoes out.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.arrays import Pixels
from inference.volumes.volume import Crop

type Mask = NDArray[np.bool_]

NOISE_LEVELS = 2
"""Grey levels by which a pixel may differ from a flat region and still belong to it."""
TEXT_CONTRAST_LEVELS = 60
HEADER_HEIGHT_FRACTION = 0.15
MIN_FIELD_AREA_FRACTION = 0.02
MAX_DARK_LEVEL = 64
SATURATED_LEVEL = 250


def suggest_crop(projection: Pixels) -> Crop:
    """Return a crop of `projection` that keeps every echo and drops the text above and beside them.

    `projection` is `(row, column)`: each pixel's maximum over the frames. The crop always reaches
    the last row, since an acoustic shadow cannot be told from the background. It is the whole
    image if no background or no field is found.
    """
    row_count, column_count = projection.shape
    whole_image = Crop(0, 0, row_count, column_count)
    border = np.concatenate([projection[[0, -1]].ravel(), projection[:, [0, -1]].ravel()])
    background, flat_fraction = _find_dominant_level(border)
    # A bright level on only part of the border is a saturated echo.
    if flat_fraction < (0.3 if background <= MAX_DARK_LEVEL else 0.9):
        return whole_image
    contrast = np.abs(projection.astype(np.int16) - background).astype(np.uint8)
    banner_height = _measure_banner_height(projection, contrast)
    contrast[:banner_height] = 0
    stroke_width = max(5, min(projection.shape) // 100) | 1
    echoes, strokes = _segment_screen(contrast, stroke_width)
    if echoes.mean() < MIN_FIELD_AREA_FRACTION:
        return whole_image

    def is_erasable(margin: tuple[slice, slice]) -> bool:
        """A margin with a few specks and no text may be the deep end of a rotated image."""
        is_empty = contrast[margin].max(initial=0) <= NOISE_LEVELS
        return bool(is_empty or strokes[margin].sum() > 4 * stroke_width**2)

    left, top, width, _ = cv2.boundingRect(echoes.astype(np.uint8))
    right = left + width
    if not is_erasable(np.s_[:top, :]):
        top = banner_height
    return Crop(
        top,
        left if is_erasable(np.s_[top:, :left]) else 0,
        row_count,
        right if is_erasable(np.s_[top:, right:]) else column_count,
    )


def _find_dominant_level(values: Pixels) -> tuple[int, float]:
    """Return the most frequent grey level in `values`, and the fraction that lie near it."""
    level = int(np.bincount(values.ravel()).argmax())
    return level, float(np.mean(np.abs(values.astype(np.int16) - level) <= NOISE_LEVELS))


def _measure_banner_height(projection: Pixels, contrast: Pixels) -> int:
    """Return the number of rows in a filled banner at the top of the screen, or 0.

    A banner spans the screen, is flat between its characters, and has background beneath it.
    """
    header_height = int(HEADER_HEIGHT_FRACTION * len(projection))
    filled_fractions = (contrast[:header_height] > NOISE_LEVELS).mean(axis=1)
    is_filled = filled_fractions > 0.9
    top = int(is_filled.argmax())
    bottom = top + int(is_filled[top:].argmin())
    if bottom == top or filled_fractions[bottom : bottom + 3].min() > 0.5:
        return 0
    level, flat_fraction = _find_dominant_level(projection[top:bottom])
    return bottom if flat_fraction > 0.3 and level < SATURATED_LEVEL else 0


def _segment_screen(contrast: Pixels, stroke_width: int) -> tuple[Mask, Mask]:
    """Return the echoes with a margin, and the strokes of text and rulers.

    `contrast` is each pixel's distance from the background level. Text is thinner than
    `stroke_width` pixels.
    """
    row_count, column_count = contrast.shape
    without_strokes = _apply_morphology(contrast, cv2.MORPH_OPEN, stroke_width)
    strokes = (contrast > TEXT_CONTRAST_LEVELS) & (without_strokes <= 4 * NOISE_LEVELS)
    # An echo from a flat surface is as thin as a stroke, but longer than any character.
    lines = cv2.morphologyEx(
        (contrast > NOISE_LEVELS).astype(np.uint8),
        cv2.MORPH_OPEN,
        np.ones((3, max(3, column_count // 8) | 1), np.uint8),
    )
    text = _apply_morphology(strokes.astype(np.uint8), cv2.MORPH_DILATE, stroke_width) > 0
    candidates = ((contrast > NOISE_LEVELS) & ~text).astype(np.uint8)
    solid = _apply_morphology(candidates, cv2.MORPH_OPEN, 3) | lines
    grouped = _apply_morphology(solid, cv2.MORPH_CLOSE, stroke_width)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(grouped)
    _, top, width, height, area = statistics.T
    is_small = width < column_count / 16
    is_header_symbol = is_small & (top + height < HEADER_HEIGHT_FRACTION * row_count)
    is_grey_bar = is_small & (height > row_count / 8) & (area > 0.8 * width * height)
    is_echo = ~(is_header_symbol | is_grey_bar) & (area >= stroke_width**2)
    is_echo[0] = False
    echoes = is_echo[labels].astype(np.uint8)
    with_margin = _apply_morphology(echoes, cv2.MORPH_DILATE, 2 * stroke_width + 1)
    # Speckle too fine to count on its own does count near an echo.
    nearby = _apply_morphology(echoes, cv2.MORPH_DILATE, 8 * stroke_width + 1)
    fine_speckle = candidates & nearby & (labels == 0)
    return (with_margin | fine_speckle) > 0, strokes


def _apply_morphology(image: Pixels, operation: int, kernel_size: int) -> Pixels:
    kernel = np.ones((kernel_size, kernel_size), np.uint8)
    return np.asarray(cv2.morphologyEx(image, operation, kernel), np.uint8)
