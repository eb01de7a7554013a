"""What the random forest reads of each voxel, and the head's surface from its answer."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.measure import marching_cubes

from inference.anatomy.classical.voxels import Voxels
from inference.arrays import Floats
from inference.metrics.fitting import Plane

STRIDE = 2
"""The forest classifies every second voxel along each axis."""
_NEIGHBOURS = (3, 6, 10)


@dataclass(frozen=True)
class Ilium:
    plane: Plane
    rim_x: float
    middle_z: float


def voxel_positions(voxels: Voxels) -> Floats:
    shape = voxels.values[::STRIDE, ::STRIDE, ::STRIDE].shape
    return voxels.to_mm(STRIDE * np.moveaxis(np.indices(shape, float), 0, -1))


def voxel_features(voxels: Voxels, ilium: Ilium) -> Floats:
    """``(z, y, x, feature)``: echo and texture around a voxel, and its place by the ilium."""
    every = (slice(None, None, STRIDE),) * 3
    fine = ndimage.gaussian_filter(voxels.values, 1)
    grain = ndimage.gaussian_filter(np.abs(voxels.values - fine), 2)[every] / (fine[every] + 0.1)
    streaks = ndimage.gaussian_filter(np.abs(np.gradient(fine, axis=1)), 2)[every]
    echo = fine[every] / max(float(np.median(fine[:, : fine.shape[1] // 3])), 0.05)
    scales = [echo, *(ndimage.gaussian_filter(echo, sigma) for sigma in (1, 2.5, 5))]
    positions = voxel_positions(voxels)
    features = [
        *scales,
        scales[1] - scales[2],
        scales[1] / (scales[3] + 0.1),
        grain,
        streaks,
        *np.gradient(scales[2]),
        ilium.plane.distance(positions),
        positions[..., 2] - ilium.rim_x,
        np.abs(positions[..., 0] - ilium.middle_z),
        np.maximum.accumulate(scales[1], axis=1),
        np.maximum.accumulate(scales[1][:, ::-1], axis=1)[:, ::-1],
    ]
    return np.stack([*features, *_around(scales[1]), *_around(streaks)], axis=-1).astype(np.float32)


def context_features(features: Floats, probability: Floats, voxels: Voxels) -> Floats:
    """``features`` for a second forest, with where the first one put the head."""
    smooth = ndimage.gaussian_filter(probability, 1.5)
    mass = smooth**4 + 1e-12
    positions = voxel_positions(voxels)
    offsets = positions - np.average(positions.reshape(-1, 3), axis=0, weights=mass.ravel())
    distance = np.linalg.norm(offsets, axis=-1)
    size = np.cbrt(probability.sum() * np.prod(STRIDE * voxels.steps) * 3 / (4 * np.pi))
    echo_slope = (features[..., 8:11] * offsets).sum(axis=-1) / (distance + 1)
    extra = [
        probability,
        smooth,
        distance,
        distance - size,
        echo_slope,
        *np.moveaxis(offsets, -1, 0),
    ]
    return np.concatenate([features, np.stack(extra, axis=-1, dtype=np.float32)], axis=-1)


def head_surface(probability: Floats, voxels: Voxels) -> Floats:
    """Points on the surface of the largest likely region."""
    smooth = ndimage.gaussian_filter(probability, 0.8)
    labels, count = ndimage.label(smooth > 0.5)
    if not count:
        return np.empty((0, 3))
    largest = labels == 1 + np.bincount(labels.ravel())[1:].argmax()
    smooth[(labels > 0) & ~largest] = 0
    if largest.all():
        return np.empty((0, 3))
    return voxels.to_mm(STRIDE * marching_cubes(smooth, 0.5)[0])


def _around(values: Floats) -> list[Floats]:
    """Differences from the voxels at several distances above, below and to either side."""
    reach = max(_NEIGHBOURS)
    padded = np.pad(values, reach, "edge")
    differences = []
    for distance in _NEIGHBOURS:
        shifted = []
        for offset in (*(distance * np.eye(3, dtype=int)), *(-distance * np.eye(3, dtype=int))):
            window = tuple(
                slice(reach + o, reach + o + n) for o, n in zip(offset, values.shape, strict=True)
            )
            shifted.append(padded[window] - values)
        # A sweep may run either way, so its two directions are read without their order.
        before, after = shifted.pop(3), shifted.pop(0)
        differences += [*shifted, np.minimum(before, after), np.maximum(before, after)]
    return differences
