"""Spacing from the axis vectors that volume formats store."""

import numpy as np

from inference.arrays import Floats
from inference.volumes.volume import RefusedError, Spacing, real_spacing


def spacing_from_axes(axes: Floats, frames: int) -> Spacing:
    """``axes`` holds one voxel's step in mm along column, row and (if it is known) frame."""
    sizes = np.linalg.norm(axes, axis=1)
    known = sizes > 0
    directions = axes[known] / sizes[known, None]
    if not np.allclose(directions @ directions.T, np.eye(len(directions)), atol=0.01):
        raise RefusedError(
            "The volume's axes are sheared, which would distort angles. "
            "Resample it onto a rectangular grid."
        )
    column, row, frame = (*sizes.tolist(), None)[:3]
    # Converters write 1 for an axis that only counts frames.
    return real_spacing(None if frames == 1 or frame == 1 else frame, row, column)
