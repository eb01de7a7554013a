"""From a reader's landmarks on one frame to pictures and targets for the anatomy network."""

import math
from dataclasses import dataclass, replace

import numpy as np

from inference.anatomy.learned import close_up
from inference.anatomy.vocabulary import MAP_SIZE, Sign, Structure
from inference.anatomy.windows import TURNS, Window, field_window
from inference.arrays import Floats, Pixels
from inference.metrics.fitting import Plane, Sphere
from inference.metrics.joint import Joint
from inference.metrics.landmarks import Landmarks, Marked, interpret
from inference.simulation.canvas import bell, step
from inference.simulation.scenes import DIAGNOSTIC_REACH
from inference.volumes import Kind, Volume

UNKNOWN = -1.0
"""A target that the landmarks do not give, and that therefore teaches nothing."""
SAME_PLANE = 0.12
"""Within this many head radii of the marked frame, the bone is taken to lie where it was marked."""

_CELLS = np.indices((MAP_SIZE, MAP_SIZE), float).reshape(2, -1).T


@dataclass(frozen=True)
class Lesson:
    picture: Pixels
    maps: Floats
    signs: Floats


def lessons(volume: Volume, marks: Landmarks, count: int, rng: np.random.Generator) -> list[Lesson]:
    """Views like those that scoring takes. In a volume the head's sphere labels other frames."""
    hip = interpret(volume, marks)
    turn = max(TURNS, key=lambda turn: float(np.trace(turn @ hip.axes.T)))
    to_hip = turn @ hip.axes.T
    head = Sphere(to_hip @ hip.head.centre, hip.head.radius)
    ilium = Plane(to_hip @ hip.ilium.point, to_hip @ hip.ilium.normal)
    views = [(close_up(turn, Joint(head, ilium)), 0.8)] * 2 + [(field_window(volume, turn), 1.6)]
    frames_per_radius = head.radius / volume.steps[0]

    def lesson() -> Lesson:
        window, reach = views[rng.integers(len(views))]
        window, frame = _jostled(window, rng), marks.frame - 1
        if volume.kind is Kind.VOLUME:
            away = rng.uniform(-1, 1) * (SAME_PLANE if rng.random() < 0.6 else reach)
            frame = int(np.clip(frame + round(away * frames_per_radius), 0, len(volume.pixels) - 1))
        off_centre = abs(frame + 1 - marks.frame) / frames_per_radius
        cells = window.to_standard(_CELLS) @ to_hip
        maps = _maps(hip, cells, 0.8 * window.size / MAP_SIZE, off_centre)
        return Lesson(window.cut(volume, frame), maps, _signs(hip, off_centre))

    return [lesson() for _ in range(count)]


def _jostled(window: Window, rng: np.random.Generator) -> Window:
    return replace(
        window,
        centre=window.centre + window.size * rng.uniform(-0.08, 0.08, 2),
        size=window.size * rng.uniform(0.85, 1.18),
        tilt=window.tilt + math.radians(rng.normal(0, 6)),
    )


def _maps(hip: Marked, cells: Floats, ridge: float, off_centre: float) -> Floats:
    """The same shapes as the simulator's, so that the two kinds of lesson agree."""
    r, rim = hip.head.radius, hip.roof.point
    maps = np.full((len(cells), len(Structure)), UNKNOWN, np.float16)
    from_centre = np.hypot(hip.head.distance(cells) + r, off_centre * r)
    maps[:, Structure.HEAD] = step(r - from_centre, ridge)
    if off_centre > 1.15:
        maps[:] = 0
    elif off_centre <= SAME_PLANE:
        length = float(np.linalg.norm(hip.lower_limb - rim))
        down = (hip.lower_limb - rim) / length
        to_corner = -float(hip.ilium.distance(rim)) / max(down[0], 0.2)
        run, fall = cells[:, 1] - (rim + to_corner * down)[1], (cells - rim) @ down
        baseline = step(-run - min(abs(to_corner), 0.25 * r), ridge) * step(run + 1.8 * r, ridge)
        wall = step(fall - max(0, to_corner), ridge) * step(length - fall, ridge)
        maps[:, Structure.ILIUM] = bell(hip.ilium.distance(cells), ridge) * baseline
        maps[:, Structure.ROOF] = bell(hip.roof.distance(cells), ridge) * wall
        if hip.labrum is not None:  # Unmarked, it may still be there.
            apart = np.linalg.norm(cells - hip.labrum, axis=1)
            maps[:, Structure.LABRUM] = bell(apart, max(0.11 * r, ridge))
    return maps.reshape(MAP_SIZE, MAP_SIZE, -1)


def _signs(hip: Marked, off_centre: float) -> Floats:
    signs = np.full(len(Sign), UNKNOWN, np.float32)
    signs[Sign.JOINT] = step(np.array(0.9 - off_centre), 0.1)
    signs[Sign.MIDDLE] = step(np.array(DIAGNOSTIC_REACH - off_centre), 0.15)
    if off_centre <= SAME_PLANE:
        signs[[Sign.ILIUM, Sign.ROOF, Sign.LABRUM]] = 1, 1, UNKNOWN if hip.labrum is None else 1
    return signs
