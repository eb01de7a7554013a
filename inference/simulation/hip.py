"""The measurable anatomy of a simulated hip.

Hip coordinates are in mm from the corner of the bony rim: ``w`` runs posteriorly, ``v`` medially
(away from the probe) and ``u`` caudally. The iliac plane is ``v = 0``.
"""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from inference.arrays import Floats


class Condition(StrEnum):
    NORMAL = "normal"
    DYSPLASTIC = "dysplastic"
    DECENTRED = "decentred"


@dataclass(frozen=True)
class Hip:
    radius: float
    alpha_deg: float
    """Angle between ilium and roof in the mid-plane."""
    version: float
    """How far the rim moves caudally for each mm of ``w``."""
    rim_radius: float
    roof_length: float
    socket_u: float
    socket_v: float
    """Where the head's centre lies at rest."""
    labrum_deg: float
    """Where the labrum sits on the head, from cranial (0) to lateral (90)."""
    seed: int
    """Fixes the shapes that no measurement depends on."""
    lateral_shift: float = 0.0
    posterior_shift: float = 0.0

    @property
    def centre(self) -> Floats:
        """The head's centre as ``(w, v, u)``."""
        return np.array([self.posterior_shift, self.socket_v - self.lateral_shift, self.socket_u])

    @property
    def roof_normal(self) -> Floats:
        alpha = math.radians(self.alpha_deg)
        normal = np.array([-self.version * math.sin(alpha), -math.cos(alpha), math.sin(alpha)])
        return normal / np.linalg.norm(normal)

    @property
    def rim_setback(self) -> float:
        """Distance from the corner to where the rounded rim meets ilium and roof."""
        return self.rim_radius * math.tan(math.radians(self.alpha_deg) / 2)

    @property
    def labrum(self) -> tuple[float, float]:
        """The labrum's centre in the mid-plane, as ``(v, u)``."""
        angle, reach = math.radians(self.labrum_deg), 1.13 * self.radius
        _, v, u = self.centre
        return float(v - reach * math.sin(angle)), float(u - reach * math.cos(angle))

    def stressed(self, rng: np.random.Generator, *, lax: bool) -> Hip:
        """The same hip under posterior stress. Only a lax head also moves far laterally."""
        lateral = rng.uniform(1.0, 2.5) if lax else rng.uniform(0.0, 0.4)
        return replace(self, lateral_shift=lateral, posterior_shift=lateral * rng.uniform(0.3, 0.8))


def draw_condition(rng: np.random.Generator) -> Condition:
    return list(Condition)[rng.choice(3, p=[0.58, 0.3, 0.12])]


def draw_hip(rng: np.random.Generator, condition: Condition) -> Hip:
    radius = float(np.clip(rng.normal(8.4, 0.9), 6, 10.5))
    if condition is Condition.NORMAL:
        alpha = float(np.clip(rng.normal(65, 6), 54, 80))
        coverage = 0.54 + 0.007 * (alpha - 62) + rng.normal(0, 0.05)
        rim = rng.uniform(0.03, 0.3)
    elif condition is Condition.DYSPLASTIC:
        alpha = rng.uniform(42, 58)
        coverage = max(0.36, 0.54 + 0.007 * (alpha - 62) + rng.normal(0, 0.05))
        rim = rng.uniform(0.1, 0.6)
    else:
        alpha, coverage, rim = rng.uniform(28, 48), rng.uniform(-0.2, 0.28), rng.uniform(0.3, 1.2)
    v = (coverage - 0.5) * 2 * radius
    clearance = radius * rng.uniform(0.92, 1.33)
    u = (clearance + v * math.cos(math.radians(alpha))) / math.sin(math.radians(alpha))
    dislocated = coverage < 0
    return Hip(
        radius=radius,
        alpha_deg=alpha,
        version=rng.uniform(-0.15, 0.15),
        rim_radius=rim * radius,
        roof_length=radius * rng.uniform(0.7, 1.35),
        socket_u=radius * rng.uniform(-0.4, 1.1) if dislocated else max(u, 0.5 * radius),
        socket_v=v,
        labrum_deg=rng.uniform(-35, 70) if coverage < 0.15 else rng.uniform(38, 80),
        seed=int(rng.integers(2**63)),
    )
