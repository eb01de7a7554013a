"""Bone, then the iliac plane, then the head, then the shared geometry."""

import math

import numpy as np

from inference.anatomy.classical.bone import Bone, find_bone
from inference.anatomy.classical.forest import HeadForests, starter_forests
from inference.anatomy.classical.head import Ilium, context_features, head_surface, voxel_features
from inference.anatomy.classical.voxels import resample
from inference.arrays import Floats
from inference.metrics.fitting import Sphere, fit_plane, fit_sphere
from inference.metrics.joint import Cloud, Findings, Joint, fit_joint
from inference.metrics.measures import alpha_deg, coverage_pct
from inference.volumes import Volume

MSAC_THRESHOLD_MM = 0.5
ILIUM_WITHIN_DEG = 25
LEAST_ALPHA_DEG = 30
HEAD_RADIUS_MM = (5.0, 12.0)
ROUND_WITHIN = 0.08
RIM_WITHIN = 0.9
"""Both in head radii."""
_DEEP = np.array([0.0, 1.0, 0.0])


def find_joint(volume: Volume, turn: Floats, forests: HeadForests | None = None) -> Joint | None:
    forests = forests or starter_forests()
    voxels = resample(volume, turn)
    bone = find_bone(voxels)
    ilium = find_ilium(bone)
    if ilium is None:
        return None
    features = voxel_features(voxels, ilium)
    features = context_features(features, forests.first.probability(features), voxels)
    surface = head_surface(forests.second.probability(features), voxels)
    head = fit_sphere(surface)
    if head is None or not HEAD_RADIUS_MM[0] <= head.radius <= HEAD_RADIUS_MM[1]:
        return None

    # A region that is not round is the forest's guess, not a head.
    if np.abs(head.distance(surface)).mean() > ROUND_WITHIN * head.radius:
        return None

    return fit_around(head, surface, bone, ilium)


def fit_around(head: Sphere, surface: Floats, bone: Bone, ilium: Ilium) -> Joint | None:
    """Sort the bone's points into ilium and roof, unless the sheet turns out to be fascia.

    Fascia does not end beside the head, or lies above all of it, or has no roof beneath its end.
    """
    rim = np.array([head.centre[0], 0, ilium.rim_x])
    rim[1] = -ilium.plane.distance(rim) / ilium.plane.normal[1]
    if head.distance(rim) > RIM_WITHIN * head.radius or coverage_pct(head, ilium.plane) > 90:
        return None
    points = bone.cloud.points
    depth, run = ilium.plane.distance(points), points[:, 2] - ilium.rim_x
    slope = np.degrees(np.arccos(np.clip(np.abs(bone.normals @ ilium.plane.normal), 0, 1)))
    on_ilium = (slope < ILIUM_WITHIN_DEG) & (np.abs(depth) < 3) & (run < -1)
    on_roof = (slope > LEAST_ALPHA_DEG) & (depth > 1) & (depth < 1.1 * head.radius)
    on_roof &= (run > -4) & (points[:, 2] < head.centre[2] - 0.3 * head.radius)
    # The socket's floor slopes too, but does not point at the rim.
    on_roof &= np.abs(((points - rim) * bone.normals).sum(axis=1)) < 3
    # The roof's steepest part is its faintest, so brightness counts for little.
    roof = Cloud(points, bone.cloud.weights**0.3)[on_roof]
    joint = fit_joint(Findings(surface, bone.cloud[on_ilium], roof), trials=300)
    if joint is None or joint.ilium is None or joint.roof is None:
        return None
    return joint if alpha_deg(joint.ilium, joint.roof) >= LEAST_ALPHA_DEG else None


def find_ilium(bone: Bone) -> Ilium | None:
    """The largest level sheet of bone, favouring the cranial side, and where it ends."""
    level = math.cos(math.radians(ILIUM_WITHIN_DEG))
    cloud = bone.cloud[np.abs(bone.normals[:, 1]) > level]
    if not len(cloud.points):
        return None
    x = cloud.points[:, 2]
    weights = cloud.weights * np.exp((x.min() - x) / 12)
    plane = fit_plane(
        cloud.points,
        weights,
        threshold=MSAC_THRESHOLD_MM,
        rng=np.random.default_rng(0),
        allowed=lambda normals: np.abs(normals[:, 1]) > level,
        trials=300,
    )
    if plane is None:
        return None
    on = np.abs(plane.distance(cloud.points)) < MSAC_THRESHOLD_MM
    if not on.any():
        return None
    z, _, x = cloud.points[on].T
    # The rim is where the sheet first thins out; the femur may cross its plane again later.
    edges = np.arange(x.min(), x.max() + 5)
    density = np.histogram(x, edges, weights=cloud.weights[on])[0]
    density = np.convolve(density, [1, 1, 1], "same")
    peak = int((density * np.exp((edges[0] - edges[:-1]) / 12)).argmax())
    rim = float(edges[peak + np.argmax(density[peak:] < 0.45 * density[peak])])
    middle = np.average(z, weights=cloud.weights[on] * (x <= rim) + 1e-12)
    return Ilium(plane.facing(_DEEP), rim, float(middle))
