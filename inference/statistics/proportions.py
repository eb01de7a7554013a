"""Comparing two shares."""

from collections.abc import Sequence
from math import comb
from statistics import fmean

SIGNIFICANCE = 0.01


def clearly_lower(these: Sequence[bool], those: Sequence[bool], *, by: float) -> bool:
    """Whether the share of ``these`` is at least ``by`` lower, and chance does not explain that."""
    return bool(these and those) and (
        fmean(those) - fmean(these) >= by and fisher_less(these, those) < SIGNIFICANCE
    )


def fisher_less(these: Sequence[bool], those: Sequence[bool]) -> float:
    """The one-sided p of Fisher's exact test. SciPy's would cost each page a second of import."""
    hits, size, total = sum(these) + sum(those), len(these), len(these) + len(those)
    as_few = sum(comb(hits, k) * comb(total - hits, size - k) for k in range(sum(these) + 1))
    return as_few / comb(total, size)
