"""How well probabilities tell two classes apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.arrays import Floats, Indices
from inference.statistics.bootstrap import Interval, draws, interval

FIGURES = ("accuracy", "sensitivity", "specificity", "auc")
THRESHOLD = 0.5


@dataclass(frozen=True, kw_only=True)
class Discrimination:
    """A figure is ``None`` when the cases cannot give it. Positive means adequate."""

    adequate: int
    inadequate: int
    accuracy: float | None
    sensitivity: float | None
    specificity: float | None
    auc: float | None
    intervals: dict[str, Interval | None]


def discrimination(
    truth: NDArray[np.bool_], probabilities: Floats, patients: Indices
) -> Discrimination:
    levels, level = np.unique(probabilities, return_inverse=True)
    named, patient = np.unique(patients, return_inverse=True)

    def figures(weights: Floats) -> Floats:
        positive, negative = (
            np.bincount(level, weights * side, len(levels)) for side in (truth, ~truth)
        )
        hits, rejections = positive[levels >= THRESHOLD].sum(), negative[levels < THRESHOLD].sum()
        outranked = positive @ (negative.cumsum() - negative / 2)
        p, n = positive.sum(), negative.sum()
        right = np.array([hits + rejections, hits, rejections, outranked])
        with np.errstate(invalid="ignore"):
            return right / [p + n, p, n, p * n]

    resampled = np.array([figures(counts[patient]) for counts in draws(len(named))])
    return Discrimination(
        adequate=int(truth.sum()),
        inadequate=int((~truth).sum()),
        intervals={
            name: interval(column, len(named))
            for name, column in zip(FIGURES, resampled.T, strict=True)
        },
        **{
            name: None if np.isnan(value) else float(value)
            for name, value in zip(FIGURES, figures(np.ones(len(truth))), strict=True)
        },
    )


def roc_curve(truth: NDArray[np.bool_], probabilities: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates, from (0, 0) to (1, 1). Needs both classes."""
    levels, level = np.unique(-probabilities, return_inverse=True)
    false, true = (
        np.append(0, np.bincount(level, side, len(levels)).cumsum()) / side.sum()
        for side in (~truth, truth)
    )
    return false, true


def calibration(
    truth: NDArray[np.bool_], probabilities: Floats, bins: int = 5
) -> tuple[Floats, Floats]:
    """For each occupied bin of equal width, the mean probability and the share that is positive."""
    which = np.minimum(probabilities * bins, bins - 1).astype(int)
    sizes = np.bincount(which)
    said, seen = (
        np.bincount(which, values)[sizes > 0] / sizes[sizes > 0]
        for values in (probabilities, truth)
    )
    return said, seen
