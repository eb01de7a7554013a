"""How clearly a scan passes each check: a margin in logits, negative when it fails."""

import math

import numpy as np

from inference.adequacy.criteria import Check
from inference.anatomy.examination import Examination
from inference.anatomy.learned import CloseLook
from inference.anatomy.vocabulary import Sign
from inference.anatomy.windows import field_bounds
from inference.arrays import Floats
from inference.metrics.fitting import fit_sphere
from inference.metrics.joint import MIDDLE_SLAB
from inference.volumes import Kind, Volume

CLEAR = 6.0
BENEFIT_OF_DOUBT = 2.0
LUCK_OF_MANY = 1.25
"""The better of many slices hint at a small feature even where there is none."""
LEVEL_WITHIN_DEG = 10.0
# In head radii:
SWEEP_MAY_CUT = 0.1
EDGE_MAY_CUT = 0.4
JOINT_MAY_WANDER = 0.07

_SIGNS = {
    Check.NO_HIP: Sign.JOINT,
    Check.ILIUM_BENT: Sign.ILIUM,
    Check.ROOF: Sign.ROOF,
    Check.LABRUM: Sign.LABRUM,
    Check.ISCHIUM: Sign.ISCHIUM,
    Check.OFF_MIDDLE: Sign.MIDDLE,
}
# A displaced head leaves the standard plane and shadows the socket: a finding, not a bad scan.
_EXCUSED_IF_DECENTRED = (Check.ILIUM_BENT, Check.ROOF, Check.LABRUM, Check.ISCHIUM)


def check_margins(volume: Volume, exam: Examination) -> dict[Check, float]:
    """A margin for every check. One that does not apply to this scan passes clearly."""
    margins = dict.fromkeys(Check, CLEAR)
    look = exam.slices or exam.frame
    if look is None:
        return margins | {Check.NO_HIP: min(-2.0, float(exam.survey.signs[:, Sign.JOINT].max()))}
    joint, signs = look.joint, look.sight.signs
    head = joint.head
    if exam.slices is not None:
        middle = _middle(look, volume)
        signs = signs[middle]
        z_end = (len(volume.pixels) - 0.5) * volume.steps[0]
        room = min(head.centre[0] + volume.steps[0] / 2, z_end - head.centre[0]) / head.radius - 1
        margins[Check.HEAD_BEYOND_SWEEP] = 25 * (room + SWEEP_MAY_CUT)
        margins[Check.MOTION] = 100 * (JOINT_MAY_WANDER - _wander(look, middle))
    # The features need not all show on one slice, so a volume is judged by its better ones.
    shown = np.percentile(signs, 50 if exam.slices is None else 70, axis=0)
    margins |= {check: float(shown[sign]) for check, sign in _SIGNS.items()}
    if exam.slices is not None:
        for check in (Check.ROOF, Check.LABRUM):
            margins[check] -= LUCK_OF_MANY
    margins[Check.DROPOUT] = -float(np.median(signs[:, Sign.DROPOUT]))

    low, high = field_bounds(volume, exam.turn)
    room = min(*(head.centre[-2:] - low), high[1] - head.centre[-1]) / head.radius - 1
    margins[Check.HEAD_BEYOND_EDGE] = 15 * (room + EDGE_MAY_CUT)
    if joint.ilium is None:
        margins[Check.ILIUM_BENT] = min(margins[Check.ILIUM_BENT], -2.0)
    else:
        lean = np.abs(np.delete(joint.ilium.normal, -2)).max() / joint.ilium.normal[-2]
        margins[Check.ILIUM_TILTED] = 1.2 * (LEVEL_WITHIN_DEG - math.degrees(math.atan(lean)))
        if joint.roof is None:
            margins[Check.ROOF] = min(margins[Check.ROOF], -2.0)

    if volume.kind is not Kind.VOLUME:
        margins[Check.ISCHIUM] = CLEAR  # Graf's standard plane does not ask for it.
        margins[Check.OFF_MIDDLE] += BENEFIT_OF_DOUBT  # One plane hardly shows where it cuts.
    elif exam.slices is None:
        margins[Check.HEAD_BEYOND_SWEEP] = -2.0
    if exam.decentred:
        margins |= dict.fromkeys(_EXCUSED_IF_DECENTRED, CLEAR)
    return {check: float(np.clip(margin, -CLEAR, CLEAR)) for check, margin in margins.items()}


def _middle(look: CloseLook, volume: Volume) -> list[int]:
    head = look.joint.head
    apart = np.abs(look.sight.frames * volume.steps[0] - head.centre[0])
    return np.flatnonzero(apart <= max(MIDDLE_SLAB * head.radius, apart.min())).tolist()


def _wander(look: CloseLook, slices: list[int]) -> float:
    """How far the joint strays from slice to slice, in head radii.

    Motion moves head and bone alike, whereas speckle unsettles the head's faint outline alone.
    """
    joint, parts = look.joint, [look.parts[index] for index in slices]
    strays = math.inf
    if joint.ilium is not None and joint.roof is not None:
        offsets = [
            np.array(
                [
                    np.median(joint.ilium.distance(part.ilium.points)),
                    np.median(joint.roof.distance(part.roof.points)),
                ]
            )
            for part in parts
            if len(part.ilium.points) and len(part.roof.points)
        ]
        strays = _scatter(offsets)
    if strays > 0.5 * JOINT_MAY_WANDER * joint.head.radius:
        circles = (fit_sphere(part.head[:, 1:]) for part in parts)
        strays = min(strays, _scatter([circle.centre for circle in circles if circle is not None]))
    return strays / joint.head.radius


def _scatter(points: list[Floats]) -> float:
    return float(np.linalg.norm(np.std(points, axis=0))) if len(points) >= 3 else 0.0
