"""A snapshot's labels as examples for an adequacy network."""

import io
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import IO

import numpy as np
from django.conf import settings

from inference.adequacy.features import Features, resized
from inference.adequacy.labels import Example
from inference.arrays import Pixels
from inference.scoring.analysis import extract_features
from labeling.scans import pixels
from labeling.scans.models import Revision
from labeling.scoring import versions
from labeling.scoring.models import ModelVersion
from labeling.training.attempt import patient_of, revision_of
from labeling.training.models import CachedFeatures, SnapshotEntry
from labeling.training.progress import READING, Progress

_RELEASE = version("ddhlab")


def read_examples(
    entries: Sequence[SnapshotEntry],
    trunk: ModelVersion,
    side: int | None,
    progress: Progress,
    part: tuple[float, float] = READING,
) -> list[Example]:
    """With a ``side`` they also give every frame, from a file that lasts as long as they do."""
    examples = []
    spool = tempfile.TemporaryFile(dir=settings.DATA_DIR) if side else None  # noqa: SIM115
    for entry in progress.through(entries, "Reading scan", part):
        revision, label = revision_of(entry), entry.label
        first, last = (label.first_frame, label.last_frame) if label else (None, None)
        features = _features(revision, trunk)
        if spool and side:
            features = replace(
                features, pictures=_spooled(resized(pixels.load(revision), side), spool)
            )
        span = (first - 1, last - 1) if first and last else None
        examples.append(Example(features, span, patient_of(entry)))
    return examples


def _spooled(frames: Pixels, spool: IO[bytes]) -> Callable[[], Pixels]:
    offset, shape = spool.seek(0, io.SEEK_END), frames.shape
    spool.write(frames.data)
    spool.flush()
    return lambda: np.memmap(spool, np.uint8, "r", offset, shape)


def _features(revision: Revision, trunk: ModelVersion) -> Features:
    key = f"{_RELEASE} {trunk.name}"
    if cached := CachedFeatures.objects.filter(revision=revision, key=key).first():
        with np.load(io.BytesIO(cached.arrays), allow_pickle=False) as arrays:
            return Features(revision.frames, **arrays)
    features, packed = extract_features(pixels.load(revision), versions.read(trunk)), io.BytesIO()
    np.savez(packed, frames=features.frames, sequence=features.sequence, margins=features.margins)
    CachedFeatures.objects.update_or_create(
        revision=revision, defaults={"key": key, "arrays": packed.getvalue()}
    )
    return features
