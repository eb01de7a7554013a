"""The values of stored landmarks, which may come from a release that did not validate them.

A migration calls this with historical models, so it reads only fields and imports no model.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from typing import Any, Protocol

import numpy as np

from inference.metrics.landmarks import (
    LandmarkError,
    Landmarks,
    Measured,
    interpret,
    measure_landmarks,
)
from inference.volumes import Volume

VALUE_FIELDS = tuple(field.name for field in fields(Measured))


class Geometry(Protocol):
    """The fields of a `Revision` that values depend on."""

    frames: Any
    rows: Any
    columns: Any
    frame_mm: Any
    row_mm: Any
    column_mm: Any
    aspect: Any


def compute_stored_values(landmarks: Mapping[str, Any], geometry: Geometry) -> dict[str, Any]:
    """Return a `Measurement`'s value fields and `invalid_reason`. Invalid landmarks give nulls."""
    try:
        measured = measure_landmarks(_make_volume(geometry), _parse_landmarks(landmarks))
    except LandmarkError as error:
        return dict.fromkeys(VALUE_FIELDS) | {"invalid_reason": str(error)}
    return asdict(measured) | {"invalid_reason": ""}


def had_mirrored_axes(landmarks: Mapping[str, Any], geometry: Geometry) -> bool:
    """Return whether releases up to 0.3.0 reversed the caudal axis of the valid `landmarks`.

    They took caudal to run from the midpoint of the ilium's two points to the lower limb.
    """
    volume = _make_volume(geometry)
    marks = _parse_landmarks(landmarks)
    offset = np.subtract(marks.lower_limb, np.add(marks.ilium_cranial, marks.ilium_caudal) / 2)
    return bool(interpret(volume, marks).axes[1] @ (offset[::-1] * volume.steps[1:]) < 0)


def is_default_roof(landmarks: Mapping[str, Any], geometries: Iterable[Geometry]) -> bool:
    """Return whether the roof is the one that the editor of releases up to 0.3.0 drew by itself.

    That roof gives an alpha of 58.0° on a level ilium. Its size came from the image, which may be
    any of `geometries`. Its position varied, so only its exact length and direction are compared.
    """
    if not landmarks.get("rim") or not landmarks.get("lower_limb"):
        return False
    offset = np.subtract(landmarks["lower_limb"], landmarks["rim"])
    for geometry in geometries:
        radius = min(geometry.columns, geometry.rows * geometry.aspect) / 5.5
        if math.dist(offset, (0.5 * radius, 0.8 * radius / geometry.aspect)) < 1e-9:
            return True
    return False


def _parse_landmarks(landmarks: Mapping[str, Any]) -> Landmarks:
    try:
        return Landmarks(**landmarks)
    except TypeError as error:
        raise LandmarkError("The stored landmarks are incomplete.") from error


def _make_volume(geometry: Geometry) -> Volume:
    pixels = np.broadcast_to(np.uint8(0), (geometry.frames, geometry.rows, geometry.columns))
    return Volume(pixels, (geometry.frame_mm, geometry.row_mm, geometry.column_mm), geometry.aspect)
