"""Any pixel data to 8-bit grey."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.arrays import Pixels
from inference.volumes.volume import RefusedError


def luma(rgb: NDArray[Any]) -> NDArray[Any]:
    """BT.601 luma of one ``(row, column, 3)`` frame, at its own depth."""
    return cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2GRAY)


def to_bytes(frames: NDArray[Any]) -> Pixels:
    """Keep 8-bit data as it is; scale deeper data from its minimum to its maximum."""
    if frames.dtype == np.uint8:
        return np.ascontiguousarray(frames)
    if frames.dtype.kind not in "biuf":
        raise RefusedError("The pixels are not grey levels. Export B-mode images.")
    low, high = float(np.nanmin(frames)), float(np.nanmax(frames))
    if not np.isfinite(high - low):
        raise RefusedError("The pixels hold infinite values, or no numbers at all.")
    scale = 255 / (high - low) if high > low else 0.0
    grey = np.empty(frames.shape, np.uint8)
    for index, frame in enumerate(frames):
        grey[index] = np.rint(np.nan_to_num((frame.astype(np.float64) - low) * scale))
    return grey


def frames_to_bytes(frames: NDArray[Any]) -> Pixels:
    """``(frame, row, column, channel)``, grey or RGB with or without alpha, to 8-bit grey."""
    if frames.shape[-1] not in (1, 3, 4):
        raise RefusedError("The pixels are neither grey nor RGB. Export B-mode images.")
    if frames.shape[-1] == 1:
        return to_bytes(frames[..., 0])
    depth = np.uint8 if frames.dtype == np.uint8 else np.float32
    return to_bytes(np.stack([luma(frame[..., :3].astype(depth)) for frame in frames]))
