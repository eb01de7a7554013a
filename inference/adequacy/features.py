"""What the adequacy network reads: the anatomy network's view of a scan, frame by frame."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from inference.adequacy.checks import CLEAR, check_margins
from inference.adequacy.criteria import Check
from inference.anatomy.examination import Examination
from inference.anatomy.vocabulary import EMBEDDING_SIZE, Sign
from inference.arrays import Floats, Indices, Pixels
from inference.volumes import Kind, Volume

SUMMARY_SIZE = len(Sign) + 5
FRAME_SIZE = SUMMARY_SIZE + EMBEDDING_SIZE


@dataclass(frozen=True)
class Features:
    frame_count: int
    frames: Indices
    """The surveyed frames, from 0."""
    sequence: Floats
    """``(len(frames), FRAME_SIZE)``: a summary, then the embedding."""
    margins: Floats
    """One for each ``Check``."""
    pictures: Callable[[], Pixels] | None = None
    """Gives every frame, for a network that reads pixels. A study's would not fit in memory."""

    @property
    def pixels(self) -> Pixels:
        if self.pictures is None:
            raise ValueError("These features were extracted without the frames.")
        return self.pictures()


def resized(volume: Volume, side: int) -> Pixels:
    """Each frame's field as a square, as the adequacy paper has it."""
    top, left, bottom, right = volume.crop
    fields = volume.pixels[:, top:bottom, left:right]
    return np.stack([cv2.resize(one, (side, side), interpolation=cv2.INTER_AREA) for one in fields])


def describe(volume: Volume, exam: Examination) -> Features:
    survey = exam.survey
    radii = survey.head_radii / survey.head_radii.max(initial=1)
    offset = np.zeros(len(radii))
    off_centre = np.sqrt(1 - radii**2)
    if exam.slices is not None:
        head = exam.slices.joint.head
        offset = np.clip(
            (survey.frames * volume.steps[0] - head.centre[0]) / head.radius, -1.5, 1.5
        )
        off_centre = np.abs(offset)
    position = (survey.frames + 0.5) / len(volume.pixels) - 0.5
    summary = (
        radii,
        4 * off_centre - 2,
        offset,
        position,
        np.full(len(radii), volume.kind is Kind.VOLUME),
    )
    sequence = np.column_stack([np.tanh(survey.signs / CLEAR * 2), *summary, survey.embeddings])
    margins = check_margins(volume, exam)
    return Features(
        len(volume.pixels),
        survey.frames,
        sequence.astype(np.float32),
        np.array([margins[check] for check in Check], np.float32),
    )
