"""Finding the ultrasound field on a scanner's screen."""

import cv2
import numpy as np

from inference.arrays import Pixels


def find_field(pixels: Pixels) -> tuple[int, int, int, int]:
    """``(top, left, bottom, right)`` of the field, or of the whole picture if none stands out.

    The field is the largest solid patch of texture: text, rulers and grey bars are thin, and
    banners are flat. Patches beneath it belong to it, because shadows cut deep echoes off.
    """
    _, rows, columns = pixels.shape
    picture = pixels[:: max(1, len(pixels) // 8)].max(axis=0)
    textured = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    lit = picture > np.percentile(picture[::4, ::4], 2) + 2
    mask = cv2.medianBlur((textured & lit).astype(np.uint8), 5)
    size = max(3, min(rows, columns) // 32) | 1
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((size, size), np.uint8))
    count, _, patches, _ = cv2.connectedComponentsWithStats(mask)
    if count < 2 or patches[1:, cv2.CC_STAT_AREA].max() < 0.03 * rows * columns:
        return 0, 0, rows, columns
    x, y, width, height, area = patches[1:].T
    main = area.argmax()
    beneath = (y >= y[main]) & (x < x[main] + width[main]) & (x + width > x[main])
    return (
        int(y[main]),
        int(x[beneath].min()),
        int((y + height)[beneath].max()),
        int((x + width)[beneath].max()),
    )
