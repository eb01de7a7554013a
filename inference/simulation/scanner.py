"""What a scanner does to echoes: speckle, blur, gain and grey map."""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.arrays import Floats, Pixels


@dataclass(frozen=True)
class Scanner:
    speckle: float
    grain: tuple[float, float]
    """Speckle size down and across, in pixels."""
    blur: float
    noise: float
    gain: float
    depth_gain: float
    gamma: float
    black: float
    """Grey level of no echo; below 0, weak echoes are lost."""

    def image(self, echo: Floats, rng: np.random.Generator) -> Pixels:
        """One frame of echoes as the screen shows it."""
        down, across = self.grain
        grains = cv2.GaussianBlur(
            rng.standard_normal(echo.shape, np.float32), (0, 0), across, sigmaY=down
        )
        grains /= grains.std()
        shown = cv2.GaussianBlur(echo, (0, 0), self.blur, sigmaY=0.5 * self.blur)
        shown += grains * (self.speckle * shown ** np.float32(0.75) + self.noise)
        depth = np.linspace(-0.5, 0.5, len(echo), dtype=np.float32)[:, None]
        shown = np.maximum(shown * np.exp(self.depth_gain * depth), 0) ** np.float32(self.gamma)
        shown = self.black + (1 - self.black) * self.gain * shown
        return np.clip(shown * 255, 0, 255).astype(np.uint8)


def draw_scanner(rng: np.random.Generator, *, zoom: float = 1.0) -> Scanner:
    """A scanner from the ranges that the starter models train on.

    ``zoom`` is the picture's resolution relative to the network's.
    """
    down = rng.uniform(0.3, 0.8) * zoom
    return Scanner(
        speckle=rng.uniform(0.02, 0.13) if rng.random() < 0.78 else rng.uniform(0.1, 0.3),
        grain=(down, down * rng.uniform(1, 2.5)),
        blur=rng.uniform(0.2, 1.1) * zoom,
        noise=rng.uniform(0, 0.03),
        gain=rng.uniform(0.55, 1.3),
        depth_gain=rng.uniform(-0.9, 0.6),
        gamma=float(np.exp(rng.uniform(-0.45, 0.5))),
        black=rng.uniform(-0.08, 0.1),
    )


def draw_unusual_scanner(rng: np.random.Generator, *, zoom: float = 1.0) -> Scanner:
    """A scanner whose speckle, noise and grey map all lie outside the training ranges."""
    down = rng.uniform(0.8, 1.0) * zoom
    return Scanner(
        speckle=rng.uniform(0.3, 0.36),
        grain=(down, down * rng.uniform(1.5, 2.5)),
        blur=rng.uniform(1.1, 1.4) * zoom,
        noise=rng.uniform(0.03, 0.05),
        gain=rng.uniform(0.6, 1.2),
        depth_gain=rng.uniform(-0.9, 0.6),
        gamma=rng.uniform(0.55, 0.63) if rng.random() < 0.5 else rng.uniform(1.65, 1.85),
        black=rng.uniform(0, 0.1),
    )
