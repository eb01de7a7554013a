"""Agreement on a category, beyond chance. ``None`` when chance alone would give all of it."""

import numpy as np

from inference.arrays import Floats


def fleiss_kappa(counts: Floats) -> float | None:
    """Fleiss 1971, from ``(subjects, categories)`` counts. Each subject needs two ratings or more.

    Subjects may differ in their number of ratings; each then weighs the same.
    """
    if not len(counts):
        return None
    ratings = counts.sum(axis=1)
    observed = ((counts * (counts - 1)).sum(axis=1) / (ratings * (ratings - 1))).mean()
    chance = np.square((counts / ratings[:, None]).mean(axis=0)).sum()
    return _beyond(float(observed), float(chance))


def cohen_kappa(agreed: float, first: float, second: float) -> float | None:
    """Cohen 1960, for yes or no: from the share agreed, and each rater's share of yes."""
    return _beyond(agreed, first * second + (1 - first) * (1 - second))


def _beyond(observed: float, chance: float) -> float | None:
    return None if chance > 1 - 1e-12 else float((observed - chance) / (1 - chance))
