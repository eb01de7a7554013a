"""Coverage and angles. Bone normals point into the bone: medially for the ilium."""

import math

import numpy as np

from inference.arrays import Floats
from inference.metrics.fitting import Plane, Sphere

DECENTRED_BELOW_PCT = 30.0
"""Ours: a head with less of its diameter covered than this is called decentred."""


def coverage_pct(head: Sphere, ilium: Plane) -> float:
    """The share of the head's diameter that lies medial to the ilium."""
    return 100 * float(np.clip(0.5 + ilium.distance(head.centre) / (2 * head.radius), 0, 1))


def fhc3d_pct(head: Sphere, ilium: Plane) -> float:
    """The share of the head's volume that lies medial to the iliac plane."""
    share = coverage_pct(head, ilium) / 100
    return 100 * share**2 * (3 - 2 * share)


def angle_deg(first: Floats, second: Floats) -> float:
    cosine = first @ second / (np.linalg.norm(first) * np.linalg.norm(second))
    return math.degrees(math.acos(np.clip(cosine, -1, 1)))


def alpha_deg(ilium: Plane, roof: Plane) -> float:
    return angle_deg(ilium.normal, roof.normal)


def beta_deg(ilium: Plane, rim: Floats, labrum: Floats) -> float:
    """The angle from the baseline to the line from bony rim to labrum, all in ``(y, x)``."""
    return angle_deg(along(ilium), labrum - rim)


def along(line: Plane) -> Floats:
    """A bone line's direction in ``(y, x)``: caudal for the ilium, downward for the roof."""
    return line.normal[::-1] * [-1, 1]
