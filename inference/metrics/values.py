"""A joint's measurements, each with its uncertainty or the reason that it has none."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from inference.metrics import measures
from inference.metrics.joint import Joint

NO_ILIUM = "No straight ilium was found."
NO_ROOF = "The bony roof was not found."
UNSTEADY = "Its landmarks were found in too few of the views taken."
NO_LABRUM = "The labrum was not found."


@dataclass(frozen=True)
class Value:
    value: float
    uncertainty: float
    """Half the width of an interval meant to hold the truth 19 times in 20."""


@dataclass(frozen=True)
class Metric:
    of: Callable[[Joint], float | str]
    """The value, or why the joint has none."""
    floor: float
    """The uncertainty left when all views agree."""

    def measure(self, joint: Joint, repeats: Sequence[Joint], *, widen: float = 1.0) -> Value | str:
        value = self.of(joint)
        if isinstance(value, str):
            return value
        others = [other for other in map(self.of, repeats) if not isinstance(other, str)]
        if 2 * len(others) < len(repeats):
            return UNSTEADY
        spread = float(np.std(others, ddof=1)) if len(others) > 1 else 0.0
        return Value(value, math.hypot(widen * self.floor, 2 * spread))


def _coverage(joint: Joint) -> float | str:
    return NO_ILIUM if joint.ilium is None else measures.coverage_pct(joint.head, joint.ilium)


def _fhc3d(joint: Joint) -> float | str:
    return NO_ILIUM if joint.ilium is None else measures.fhc3d_pct(joint.head, joint.ilium)


def _alpha(joint: Joint) -> float | str:
    if joint.ilium is None:
        return NO_ILIUM
    return NO_ROOF if joint.roof is None else measures.alpha_deg(joint.ilium, joint.roof)


def _beta(joint: Joint) -> float | str:
    if joint.ilium is None:
        return NO_ILIUM
    if joint.roof is None:
        return NO_ROOF
    if joint.roof_ends is None or joint.labrum is None:
        return NO_LABRUM
    return measures.beta_deg(joint.ilium, joint.roof_ends[0], joint.labrum)


# The 3D floors come from simulated volumes, the 2D ones from the spread between real stills.
IN_3D = {"fhc3d_pct": Metric(_fhc3d, 5.0), "alpha3d_deg": Metric(_alpha, 3.5)}
IN_2D = {
    "coverage_pct": Metric(_coverage, 8.0),
    "alpha_deg": Metric(_alpha, 8.0),
    "beta_deg": Metric(_beta, 14.0),
}
HEAD_DIAMETER = Metric(lambda joint: 2 * joint.head.radius, 0.8)
