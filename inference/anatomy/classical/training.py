"""Training the femoral head forests on simulated volumes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from inference.anatomy.classical.bone import find_bone
from inference.anatomy.classical.forest import Forest, HeadForests
from inference.anatomy.classical.head import context_features, voxel_features, voxel_positions
from inference.anatomy.classical.pipeline import find_ilium
from inference.anatomy.classical.voxels import Voxels, resample
from inference.anatomy.windows import TURNS
from inference.arrays import Floats
from inference.metrics.fitting import Sphere
from inference.volumes import Volume

VOXELS_PER_VOLUME = 1500


@dataclass(frozen=True)
class Sample:
    voxels: Voxels
    features: Floats
    outside: Floats
    """Each voxel's distance outside the true head, in mm."""


def prepare(volume: Volume, head: Sphere) -> Sample | None:
    voxels = resample(volume, TURNS[0])
    ilium = find_ilium(find_bone(voxels))
    if ilium is None:
        return None
    features = voxel_features(voxels, ilium).astype(np.float16)
    return Sample(voxels, features, head.distance(voxel_positions(voxels)).astype(np.float32))


def train_forests(samples: Sequence[Sample], *, seed: int) -> HeadForests:
    """Each forest gets half of the volumes, so the second sees the first one's honest errors."""
    rng = np.random.default_rng(seed)
    first = _fit([_pick(s.features, s.outside, rng) for s in samples[::2]], seed)
    refined = (
        (context_features(features, first.probability(features), sample.voxels), sample.outside)
        for sample in samples[1::2]
        for features in [sample.features.astype(np.float32)]
    )
    return HeadForests(first, _fit([_pick(*pair, rng) for pair in refined], seed))


def _pick(features: Floats, outside: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Voxels mostly near the head's surface, evenly from both sides of it."""
    odds = np.exp(-np.abs(outside.ravel().astype(float)) / 3) + 0.02
    chosen = rng.choice(odds.size, VOXELS_PER_VOLUME, replace=False, p=odds / odds.sum())
    return features.reshape(odds.size, -1)[chosen], outside.ravel()[chosen]


def _fit(picked: Sequence[tuple[Floats, Floats]], seed: int) -> Forest:
    features, outside = (np.concatenate(part) for part in zip(*picked, strict=True))
    forest = RandomForestClassifier(
        20,
        max_depth=16,
        max_leaf_nodes=1500,
        max_features=0.25,
        max_samples=0.5,
        n_jobs=-1,
        random_state=seed,
    )
    return Forest.from_sklearn(forest.fit(features, outside < 0))
