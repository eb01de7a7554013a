"""Sub-pixel points from the network's maps."""

from collections.abc import Sequence

import cv2
import numpy as np

from inference.anatomy.vocabulary import Structure
from inference.anatomy.windows import Window
from inference.arrays import Floats
from inference.metrics.joint import Cloud, Findings

_FOUND = -1.1
"""The logit of 0.25: weaker responses are not points of a structure."""


def findings_on(maps: Floats, window: Window, z: float | None = None) -> Findings:
    """What one picture's ``(row, column, Structure)`` logits show; in 3D if its ``z`` is given."""

    def place(cells: Floats) -> Floats:
        points = window.to_standard(cells)
        return points if z is None else np.column_stack([np.full(len(points), z), points])

    def cloud(structure: Structure) -> Cloud:
        cells, weights = _ridge(maps[..., structure])
        return Cloud(place(cells), weights)

    return Findings(
        place(_outline(maps[..., Structure.HEAD])),
        cloud(Structure.ILIUM),
        cloud(Structure.ROOF),
        cloud(Structure.LABRUM),
    )


def merge(parts: Sequence[Findings]) -> Findings:
    def join(clouds: list[Cloud]) -> Cloud:
        points, weights = [c.points for c in clouds], [c.weights for c in clouds]
        return Cloud(np.concatenate(points), np.concatenate(weights))

    labra = [part.labrum for part in parts if part.labrum is not None]
    return Findings(
        np.concatenate([part.head for part in parts]),
        join([part.ilium for part in parts]),
        join([part.roof for part in parts]),
        join(labra) if labra else None,
    )


def _outline(logits: Floats) -> Floats:
    """Where the logits cross 0 between neighbouring cells, around the largest patch."""
    count, labels, patches, _ = cv2.connectedComponentsWithStats((logits > 0).astype(np.uint8))
    if count < 2:
        return np.empty((0, 2))
    inside = labels == 1 + patches[1:, cv2.CC_STAT_AREA].argmax()
    crossings = []
    for dy, dx in ((1, 0), (0, 1)):
        rows, columns = np.nonzero(np.diff(inside, axis=dx))
        here, there = logits[rows, columns], logits[rows + dy, columns + dx]
        share = here / (here - there)
        crossings.append(np.column_stack([rows + dy * share, columns + dx * share]))
    return np.concatenate(crossings)


def _ridge(logits: Floats) -> tuple[Floats, Floats]:
    """Each responding cell, moved to its neighbourhood's centre of mass, which thins the ridge."""
    rows, columns = np.nonzero(logits > _FOUND)
    mass = np.square(0.5 + 0.5 * np.tanh(logits / 2))
    near, offsets = np.ones(5, np.float32), np.arange(-2, 3, dtype=np.float32)
    total, down, across = (
        cv2.sepFilter2D(mass, -1, x, y, borderType=cv2.BORDER_CONSTANT)[rows, columns]
        for x, y in ((near, near), (near, offsets), (offsets, near))
    )
    cells = np.column_stack([rows + down / total, columns + across / total])
    return cells, mass[rows, columns].astype(float)
