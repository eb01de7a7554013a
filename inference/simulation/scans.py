"""Whole simulated scans and their truth."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from inference.anatomy.vocabulary import Sign
from inference.arrays import Floats
from inference.metrics.landmarks import Landmarks, Point
from inference.metrics.measures import DECENTRED_BELOW_PCT
from inference.simulation.hip import Condition, Hip, draw_condition, draw_hip
from inference.simulation.probe import Pose, lay_grid
from inference.simulation.scanner import Scanner, draw_scanner, draw_unusual_scanner
from inference.simulation.scenes import DIAGNOSTIC_REACH, Fault, paint
from inference.volumes import Volume

type Shape = tuple[int, int, int]
PAPER_SHAPE: Shape = (200, 256, 256)
EXTENT_MM = (34.0, 38.0, 38.0)
_PAINTED_SIDE = 128
_CHUNK = 4

_EXCUSED_BY_DISPLACEMENT = (Fault.CURVED_ILIUM, Fault.NO_ROOF, Fault.NO_LABRUM, Fault.NO_ISCHIUM)


@dataclass(frozen=True)
class Truth:
    """Frames count from 1. The measurements are null when the scan shows no coronal hip."""

    adequate: bool
    fault: Fault | None
    first_frame: int | None = None
    last_frame: int | None = None
    best_frame: int | None = None
    fhc3d_pct: float | None = None
    alpha3d_deg: float | None = None
    coverage_pct: float | None = None
    alpha_deg: float | None = None
    beta_deg: float | None = None
    head_diameter_mm: float | None = None
    decentred: bool | None = None


@dataclass(frozen=True)
class Case:
    hip: Hip
    pose: Pose
    fault: Fault | None
    seed: int
    """Fixes the scanner and its speckle."""


def draw_clear_hip(rng: np.random.Generator, condition: Condition) -> Hip:
    """A hip whose own femur does not shadow the features that an adequate scan must show."""
    axis = np.linspace(-24, 24, 96)
    while True:
        hip = draw_hip(rng, condition)
        grid = lay_grid(hip, Pose((0, 24, 0)), np.zeros(1), axis + 24, axis)
        shown = paint(hip, grid, None).signs[0, [Sign.ILIUM, Sign.ROOF, Sign.LABRUM, Sign.ISCHIUM]]
        if condition is Condition.DECENTRED or shown.min() == 1:
            return hip


def draw_case(rng: np.random.Generator, *, fault_share: float = 0.4) -> Case:
    hip = draw_clear_hip(rng, draw_condition(rng))
    displaced = _coverage(hip) < DECENTRED_BELOW_PCT / 100
    faults = [f for f in Fault if not (displaced and f in _EXCUSED_BY_DISPLACEMENT)]
    fault = faults[rng.integers(len(faults))] if rng.random() < fault_share else None
    return hold_probe(hip, fault, rng)


def hold_probe(hip: Hip, fault: Fault | None, rng: np.random.Generator) -> Case:
    """A new acquisition of ``hip``: another pose, scanner and speckle."""
    r, (span, depth, width) = hip.radius, EXTENT_MM
    z = rng.uniform(r + 2.5, span - r - 2.5)
    if fault is Fault.HEAD_CUT_OFF:
        z = span / 2 + rng.choice([-1, 1]) * (span / 2 - r * rng.uniform(-0.1, 0.7))
    deepest = depth - 2 * r - max(0, -hip.socket_v) - 1
    y = rng.uniform(r + 4, max(r + 4.1, deepest))
    nearest, farthest = hip.socket_u + hip.rim_setback + 8, width - r - 1
    x = rng.uniform(min(max(nearest, 17), farthest - 0.1), farthest)
    tilt, roll, yaw = np.clip(rng.normal(0, 3.5, 3), -7.5, 7.5).tolist()
    if fault is Fault.TILTED:
        excess = rng.choice([-1, 1]) * rng.uniform(12.5, 22)
        tilt, roll = (excess, roll) if rng.random() < 0.5 else (tilt, excess)
    return Case(hip, Pose((z, y, x), tilt, roll, yaw), fault, int(rng.integers(2**63)))


def simulate(
    case: Case, shape: Shape = PAPER_SHAPE, *, unusual: bool = False, scanner: Scanner | None = None
) -> tuple[Volume, Truth]:
    """Scan ``case`` with ``scanner``, or a random one.

    An ``unusual`` one looks like none that the starter models trained on.
    """
    frames, rows, columns = shape
    spacing = [extent / count for extent, count in zip(EXTENT_MM, shape, strict=True)]
    rng = np.random.default_rng(case.seed)
    draw = draw_unusual_scanner if unusual else draw_scanner
    scanner = scanner or draw(rng, zoom=math.sqrt(rows * columns) / _PAINTED_SIDE)
    z = (np.arange(frames) + 0.5) * spacing[0]
    y, x = ((np.arange(_PAINTED_SIDE) + 0.5) * extent / _PAINTED_SIDE for extent in EXTENT_MM[1:])
    jolts = _jolts(case, z, rng) / spacing[1:]
    pixels = np.empty(shape, np.uint8)
    for start in range(0, frames, _CHUNK):
        grid = lay_grid(case.hip, case.pose, z[start : start + _CHUNK], y, x)
        for index, echo in enumerate(paint(case.hip, grid, case.fault, labelled=False).echo, start):
            frame = cv2.resize(echo, (columns, rows), interpolation=cv2.INTER_LINEAR)
            if jolts[index].any():
                shift = np.column_stack([np.eye(2), jolts[index, ::-1]])
                frame = cv2.warpAffine(frame, shift, (columns, rows), borderMode=cv2.BORDER_REFLECT)
            pixels[index] = scanner.image(frame, rng)
    return Volume(pixels, (spacing[0], spacing[1], spacing[2])), _truth(case, z)


def true_landmarks(case: Case, volume: Volume, frame: int) -> Landmarks:
    """Where a flawless reader would put the points on ``frame``, counted from 1."""
    hip, z = case.hip, (frame - 0.5) * volume.steps[0]

    def on_frame(v: float, u: float, slide: float = hip.version) -> Point:
        """The point moves along the rim until it meets the frame."""
        start, further = (case.pose.to_probe(hip, np.array([w, v, u + slide * w])) for w in (0, 1))
        _, y, x = start + (further - start) * (z - start[0]) / (further[0] - start[0])
        return float(x / volume.steps[2] - 0.5), float(y / volume.steps[1] - 0.5)

    _, v, u = hip.centre.tolist()
    down = math.sin(math.radians(hip.alpha_deg)), math.cos(math.radians(hip.alpha_deg))
    return Landmarks(
        frame=frame,
        head_centre=on_frame(v, u, 0),
        head_edge=on_frame(v - hip.radius, u, 0),
        ilium_cranial=on_frame(0, -1.5 * hip.radius),
        ilium_caudal=on_frame(0, hip.radius),
        rim=on_frame(hip.rim_setback * down[0], hip.rim_setback * down[1]),
        lower_limb=on_frame(hip.roof_length * down[0], hip.roof_length * down[1]),
        labrum=on_frame(*hip.labrum, 0),
    )


def _jolts(case: Case, z: Floats, rng: np.random.Generator) -> Floats:
    """How far, in mm, a moving infant has shifted each frame."""
    if case.fault is not Fault.MOTION:
        return np.zeros((len(z), 2))
    heading, period = rng.uniform(0, np.pi), rng.uniform(3, 9)
    sway = rng.uniform(1.5, 3.5) * np.sin(2 * np.pi * z / period + rng.uniform(0, 2 * np.pi))
    return np.outer(sway, [np.sin(heading), np.cos(heading)])


def _coverage(hip: Hip) -> float:
    return float(np.clip(0.5 + hip.centre[1] / (2 * hip.radius), 0, 1))


def _truth(case: Case, z: Floats) -> Truth:
    hip, turn = case.hip, case.pose.rotation
    if case.fault in (Fault.TRANSVERSE, Fault.NO_HIP):
        return Truth(adequate=False, fault=case.fault)
    off_centre = np.abs(z - case.pose.to_probe(hip, hip.centre)[0])
    diagnostic = np.flatnonzero(off_centre <= max(DIAGNOSTIC_REACH * hip.radius, off_centre.min()))
    # A frame cuts each plane in a line whose normal is the plane's, less its z part.
    (_, ilium_y, ilium_x), (_, roof_y, roof_x) = turn[:, 1], turn @ -hip.roof_normal
    alpha = math.radians(hip.alpha_deg)
    rim_v, rim_u = hip.rim_setback * math.sin(alpha), hip.rim_setback * math.cos(alpha)
    share, adequate = _coverage(hip), case.fault is None
    in_frame = 0.5 + hip.centre[1] / math.hypot(ilium_y, ilium_x) / (2 * hip.radius)
    return Truth(
        adequate=adequate,
        fault=case.fault,
        first_frame=int(diagnostic[0]) + 1 if adequate else None,
        last_frame=int(diagnostic[-1]) + 1 if adequate else None,
        best_frame=int(off_centre.argmin()) + 1,
        fhc3d_pct=100 * share**2 * (3 - 2 * share),
        alpha3d_deg=math.degrees(math.acos(-hip.roof_normal[1])),
        coverage_pct=100 * float(np.clip(in_frame, 0, 1)),
        alpha_deg=math.degrees(math.atan2(ilium_x, ilium_y) - math.atan2(roof_x, roof_y)),
        beta_deg=math.degrees(math.atan2(rim_v - hip.labrum[0], hip.labrum[1] - rim_u)),
        head_diameter_mm=2 * hip.radius,
        decentred=share < DECENTRED_BELOW_PCT / 100,
    )
