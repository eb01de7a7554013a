"""Square cuts from a scan's frames, turned the way that the network expects."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inference.anatomy.vocabulary import INPUT_SIZE, MAP_SIZE
from inference.arrays import Floats, Indices, Pixels
from inference.volumes import Kind, Volume

SLAB_MM = 0.9

TURNS = tuple(
    np.array(turn, float)
    for turn in (
        [[1, 0], [0, 1]],
        [[1, 0], [0, -1]],
        [[0, 1], [1, 0]],
        [[0, 1], [-1, 0]],
        [[0, -1], [1, 0]],
        [[0, -1], [-1, 0]],
        [[-1, 0], [0, 1]],
        [[-1, 0], [0, -1]],
    )
)
"""The eight ways up that a picture can be, commonest first. Each takes ``(row, column)``
directions to standard ``(y, x)``: skin on top, cranial to the left."""


type Shrink = Callable[[Volume, int, int, int], Pixels]


def shrunk(volume: Volume, frame: int, rows: int, columns: int) -> Pixels:
    small = cv2.resize(_slab(volume, frame), (columns, rows), interpolation=cv2.INTER_AREA)
    return np.asarray(small)


@dataclass(frozen=True)
class Window:
    turn: Floats
    centre: Floats
    """Standard ``(y, x)``, in the units of ``Volume.steps``."""
    size: float
    tilt: float = 0.0
    """Radians."""

    def to_standard(self, cells: Floats, cells_a_side: int = MAP_SIZE) -> Floats:
        """Where ``(n, 2)`` positions on the network's maps lie in the scan."""
        cos, sin = math.cos(self.tilt), math.sin(self.tilt)
        offsets = (cells - (cells_a_side - 1) / 2) * (self.size / cells_a_side)
        return offsets @ np.array([[cos, -sin], [sin, cos]]) + self.centre

    def cut(self, volume: Volume, frame: int, shrink: Shrink = shrunk) -> Pixels:
        corners = self.to_standard(np.array([[0.0, 0], [0, 1], [1, 0]]), INPUT_SIZE)
        corners = to_pixels(volume, self.turn, corners)
        # Average first, or a large picture's speckle would alias.
        factor = np.maximum(1, np.round(self.size / INPUT_SIZE / np.array(volume.steps[1:])))
        rows, columns = np.maximum(1, volume.pixels.shape[1:] // factor).astype(int).tolist()
        small = shrink(volume, frame, rows, columns)
        ratio = np.array([rows, columns]) / volume.pixels.shape[1:]
        origin, across, down = ((corners + 0.5) * ratio - 0.5)[:, ::-1]
        source = np.column_stack([across - origin, down - origin, origin])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(small, source, (INPUT_SIZE, INPUT_SIZE), flags=flags))

    def varied(self, index: int) -> Window:
        """One of a fixed series of slightly different cuts, whose errors partly cancel."""
        dy, dx, zoom, tilt = _VARIATIONS[index % len(_VARIATIONS)]
        return replace(
            self,
            centre=self.centre + np.array([dy, dx]) * self.size,
            size=self.size * zoom,
            tilt=self.tilt + math.radians(tilt),
        )


_VARIATIONS = (
    (0.0, 0.0, 1.0, 0),
    (0.02, -0.03, 1.1, 3),
    (-0.02, 0.015, 0.93, -3),
    (-0.025, -0.02, 1.05, -4),
    (0.025, -0.01, 0.96, 4),
    (0.01, 0.025, 1.14, 0),
)


def _slab(volume: Volume, frame: int) -> Pixels:
    """The frame, averaged with its nearest neighbours in a volume, which calms the speckle."""
    reach = int(SLAB_MM / 2 / volume.steps[0]) if volume.kind is Kind.VOLUME else 0
    reach = min(reach, frame, len(volume.pixels) - 1 - frame, 4)
    if not reach:
        return np.asarray(volume.pixels[frame])
    total = volume.pixels[frame - reach : frame + reach + 1].sum(axis=0, dtype=np.uint16)
    return np.asarray(cv2.convertScaleAbs(total, alpha=1 / (2 * reach + 1)))


def to_pixels(volume: Volume, turn: Floats, points: Floats) -> Floats:
    """Standard ``(y, x)`` to ``(row, column)``."""
    return points @ turn / volume.steps[1:]


def field_bounds(volume: Volume, turn: Floats, *, cropped: bool = True) -> Floats:
    """The least and greatest standard ``(y, x)`` of the ultrasound field or the whole picture."""
    edges = np.reshape(volume.crop if cropped else (0, 0, *volume.pixels.shape[1:]), (2, 2))
    return np.sort((edges - 0.5) * volume.steps[1:] @ turn.T, axis=0)


def field_window(volume: Volume, turn: Floats, share: float = 1.0) -> Window:
    """A window from the skin down, ``share`` as wide as the field's longer side."""
    (top, left), (bottom, right) = field_bounds(volume, turn)
    size = share * max(bottom - top, right - left)
    return Window(turn, np.array([top + size / 2, (left + right) / 2]), size)


def spread_frames(first: float, last: float, most: int) -> Indices:
    """At most ``most`` frames, evenly spread from ``first`` to ``last``."""
    return np.unique(np.linspace(first, last, most).round().astype(np.intp))
