"""Running an adequacy network."""

from dataclasses import dataclass

import numpy as np

from inference.adequacy.checks import CLEAR
from inference.adequacy.criteria import UNLIKE_ADEQUATE_SCANS, Check, Criterion
from inference.adequacy.features import Features
from inference.adequacy.labels import as_window
from inference.anatomy.vocabulary import standardise
from inference.arrays import Floats, Indices
from inference.models import Model
from inference.settings import WINDOW, Architecture

WINDOW_STEP = WINDOW // 4
"""Ours: windows overlap, because a diagnostic span usually straddles two adjacent ones."""
SLICES_IN_A_ROW = 0.1
"""Ours: slice by slice, a scan is adequate if this share of its frames in a row is."""


@dataclass(frozen=True)
class Verdict:
    probability: float
    first: int
    last: int
    """The diagnostic frames if the scan is adequate: from 0, both included."""
    curve: Floats
    """Each frame's probability of being diagnostic."""
    failed: tuple[Check, ...]

    @property
    def adequate(self) -> bool:
        return self.probability >= 0.5

    @property
    def criteria(self) -> list[Criterion]:
        named = list(dict.fromkeys(check.criterion for check in self.failed))
        return [] if self.adequate else named or [Criterion.OTHER]

    @property
    def advice(self) -> list[str]:
        given = [check.advice for check in self.failed]
        return [] if self.adequate else given or [UNLIKE_ADEQUATE_SCANS]


def judge(model: Model, features: Features) -> Verdict:
    logits, verdict_logit = _LOGITS[Architecture(model.card.architecture)](model, features)
    probability = float(_sigmoid(np.asarray(verdict_logit)))
    first, last = strongest_run(logits)
    margins = sorted(zip(features.margins.tolist(), Check, strict=True), key=lambda pair: pair[0])
    failed = tuple(check for margin, check in margins if margin < 0)
    if Check.NO_HIP in failed:
        failed = (Check.NO_HIP,)
    return Verdict(probability, first, last, probability * _sigmoid(logits), failed)


def judge_sequence(model: Model, features: Features, verdict: Verdict, frames: Indices) -> float:
    """The probability that ``frames`` are an adequate sequence."""
    if model.card.architecture == Architecture.CNN_LSTM:
        return float(_sigmoid(np.asarray(_window_logit(model, features, frames))))
    return float(verdict.curve[frames].mean())


def _by_features(model: Model, features: Features) -> tuple[Floats, float]:
    inputs = {
        "sequence": features.sequence[None],
        "present": np.ones((1, len(features.frames), 1), np.float32),
        "margins": features.margins[None],
    }
    frames, verdict = model.session.run(None, inputs)
    everywhere = np.interp(np.arange(features.frame_count), features.frames, frames[0, :, 0])
    return everywhere, float(verdict[0, 0])


def _by_windows(model: Model, features: Features) -> tuple[Floats, float]:
    """A scan is adequate if any window is. The best window is its range."""
    frames = np.arange(features.frame_count)
    spare = max(0, len(frames) - WINDOW)
    starts = np.linspace(0, spare, -(-spare // WINDOW_STEP) + 1).round().astype(int)
    windows = [frames[start : start + WINDOW] for start in starts]
    logits = [_window_logit(model, features, window) for window in windows]
    return np.where(np.isin(frames, windows[np.argmax(logits)]), CLEAR, -CLEAR), max(logits)


def _window_logit(model: Model, features: Features, frames: Indices) -> float:
    window = standardise(features.pixels[as_window(frames)])
    return float(model.session.run(None, {"pictures": window[None]})[0][0, 0])


def _by_slices(model: Model, features: Features) -> tuple[Floats, float]:
    chunks = np.array_split(features.pixels, -(-features.frame_count // 8))
    logits = np.concatenate(
        [model.session.run(None, {"pictures": standardise(chunk)})[0][:, 0] for chunk in chunks]
    )
    run = max(1, round(SLICES_IN_A_ROW * len(logits)))
    return logits, float(np.convolve(logits, np.full(run, 1 / run), "valid").max())


_LOGITS = {
    Architecture.DEFAULT: _by_features,
    Architecture.CNN_LSTM: _by_windows,
    Architecture.SLICE_CNN: _by_slices,
}
"""Each gives a logit for every frame being diagnostic, and one for the scan being adequate."""


def strongest_run(logits: Floats) -> tuple[int, int]:
    """The first and last index of the non-empty run with the greatest sum."""
    totals = np.concatenate([[0], np.cumsum(logits)])
    last = int((totals[1:] - np.minimum.accumulate(totals[:-1])).argmax())
    return int(totals[: last + 1].argmin()), last


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
