"""One pass of the learned method over a scan, shared by adequacy and measurement."""

from dataclasses import dataclass

import numpy as np

from inference.anatomy.learned import Anatomist, CloseLook, Sight, guess_from_survey
from inference.anatomy.vocabulary import Sign
from inference.arrays import Floats
from inference.metrics.joint import Joint, fit_joint
from inference.volumes import Kind, Volume

PLAUSIBLE_RADIUS_MM = (4.0, 16.0)
_WORTH_A_CLOSER_LOOK = -3.0


@dataclass(frozen=True)
class Examination:
    survey: Sight
    slices: CloseLook | None = None
    """The 3D fit, for a volume in which a hip was found."""
    frame: CloseLook | None = None
    """The 2D fit on the best frame, if that shows a coronal hip."""

    @property
    def turn(self) -> Floats:
        return self.survey.windows[0].turn

    @property
    def decentred(self) -> bool | None:
        look = self.slices or self.frame
        return look.joint.decentred if look else None


def examine(anatomist: Anatomist, volume: Volume) -> Examination:
    survey = anatomist.survey(volume)
    if survey.signs[:, Sign.JOINT].max() < _WORTH_A_CLOSER_LOOK:
        return Examination(survey)
    turn = survey.windows[0].turn
    slices = _examine_slices(anatomist, volume, survey) if volume.kind is Kind.VOLUME else None
    if slices is not None:
        look = anatomist.examine_frame(
            volume, middle_frame(volume, slices.joint), turn, slices.joint
        )
    else:
        look = _examine_best_frame(anatomist, volume, survey)
    return Examination(survey, slices, look if look and _shows_a_hip(look) else None)


def middle_frame(volume: Volume, joint: Joint) -> int:
    """The frame nearest the head's centre, which is Graf's standard plane."""
    return int(np.clip(round(joint.head.centre[0] / volume.steps[0]), 0, len(volume.pixels) - 1))


def _examine_slices(anatomist: Anatomist, volume: Volume, survey: Sight) -> CloseLook | None:
    low, high = PLAUSIBLE_RADIUS_MM
    guess = guess_from_survey(survey, volume.steps[0])
    if guess is None or not low <= guess.head.radius <= high:
        return None
    look = anatomist.examine_slices(volume, survey.windows[0].turn, guess)
    return look if look and low <= look.joint.head.radius <= high and _shows_a_hip(look) else None


def _examine_best_frame(anatomist: Anatomist, volume: Volume, survey: Sight) -> CloseLook | None:
    """Look twice, because a whole screen can show the joint too small to frame it well at once."""
    best, turn = int(survey.quality.argmax()), survey.windows[0].turn
    guess, looks = fit_joint(survey.findings(best)), []
    for _ in range(2):
        if guess and (
            look := anatomist.examine_frame(volume, int(survey.frames[best]), turn, guess)
        ):
            looks.append(look)
            guess = look.joint
    return max(looks, key=lambda look: float(look.sight.quality.mean()), default=None)


def _shows_a_hip(look: CloseLook) -> bool:
    return bool(np.median(look.sight.signs[:, Sign.JOINT]) > 0)
