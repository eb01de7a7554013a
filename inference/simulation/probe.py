"""Where the probe is held, and so where each voxel lies in the hip."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from inference.arrays import Floats
from inference.simulation.hip import Hip


@dataclass(frozen=True)
class Pose:
    socket: tuple[float, float, float]
    """The resting head's centre in the probe's ``(z, y, x)``, mm; the skin is ``y = 0``."""
    tilt_deg: float = 0.0
    """Turns the ilium within each frame."""
    roll_deg: float = 0.0
    """Makes the ilium deeper from frame to frame."""
    yaw_deg: float = 0.0

    @property
    def rotation(self) -> Floats:
        """Takes hip directions ``(w, v, u)`` to probe directions ``(z, y, x)``."""
        angles = [self.yaw_deg, self.roll_deg, self.tilt_deg]
        return np.asarray(Rotation.from_euler("yzx", angles, degrees=True).as_matrix())

    def to_probe(self, hip: Hip, point: Floats) -> Floats:
        return self.rotation @ (point - [0, hip.socket_v, hip.socket_u]) + self.socket


@dataclass(frozen=True)
class Grid:
    """Voxel positions. ``w``, ``v`` and ``u`` have the voxels' shape; ``y`` and ``x`` broadcast."""

    w: Floats
    v: Floats
    u: Floats
    y: Floats
    x: Floats
    pixel: float


def lay_grid(hip: Hip, pose: Pose, z: Floats, y: Floats, x: Floats) -> Grid:
    """The grid of the frames at ``z``, with rows at ``y`` and columns at ``x``."""
    axes = np.ix_(*(np.asarray(axis, np.float32) for axis in (z, y, x)))
    dz, dy, dx = (axis - float(at) for axis, at in zip(axes, pose.socket, strict=True))
    rows = zip(pose.rotation.T.tolist(), (0.0, hip.socket_v, hip.socket_u), strict=True)
    w, v, u = ((a * dz + b * dy + float(start)) + c * dx for (a, b, c), start in rows)
    return Grid(w, v, u, axes[1], axes[2], float(y[1] - y[0]))
