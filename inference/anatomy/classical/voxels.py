"""A volume on cubic voxels, the standard way up."""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.anatomy.windows import field_bounds
from inference.arrays import Floats
from inference.volumes import Volume

VOXEL_MM = 0.45


@dataclass(frozen=True)
class Voxels:
    values: Floats
    """``(z, y, x)``, scaled so that the brightest echoes are near 1."""
    origin: Floats
    steps: Floats

    def to_mm(self, indices: Floats) -> Floats:
        return self.origin + indices * self.steps


def resample(volume: Volume, turn: Floats) -> Voxels:
    top, left, bottom, right = volume.crop
    pixels = volume.pixels[:, top:bottom, left:right]
    if turn[0, 0] == 0:
        pixels = pixels.transpose(0, 2, 1)
    down, across = turn.sum(axis=1).astype(int)
    pixels = pixels[:, ::down, ::across]
    z_step = volume.steps[0]
    low, high = np.column_stack(
        [[-z_step / 2, (len(pixels) - 0.5) * z_step], field_bounds(volume, turn)]
    )
    frames, rows, columns = shape = (
        np.maximum(8, (high - low) / VOXEL_MM).round().astype(int).tolist()
    )
    flat = np.stack([_shrink(frame, rows, columns) for frame in pixels]).reshape(len(pixels), -1)
    values = _shrink(flat, frames, rows * columns).reshape(shape)
    dark, bright = np.percentile(values[::2, ::2, ::2], [2, 99.7]).tolist()
    steps = (high - low) / shape
    return Voxels((values - dark) / max(bright - dark, 1), low + steps / 2, steps)


def _shrink(picture: np.ndarray, rows: int, columns: int) -> Floats:
    return cv2.resize(picture.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
