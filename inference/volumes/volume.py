"""A decoded scan."""

import datetime
import hashlib
import math
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inference.arrays import Pixels
from inference.volumes.field import find_field

type Spacing = tuple[float | None, float | None, float | None]
UNKNOWN_SPACING: Spacing = (None, None, None)


class RefusedError(ValueError):
    """A file cannot be used as a scan. The message names the cause."""

    def __init__(self, message: str, *, quoting: str = "") -> None:
        """``quoting`` is text from the file, which could name a patient."""
        super().__init__(f"{message} {quoting}".strip())
        self.storable = message


class NoScanError(RefusedError):
    """The file is not a scan at all, so inside a folder or a zip it is passed over."""


class Kind(StrEnum):
    VOLUME = "volume"
    SWEEP = "sweep"
    STILL = "still"


class Crop(NamedTuple):
    """``pixels[:, top:bottom, left:right]``."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Facts:
    """What a header says of the exam."""

    patient_id: str = field(default="", repr=False)
    """Identifies a patient: only a keyed pseudonym of it may be stored."""
    acquired_on: datetime.date | None = None
    age_days: int | None = None
    side: str = ""
    stressed: bool = False
    retest: bool = False
    cine: bool = False
    """The frames are a recording in time."""


@dataclass(frozen=True, eq=False)
class Volume:
    pixels: Pixels
    """``(frame, row, column)``."""
    spacing: Spacing = UNKNOWN_SPACING
    """In mm. Frame spacing is known only when the slices are parallel and evenly spaced."""
    aspect: float = 1.0
    """A pixel's height over its width, for when its size is unknown."""
    screen_capture: bool = False
    """The source may show a scanner's screen, with text around the picture."""
    freehand: bool = False
    """The frames are known not to be parallel."""
    facts: Facts = Facts()

    @property
    def kind(self) -> Kind:
        if len(self.pixels) == 1:
            return Kind.STILL
        return Kind.SWEEP if None in self.spacing else Kind.VOLUME

    @property
    def calibrated(self) -> bool:
        return None not in self.spacing[1:]

    @property
    def steps(self) -> tuple[float, float, float]:
        """The spacing, with units of one frame and one column standing in where it is unknown."""
        frame, row, column = self.spacing
        if row is None or column is None:
            return 1.0, self.aspect, 1.0
        return frame or 1.0, row, column

    @cached_property
    def crop(self) -> Crop:
        """The ultrasound field."""
        if self.screen_capture:
            return Crop(*find_field(self.pixels))
        return Crop(0, 0, *self.pixels.shape[1:])

    @cached_property
    def digest(self) -> str:
        """Of the pixels alone, so that it is the same whatever format they came in."""
        summed = hashlib.sha256(repr(self.pixels.shape).encode())
        summed.update(np.ascontiguousarray(self.pixels).data)
        return summed.hexdigest()

    def with_spacing(self, spacing: Spacing) -> Volume:
        """Replace each size that is given. A frame spacing declares the frames parallel."""
        if spacing[0] is not None and self.freehand:
            raise RefusedError("The file states a pose for each frame: they are not parallel.")
        frame, row, column = (new or old for new, old in zip(spacing, self.spacing, strict=True))
        if (row is None) != (column is None) or (frame and not row):
            raise RefusedError("Give the spacing of both rows and columns.")
        return replace(self, spacing=(frame if len(self.pixels) > 1 else None, row, column))


def real_spacing(frame: float | None, row: float | None, column: float | None) -> Spacing:
    """Drop what a header holds only because it must hold something: 0, NaN, or 1 by 1."""
    frame, row, column = (
        round(abs(float(size)), 7) if size and math.isfinite(size) and abs(size) > 1e-4 else None
        for size in (frame, row, column)
    )
    if row is None or column is None or row == column == 1:
        return UNKNOWN_SPACING
    return frame, row, column
