"""Limits of agreement and repeatability (Bland and Altman 1986)."""

import math
from dataclasses import dataclass

from inference.arrays import Floats

FAR_FROM_ZERO = 2.0
"""A coefficient of variation means something only if the mean is this many SDs from zero."""


@dataclass(frozen=True)
class Agreement:
    mean_difference: float
    sd: float
    repeatability: float
    """Two measurements of one hip differ by less than this 19 times in 20."""
    cv_pct: float | None
    """The SD within a hip, as a share of the mean."""

    @property
    def limits(self) -> tuple[float, float]:
        return self.mean_difference - 1.96 * self.sd, self.mean_difference + 1.96 * self.sd


def bland_altman(pairs: Floats) -> Agreement | None:
    """Of the first of ``(n, 2)`` less the second. ``None`` for fewer than two pairs."""
    if len(pairs) < 2:
        return None
    differences, mean = pairs[:, 0] - pairs[:, 1], abs(float(pairs.mean()))
    within = math.sqrt(differences @ differences / (2 * len(pairs)))
    return Agreement(
        float(differences.mean()),
        float(differences.std(ddof=1)),
        1.96 * math.sqrt(2) * within,
        100 * within / mean if mean > FAR_FROM_ZERO * pairs.std(ddof=1) else None,
    )
