"""From the points that either method finds to a fitted joint.

Coordinates are ``(z, y, x)``, or ``(y, x)`` within one frame, with the skin at low ``y`` and
cranial at low ``x``.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.arrays import Floats
from inference.metrics.fitting import Plane, Sphere, fit_plane, fit_sphere
from inference.metrics.measures import DECENTRED_BELOW_PCT, along, coverage_pct

MSAC_THRESHOLD = 0.06
"""In head radii: 0.5 mm for a typical head."""
MIDDLE_SLAB = 0.45
"""Planes are fitted within this many head radii of the centre; farther out the bone curves away."""
ILIUM_WITHIN_DEG = 25
ROOF_ACROSS_DEG = 35
ROOF_FROM_ILIUM_DEG = (20, 89)


@dataclass(frozen=True)
class Cloud:
    points: Floats
    weights: Floats

    def __getitem__(self, which: NDArray[np.bool_]) -> Cloud:
        return Cloud(self.points[which], self.weights[which])


@dataclass(frozen=True)
class Findings:
    head: Floats
    """Points on the head's surface."""
    ilium: Cloud
    roof: Cloud
    labrum: Cloud | None = None


@dataclass(frozen=True)
class Joint:
    head: Sphere
    ilium: Plane | None = None
    roof: Plane | None = None
    roof_ends: Floats | None = None
    """The bony rim, then the lower limb. Within one frame only."""
    labrum: Floats | None = None
    """Its centre; in 3D, its centre on each slice that shows it, in order of ``z``."""

    @property
    def decentred(self) -> bool | None:
        if self.ilium is None:
            return None
        return coverage_pct(self.head, self.ilium) < DECENTRED_BELOW_PCT


def fit_joint(findings: Findings, *, trials: int = 48) -> Joint | None:
    """Fit what can be fitted. Without a head there is no scale, and so no joint."""
    head = fit_sphere(findings.head)
    if head is None:
        return None
    rng, threshold = np.random.default_rng(0), MSAC_THRESHOLD * head.radius
    deep, caudal = np.eye(len(head.centre))[-2:]
    cloud = _near(findings.ilium, head)
    ilium = fit_plane(
        cloud.points,
        cloud.weights,
        threshold=threshold,
        rng=rng,
        trials=trials,
        allowed=lambda normals: _turned(normals, deep, 0, ILIUM_WITHIN_DEG),
    )
    if ilium is None or not _turned(ilium.normal, deep, 0, ILIUM_WITHIN_DEG):
        return Joint(head)
    ilium = ilium.facing(deep)
    caudal = caudal - ilium.normal * (caudal @ ilium.normal)

    def roof_like(normals: Floats) -> NDArray[np.bool_]:
        falls_caudally = (normals @ ilium.normal) * (normals @ caudal) < 0
        # A roof faces along the frames, not across them.
        in_frame = np.linalg.norm(normals[..., -2:], axis=-1) > math.cos(
            math.radians(ROOF_ACROSS_DEG)
        )
        return falls_caudally & in_frame & _turned(normals, ilium.normal, *ROOF_FROM_ILIUM_DEG)

    cloud = _near(findings.roof, head)
    cloud = cloud[ilium.distance(cloud.points) > 0]
    roof = fit_plane(
        cloud.points, cloud.weights, threshold=threshold, rng=rng, trials=trials, allowed=roof_like
    )
    if roof is None or not roof_like(roof.normal):
        return Joint(head, ilium)
    roof = roof.facing(-caudal)
    if len(head.centre) == 3:
        return Joint(head, ilium, roof, labrum=_track(findings.labrum, head))
    on_roof = cloud.points[np.abs(roof.distance(cloud.points)) < 2.5 * threshold]
    reach = (on_roof - roof.point) @ along(roof)
    ends = roof.point + np.outer([reach.min() - threshold, reach.max()], along(roof))
    return Joint(head, ilium, roof, ends, _centre(findings.labrum, head))


def section(joint: Joint, z: float) -> Joint | None:
    """Where the frame at ``z`` cuts a 3D joint, if it cuts the head."""

    def cut(plane: Plane | None) -> Plane | None:
        if plane is None:
            return None
        size = np.linalg.norm(plane.normal[1:])
        normal = plane.normal[1:] / size
        return Plane(
            plane.point[1:] - normal * (z - plane.point[0]) * plane.normal[0] / size, normal
        )

    square = joint.head.radius**2 - (z - joint.head.centre[0]) ** 2
    if square <= 0:
        return None
    labrum, track = None, joint.labrum
    if track is not None and track[0, 0] <= z <= track[-1, 0]:
        labrum = np.array([np.interp(z, track[:, 0], track[:, axis]) for axis in (1, 2)])
    head = Sphere(joint.head.centre[1:], float(np.sqrt(square)))
    return Joint(head, cut(joint.ilium), cut(joint.roof), labrum=labrum)


def _turned(normals: Floats, axis: Floats, least: float, most: float) -> NDArray[np.bool_]:
    cosine = np.abs(normals @ axis)
    low, high = math.cos(math.radians(most)), math.cos(math.radians(least)) + 1e-9
    return np.asarray((cosine >= low) & (cosine <= high))


def _near(cloud: Cloud, head: Sphere) -> Cloud:
    keep = head.distance(cloud.points) < 2.5 * head.radius
    if len(head.centre) == 3:
        keep &= np.abs(cloud.points[:, 0] - head.centre[0]) <= MIDDLE_SLAB * head.radius
    return cloud[keep]


def _track(cloud: Cloud | None, head: Sphere) -> Floats | None:
    if cloud is None or not len(cloud.points):
        return None
    z = cloud.points[:, 0]
    return np.array([_centre(cloud[z == level], head) for level in np.unique(z)])


def _centre(cloud: Cloud | None, head: Sphere) -> Floats | None:
    """The middle of the strongest cluster."""
    if cloud is None or not len(cloud.points):
        return None
    apart = np.linalg.norm(cloud.points - cloud.points[cloud.weights.argmax()], axis=1)
    cluster = cloud[apart < 0.35 * head.radius]
    return np.asarray(np.average(cluster.points, axis=0, weights=cluster.weights))
