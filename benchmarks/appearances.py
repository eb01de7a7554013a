"""Simulated scanners that the starter models never saw."""

from dataclasses import replace

import cv2
import numpy as np

GHOST_MM, TAIL_MM = 2.2, 0.7


def ringing(volume):
    """A long pulse, a reverberation beneath every echo, and strong edge enhancement."""
    depth = np.arange(0, 2 * GHOST_MM, volume.steps[1])
    pulse = np.exp(-depth / TAIL_MM) + 0.7 * np.exp(-np.abs(depth - GHOST_MM) / (TAIL_MM / 2))
    kernel = (pulse[::-1, None] / pulse.sum()).astype(np.float32)

    def show(frame):
        rung = cv2.filter2D(frame, cv2.CV_32F, kernel, anchor=(0, len(kernel) - 1))
        surround = cv2.GaussianBlur(rung, (0, 0), 1.5 / volume.steps[1])
        return np.clip(40 + 3 * rung - 2.6 * surround, 0, 255).astype(np.uint8)

    return replace(volume, pixels=np.stack([show(frame) for frame in volume.pixels]))
