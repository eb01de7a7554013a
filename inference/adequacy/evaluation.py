"""Judging an adequacy model against labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.adequacy.labels import Example
from inference.adequacy.verdict import judge, judge_sequence
from inference.models import Model
from inference.statistics.classification import Discrimination, discrimination


@dataclass(frozen=True)
class Prediction:
    example: Example
    probability: float
    first: int
    last: int
    sequences: list[tuple[bool, float]]
    """The label and the probability of each of the paper's sequences."""

    @property
    def frame_errors(self) -> tuple[int, int] | None:
        """Of first and last frame, whatever the model's verdict. A still has none."""
        span = self.example.span
        if span is None or self.example.features.frame_count == 1:
            return None
        return abs(self.first - span[0]), abs(self.last - span[1])


@dataclass(frozen=True, kw_only=True)
class Evaluation(Discrimination):
    """Per scan. Frame errors are mean absolute ones, over the scans labelled adequate."""

    frame_error: float | None
    first_frame_error: float | None
    last_frame_error: float | None
    sequences: Discrimination

    @property
    def balanced_accuracy(self) -> float | None:
        if self.sensitivity is None or self.specificity is None:
            return None
        return (self.sensitivity + self.specificity) / 2


def predict(model: Model, example: Example) -> Prediction:
    verdict = judge(model, example.features)
    sequences = [
        (label, judge_sequence(model, example.features, verdict, frames))
        for frames, label in example.sequences()
    ]
    return Prediction(example, verdict.probability, verdict.first, verdict.last, sequences)


def evaluate(predictions: Sequence[Prediction]) -> Evaluation:
    scans = [(p.example.adequate, p.probability, p.example.patient) for p in predictions]
    sequences = [(*one, p.example.patient) for p in predictions for one in p.sequences]
    errors = [p.frame_errors for p in predictions if p.frame_errors]
    first, last = np.mean(errors, axis=0).tolist() if errors else (None, None)
    return Evaluation(
        **vars(_discrimination(scans)),
        frame_error=float(np.mean(errors)) if errors else None,
        first_frame_error=first,
        last_frame_error=last,
        sequences=_discrimination(sequences),
    )


def _discrimination(cases: list[tuple[bool, float, int]]) -> Discrimination:
    truth, probabilities, patients = np.reshape(cases, (-1, 3)).T
    return discrimination(truth.astype(bool), probabilities, patients.astype(np.intp))
