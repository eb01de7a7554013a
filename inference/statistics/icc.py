"""ICC(A,1): single measurement, absolute agreement, two-way (McGraw and Wong 1996)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import fdtrc, fdtri

from inference.arrays import Floats, Indices
from inference.statistics.bootstrap import MIN_PATIENTS, Interval, draws, interval

MIN_TARGETS = 3


@dataclass(frozen=True)
class Icc:
    value: float
    interval: tuple[float, float]
    """95%."""
    f: float | None
    """``None`` when no residual error is left to divide by."""
    degrees_of_freedom: tuple[int, int]
    p: float


def icc(ratings: Floats) -> Icc | None:
    """``ratings`` is ``(targets, occasions)``. ``None`` if the targets are too few or all alike."""
    n, k = ratings.shape
    if n < MIN_TARGETS:
        return None
    by_target, by_occasion = ratings.mean(axis=1), ratings.mean(axis=0)
    targets, occasions = k * by_target.var(ddof=1), n * by_occasion.var(ddof=1)
    freedom = n - 1, (n - 1) * (k - 1)
    error = (
        np.square(ratings - by_target[:, None] - by_occasion + ratings.mean()).sum() / freedom[1]
    )
    if targets < 1e-12:
        return None
    value = float(_value(targets, occasions, error, n, k))
    if value > 1 - 1e-12:
        return Icc(1.0, (1.0, 1.0), None, freedom, 0.0)

    # Satterthwaite's degrees of freedom for the mix of occasion and error variance.
    a = k * value / (n * (1 - value))
    mix = a * occasions, (1 + a * (n - 1)) * error
    v = max(sum(mix) ** 2 / (mix[0] ** 2 / (k - 1) + mix[1] ** 2 / freedom[1]), 0.1)
    spread = k * occasions + (k * n - k - n) * error
    low, high = fdtri(n - 1, v, 0.975), fdtri(v, n - 1, 0.975)
    bounds = (
        float(n * (targets - low * error) / (low * spread + n * targets)),
        float(n * (high * targets - error) / (spread + n * high * targets)),
    )
    f = float(targets / error) if error > 1e-12 else None
    return Icc(value, bounds, f, freedom, 0.0 if f is None else float(fdtrc(*freedom, f)))


def icc_by_bootstrap(pairs: Floats, patients: Indices) -> Interval | None:
    """The 95% interval for ``(n, 2)`` test and retest, allowing for two hips of one infant."""
    named, patient = np.unique(patients, return_inverse=True)
    if len(named) < MIN_PATIENTS:
        return None
    # For two occasions the mean squares follow from sums, which a resample only reweighs.
    mean, difference = pairs.mean(axis=1) - pairs.mean(), pairs[:, 0] - pairs[:, 1]
    terms = np.ones(len(pairs)), mean, mean**2, difference, difference**2
    sums = np.column_stack([np.bincount(patient, term) for term in terms]).astype(np.float32)
    n, m, mm, d, dd = (draws(len(named)) @ sums).T.astype(float)
    targets, error = 2 * (mm - m * m / n) / (n - 1), (dd - d * d / n) / (2 * (n - 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        return interval(np.minimum(_value(targets, d * d / (2 * n), error, n, 2), 1), len(named))


def _value(targets: Any, occasions: Any, error: Any, n: Any, k: int) -> Any:
    """From mean squares, which may be arrays."""
    return (targets - error) / (targets + (k - 1) * error + k * (occasions - error) / n)
