"""Examples as each architecture's batches."""

from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np

from inference.adequacy.labels import Example, as_window
from inference.anatomy.vocabulary import standardise
from inference.arrays import Floats, Indices
from inference.learning import Batches

FRAMES_PER_SEQUENCE = 16
"""How many frames of each sequence the slice-by-slice network sees in an epoch."""


def feature_inputs(examples: Sequence[Example]) -> list[Floats]:
    return [
        _padded([example.features.sequence for example in examples]),
        _padded([np.ones((len(example.features.frames), 1)) for example in examples]),
        np.stack([example.features.margins for example in examples]),
    ]


def feature_batches(examples: Sequence[Example], *, size: int, count: int) -> Batches:
    sequence, present, margins = feature_inputs(examples)
    targets = _padded([example.frame_targets()[:, None] for example in examples])
    adequate = np.array([[example.adequate] for example in examples], np.float32)
    # An inadequate scan teaches the verdict only: its frames are inadequate whatever they show.
    frame_weights = present[..., 0] * adequate

    def epoch(rng: np.random.Generator) -> Iterator[tuple[Any, ...]]:
        for i in rng.integers(len(examples), size=(count, size)):
            yield (
                (sequence[i], present[i], margins[i]),
                (targets[i], adequate[i]),
                (frame_weights[i], np.ones(size, np.float32)),
            )

    return epoch


def window_batches(examples: Sequence[Example], *, size: int, multiple: int) -> Batches:
    """An epoch's sequences number a ``multiple``, so that no accumulated gradient is left over."""

    def epoch(rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
        drawn = _balanced(examples, rng, multiple)
        for start in range(0, len(drawn), size):
            some = drawn[start : start + size]
            windows = [_shown(example, as_window(frames)) for example, frames, _ in some]
            yield np.stack(windows), np.array([[label] for *_, label in some], np.float32)

    return epoch


def frame_batches(examples: Sequence[Example], *, size: int, per_sequence: int) -> Batches:
    def epoch(rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
        drawn = _balanced(examples, rng, size)
        for chosen in rng.permutation(len(drawn) * per_sequence).reshape(-1, size):
            some = [drawn[index % len(drawn)] for index in chosen]
            pictures = [_shown(example, rng.choice(frames, 1)) for example, frames, _ in some]
            yield np.concatenate(pictures), np.array([[label] for *_, label in some], np.float32)

    return epoch


def _balanced(
    examples: Sequence[Example], rng: np.random.Generator, multiple: int
) -> list[tuple[Example, Indices, bool]]:
    """As many sequences of each class, as in the paper: every one of the rarer, then shuffled."""
    sequences = [(example, *one) for example in examples for one in example.sequences()]
    classes = [[one for one in sequences if one[2] is label] for label in (True, False)]
    classes = [members for members in classes if members]
    total = -(-2 * min(map(len, classes)) // multiple) * multiple
    drawn = [
        members[index]
        for members in classes
        for index in np.resize(rng.permutation(len(members)), -(-total // len(classes)))
    ]
    return [drawn[index] for index in rng.permutation(len(drawn))[:total]]


def _padded(rows: list[Floats]) -> Floats:
    return np.asarray(keras.utils.pad_sequences(rows, dtype="float32", padding="post"))


def _shown(example: Example, frames: Indices) -> Floats:
    return standardise(example.features.pixels[frames])
