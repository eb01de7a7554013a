"""scikit-learn's random forests as plain arrays, so that shipping them needs no pickle."""

import hashlib
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from inference.arrays import Floats
from inference.models import STARTER_FOLDER

if TYPE_CHECKING:
    from sklearn.ensemble import RandomForestClassifier

FILE_NAME = "head_forests.npz"


@dataclass(frozen=True)
class Forest:
    """All trees' nodes, end to end. A leaf is its own child."""

    roots: NDArray[np.int32]
    children: NDArray[np.int32]
    feature: NDArray[np.uint8]
    threshold: Floats
    share: Floats
    depth: NDArray[np.int32]

    @classmethod
    def from_sklearn(cls, forest: RandomForestClassifier) -> Forest:
        trees = [estimator.tree_ for estimator in forest.estimators_]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]], dtype=np.int32)
        children = []
        for root, tree in zip(roots, trees, strict=True):
            pairs = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
        return cls(
            roots,
            np.concatenate(children).astype(np.int32),
            np.concatenate([np.maximum(tree.feature, 0) for tree in trees]).astype(np.uint8),
            np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
            np.concatenate([tree.value[:, 0, 1] for tree in trees]).astype(np.float16),
            np.array(max(tree.max_depth for tree in trees), np.int32),
        )

    def probability(self, features: Floats) -> Floats:
        """The mean of the trees' votes for each vector along the last axis."""
        flat = features.ravel()
        starts = np.arange(0, flat.size, features.shape[-1])
        children = self.children.ravel()
        total = np.zeros(len(starts), np.float32)
        for root in self.roots:
            node = np.full(len(starts), root)
            for _ in range(self.depth):
                node = children[
                    2 * node + (flat[starts + self.feature[node]] > self.threshold[node])
                ]
            total += self.share[node]
        return total.reshape(features.shape[:-1]) / len(self.roots)


@dataclass(frozen=True)
class HeadForests:
    """The second forest refines the first one's answer."""

    first: Forest
    second: Forest

    @property
    def name(self) -> str:
        return f"classical-{hashlib.sha256(self.second.threshold.tobytes()).hexdigest()[:8]}"

    def save(self, path: Path) -> None:
        arrays = {
            f"{stage}_{name}": array
            for stage, forest in vars(self).items()
            for name, array in vars(forest).items()
        }
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> HeadForests:
        with np.load(path, allow_pickle=False) as arrays:
            first, second = (
                Forest(*(arrays[f"{stage.name}_{part.name}"] for part in fields(Forest)))
                for stage in fields(cls)
            )
        return cls(first, second)


@cache
def starter_forests() -> HeadForests:
    return HeadForests.load(STARTER_FOLDER / FILE_NAME)
