"""Judging an anatomy model against readers' measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inference.statistics.bootstrap import Interval, draws, interval

COMPARED = ("fhc3d_pct", "coverage_pct", "alpha_deg", "beta_deg")
MISS = 20.0
"""What a value that the model withheld counts as, in points or degrees. No error counts more."""


@dataclass(frozen=True)
class Comparison:
    patient: int
    scan: int
    reader: Mapping[str, float | None]
    model: Mapping[str, float | None]

    def error(self, name: str) -> float:
        """Infinite if only the reader has the value, and NaN if the reader has none."""
        wanted, given = self.reader[name], self.model[name]
        return np.nan if wanted is None else np.inf if given is None else abs(given - wanted)


@dataclass(frozen=True)
class Accuracy:
    scans: int
    measured: dict[str, int]
    """How many of the readers' measurements the model has a value for."""
    errors: dict[str, float | None]
    """Mean absolute, over the scans that both measured."""
    intervals: dict[str, Interval | None]
    penalised: dict[str, float]
    """Counting each withheld value as ``MISS``, so that abstaining cannot pass for accuracy."""


def evaluate(comparisons: Sequence[Comparison]) -> Accuracy:
    named, patient = np.unique([one.patient for one in comparisons], return_inverse=True)
    weights = draws(len(named))[:, patient]
    accuracy = Accuracy(len({one.scan for one in comparisons}), {}, {}, {}, {})
    for name in COMPARED:
        errors = np.array([one.error(name) for one in comparisons])
        both, asked = np.isfinite(errors), ~np.isnan(errors)
        with np.errstate(invalid="ignore"):
            resampled = weights[:, both] @ errors[both] / weights[:, both].sum(axis=1)
        accuracy.measured[name] = int(both.sum())
        accuracy.errors[name] = float(errors[both].mean()) if both.any() else None
        accuracy.intervals[name] = interval(resampled, len(named))
        accuracy.penalised[name] = float(
            np.minimum(errors[asked], MISS).sum() / max(int(asked.sum()), 1)
        )
    return accuracy
