"""Whether a candidate should replace the active model, both judged on validation patients."""

from dataclasses import dataclass

from scipy.stats import binomtest

from inference.adequacy.evaluation import Evaluation
from inference.anatomy.evaluation import Accuracy

VERDICT_MARGIN = 0.02
RANGE_MARGIN_FRAMES = 0.5
CHANCE_LEVEL = 0.05
MEASUREMENT_MARGIN = 0.5
"""In degrees of alpha, or in points of coverage."""
MIN_MEASUREMENTS = 3


@dataclass(frozen=True)
class Gate:
    passed: bool
    reason: str


def adequacy_gate(candidate: Evaluation, active: Evaluation) -> Gate:
    new, old = candidate.balanced_accuracy, active.balanced_accuracy
    if new is None or old is None:
        return Gate(False, "The validation patients need both adequate and inadequate scans.")
    # Balancing weighs the rarer class up, which leaves fewer scans' worth of evidence.
    scans = round(4 / (1 / candidate.adequate + 1 / candidate.inadequate))
    if binomtest(round(new * scans), scans, alternative="greater").pvalue >= CHANCE_LEVEL:
        return Gate(False, "Its verdicts on the validation patients are not clearly above chance.")
    closer = (active.frame_error or 0) - (candidate.frame_error or 0)
    return _better_and_no_worse(
        {
            "verdicts are": (new - old) / VERDICT_MARGIN,
            "frame range is": closer / RANGE_MARGIN_FRAMES,
        }
    )


def anatomy_gate(candidate: Accuracy, active: Accuracy) -> Gate:
    if candidate.scans < MIN_MEASUREMENTS:
        return Gate(False, f"The validation patients need {MIN_MEASUREMENTS} measured scans.")
    return _better_and_no_worse(
        {
            subject: (active.penalised[name] - candidate.penalised[name]) / MEASUREMENT_MARGIN
            for name, subject in (("coverage_pct", "coverage is"), ("alpha_deg", "alpha is"))
        }
    )


def _better_and_no_worse(gains: dict[str, float]) -> Gate:
    """Each gain is in units of its margin."""
    than = "than the active model's on the validation patients"
    for subject, gain in gains.items():
        if round(gain, 6) < 0:
            return Gate(False, f"Its {subject} worse {than}.")
    if round(max(gains.values()), 6) < 1:
        return Gate(
            False, "It is not clearly better than the active model on the validation patients."
        )
    return Gate(True, "It beat the active model on the validation patients.")
