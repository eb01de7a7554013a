"""From a reader's answer to training targets."""

from dataclasses import dataclass

import numpy as np

from inference.adequacy.features import Features
from inference.arrays import Floats, Indices
from inference.settings import WINDOW


@dataclass(frozen=True)
class Example:
    features: Features
    span: tuple[int, int] | None
    """The diagnostic frames, from 0 with both ends included; ``None`` if the scan is inadequate."""
    patient: int = 0

    @property
    def adequate(self) -> bool:
        return self.span is not None

    def frame_targets(self) -> Floats:
        """1 from first to last frame and 0 outside, as in the paper.

        Only some frames are surveyed, so the edges are ramps: logits interpolated between two
        surveyed frames then cross 0 at the labelled edge.
        """
        frames = self.features.frames
        if self.span is None:
            return np.zeros(len(frames))
        stride = self.features.frame_count / len(frames)
        inside = np.minimum(frames - self.span[0], self.span[1] - frames) + 0.5
        return np.asarray(0.5 + 0.5 * np.tanh(inside / stride * (1.5 if stride > 1 else 6)))

    def sequences(self) -> list[tuple[Indices, bool]]:
        """The paper's sequences, each with whether it is adequate.

        First to last frame is one adequate sequence. What lies before it, what lies after it, and
        the whole of an inadequate scan are inadequate, in pieces of at most a window.
        """
        frames = np.arange(self.features.frame_count)
        first, last = self.span or (0, -1)
        pieces = [
            (piece, False)
            for stretch in (frames[:first], frames[last + 1 :])
            if len(stretch)
            for piece in np.array_split(stretch, -(-len(stretch) // WINDOW))
        ]
        return [(frames[first : last + 1], True), *pieces] if self.adequate else pieces


def as_window(frames: Indices) -> Indices:
    """Exactly a window's length, by repeating or skipping frames evenly."""
    return frames[np.linspace(0, len(frames) - 1, WINDOW).round().astype(np.intp)]
