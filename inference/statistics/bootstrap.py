"""Percentile intervals that resample whole patients, because one infant's scans are alike."""

from functools import lru_cache

import numpy as np

from inference.arrays import Floats

RESAMPLES = 1000
MIN_PATIENTS = 3

type Interval = tuple[float, float]


@lru_cache(maxsize=2)
def draws(patients: int) -> Floats:
    """``(RESAMPLES, patients)``: how often each resample holds each. Seeded, so reports repeat."""
    rng = np.random.default_rng(0)
    counts = np.empty((RESAMPLES, patients), np.float32)
    for row in counts:
        row[:] = np.bincount(rng.integers(patients, size=patients), minlength=patients)
    return counts


def interval(estimates: Floats, patients: int) -> Interval | None:
    """95%, from the resamples that give the figure. ``None`` if patients or those are few."""
    finite = estimates[np.isfinite(estimates)]
    if patients < MIN_PATIENTS or 2 * len(finite) < len(estimates):
        return None
    low, high = np.percentile(finite, [2.5, 97.5]).tolist()
    return low, high
