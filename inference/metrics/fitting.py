"""Robust planes and spheres. With two coordinates a point they are lines and circles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.arrays import Floats

MIN_POINTS = 6


@dataclass(frozen=True)
class Plane:
    point: Floats
    normal: Floats

    def distance(self, points: Floats) -> Floats:
        """Positive on the side that the normal points to."""
        return (points - self.point) @ self.normal

    def facing(self, direction: Floats) -> Plane:
        return self if self.normal @ direction >= 0 else Plane(self.point, -self.normal)


@dataclass(frozen=True)
class Sphere:
    centre: Floats
    radius: float

    def distance(self, points: Floats) -> Floats:
        offsets = points - self.centre
        return np.sqrt(np.einsum("...i,...i", offsets, offsets)) - self.radius


def fit_plane(
    points: Floats,
    weights: Floats,
    *,
    threshold: float,
    rng: np.random.Generator,
    allowed: Callable[[Floats], NDArray[np.bool_]] | None = None,
    trials: int = 48,
) -> Plane | None:
    """The MSAC plane (Torr and Zisserman 2000) through ``(n, d)`` points, then refined.

    ``allowed`` is a prior: it says which of ``(k, d)`` unit normals, of either sign, may win.
    """
    count, dimensions = points.shape
    if count < MIN_POINTS:
        return None
    samples = points[rng.choice(count, (trials, dimensions), p=weights / weights.sum())]
    edges = samples[:, 1:] - samples[:, :1]
    normals = edges[:, 0, ::-1] * [1, -1] if dimensions == 2 else np.cross(edges[:, 0], edges[:, 1])
    sizes = np.linalg.norm(normals, axis=1)
    usable = sizes > 1e-6 * threshold ** (dimensions - 1)
    normals, anchors = normals[usable] / sizes[usable, None], samples[usable, 0]
    if allowed is not None:
        keep = allowed(normals)
        normals, anchors = normals[keep], anchors[keep]
    if not len(normals):
        return None
    distances = points @ normals.T - (anchors * normals).sum(axis=1)
    best = (weights @ np.minimum(distances**2, threshold**2)).argmin()
    plane = Plane(anchors[best], normals[best])
    for _ in range(4):
        trust = weights * _biweight(plane.distance(points), 2.5 * threshold)
        middle = trust @ points / trust.sum()
        centred = points - middle
        plane = Plane(middle, np.linalg.eigh(centred.T * trust @ centred)[1][:, 0])
    return plane


def fit_sphere(points: Floats) -> Sphere | None:
    """The sphere through ``(n, d)`` surface points, by least squares that lets outliers go."""
    if len(points) < MIN_POINTS:
        return None
    origin = points.mean(axis=0)
    centred = points - origin
    design = np.column_stack([2 * centred, np.ones(len(points))])
    squares = np.square(centred).sum(axis=1)
    trust: Floats = np.ones(len(points))
    previous = np.zeros(design.shape[1])
    for _ in range(8):
        weighted = design.T * trust
        solution, _, rank, _ = np.linalg.lstsq(weighted @ design, weighted @ squares, rcond=1e-10)
        if rank < design.shape[1]:
            return None
        centre = solution[:-1]
        sphere = Sphere(centre + origin, float(np.sqrt(solution[-1] + centre @ centre)))
        if previous.any() and np.abs(centre - previous[:-1]).max() < 1e-3 * sphere.radius:
            break
        previous, errors = solution, np.abs(sphere.distance(points))
        median = np.partition(errors, len(errors) // 2)[len(errors) // 2]
        trust = _biweight(errors, max(5 * float(median), 0.03 * sphere.radius))
    return sphere


def _biweight(errors: Floats, reach: float) -> Floats:
    return np.square(np.maximum(1 - np.square(errors / reach), 0))
