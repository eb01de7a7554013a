"""A least-squares line with its confidence band."""

import numpy as np
from scipy.special import stdtrit

from inference.arrays import Floats


def line_with_band(x: Floats, y: Floats, at: Floats) -> tuple[Floats, Floats] | None:
    """The line's height ``at``, and half the width of its 95% band, if the points give a line."""
    count = len(x)
    if count < 3 or np.ptp(x) == 0:
        return None
    across, spread = x - x.mean(), x.var() * count
    slope = across @ y / spread
    residual = np.square(y - y.mean() - slope * across).sum() / (count - 2)
    variance = residual * (1 / count + np.square(at - x.mean()) / spread)
    return y.mean() + slope * (at - x.mean()), stdtrit(count - 2, 0.975) * np.sqrt(variance)
