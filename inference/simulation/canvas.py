"""The painter's tools: a stack of frames that echoes and shadows are laid on."""

import math
from functools import cache, reduce

import cv2
import numpy as np

from inference.arrays import Floats
from inference.simulation.probe import Grid


def bell(distance: Floats, width: float | Floats) -> Floats:
    return np.exp(np.maximum(-0.5 * np.square(distance / width), -30))


def step(distance: Floats, width: float) -> Floats:
    """Rises from 0 to 1 as ``distance`` goes from ``-width`` to ``width``."""
    return np.clip(distance * (0.5 / width) + 0.5, 0, 1)


def length(*components: Floats) -> Floats:
    return np.sqrt(reduce(np.add, map(np.square, components)))


def sample(tile: Floats, rows: Floats, columns: Floats) -> Floats:
    """Read an endlessly repeated texture at fractional positions."""
    rows, columns = np.broadcast_arrays(rows, columns)
    x, y = (np.ascontiguousarray(a, np.float32).reshape(-1, a.shape[-1]) for a in (columns, rows))
    return cv2.remap(tile, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP).reshape(rows.shape)


@cache
def noise_tile() -> Floats:
    """Smooth noise of unit variance, with features about 6 samples across."""
    white = np.random.default_rng(0).standard_normal((512, 512), np.float32)
    smooth = cv2.GaussianBlur(np.pad(white, 16, "wrap"), (0, 0), 2)[16:-16, 16:-16]
    return np.ascontiguousarray(smooth / smooth.std())


class Canvas:
    """Echo strength from 0 to 1, with the shadows that bone casts down each column.

    Painters draw their random numbers from ``rng`` whatever the grid is, so frames painted
    separately from one seed join up into one volume.
    """

    def __init__(self, grid: Grid, seed: int) -> None:
        self.grid = grid
        self.rng = np.random.default_rng(seed)
        self.muffled = self.chance(0.2)
        """As in an older infant: a dark head, a faint roof, and little sound below the ilium."""
        self.echo: Floats = np.zeros_like(grid.u)
        self.opacity: Floats = np.zeros_like(grid.u)

    def draw(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def blurred(self, width: float) -> float:
        """``width``, widened so that the grid's pixels cannot step over it."""
        return math.hypot(width, 0.45 * self.grid.pixel)

    def noise(self, down: Floats, across: Floats) -> Floats:
        """Smooth noise with features about one unit across, drifting from frame to frame."""
        drift = self.grid.w * self.draw(-1.2, 1.2)
        rows, columns = 6 * down + self.draw(0, 512), 6 * across + self.draw(0, 512)
        return sample(noise_tile(), rows + 0.3 * drift, columns + drift)

    def fill(self, share: Floats, level: float | Floats) -> None:
        self.echo += share * (level - self.echo)

    def brighten(self, share: Floats, level: float) -> None:
        self.echo += share * np.maximum(level - self.echo, 0)

    def block(self, share: Floats) -> None:
        np.maximum(self.opacity, share, out=self.opacity)

    def shade(self) -> Floats:
        """How much of the beam has been stopped above each voxel."""
        shade = np.maximum.accumulate(self.opacity, axis=1)
        flat = shade.reshape(-1, shade.shape[-1])
        softness = self.blurred(self.draw(0.1, 0.7)) / self.grid.pixel
        return cv2.GaussianBlur(flat, (2 * math.ceil(2.5 * softness) + 1, 1), softness).reshape(
            shade.shape
        )
