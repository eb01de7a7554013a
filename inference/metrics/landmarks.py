"""Measurements from landmarks that a person placed on one frame."""

import math
from dataclasses import dataclass

import numpy as np

from inference.arrays import Floats
from inference.metrics import measures
from inference.metrics.fitting import Plane, Sphere
from inference.volumes import Kind, Volume

type Point = tuple[float, float]
"""``(column, row)`` in pixels, with 0 at the centre of the first."""

MIN_SEPARATION_PX = 2
MIN_ALPHA_DEG = 10
"""Below this the roof does not show which side of the ilium is medial."""
MAX_RIM_DISTANCE = {"ilium's line": 1.5, "lower limb": 5.0, "head centre": 5.0, "labrum": 4.0}
"""In head radii."""
MAX_LABRUM_DEPTH = 0.25
"""How far medial to both the bony rim and the ilium the labrum may lie, in head radii."""


class LandmarkError(ValueError):
    """The landmarks do not describe a hip."""


@dataclass(frozen=True, kw_only=True)
class Landmarks:
    frame: int
    """From 1."""
    head_centre: Point
    head_edge: Point
    ilium_cranial: Point
    ilium_caudal: Point
    rim: Point
    lower_limb: Point
    labrum: Point | None = None


@dataclass(frozen=True)
class Measured:
    fhc3d_pct: float | None
    coverage_pct: float
    alpha_deg: float
    beta_deg: float | None
    head_diameter_mm: float | None


@dataclass(frozen=True)
class Marked:
    """Landmarks in the hip's own ``(y, x)``: medial, then caudal, in units of ``Volume.steps``."""

    axes: Floats
    """Takes ``(row, column)`` directions there."""
    head: Sphere
    ilium: Plane
    """Its point is the one nearest the bony rim."""
    roof: Plane
    """Its point is the bony rim."""
    lower_limb: Floats
    labrum: Floats | None


def measure_landmarks(volume: Volume, marks: Landmarks) -> Measured:
    """FHC3D takes the frame to pass through the head's centre, square to the iliac plane."""
    hip = interpret(volume, marks)
    head, ilium, beta = hip.head, hip.ilium, None
    if hip.labrum is not None:
        beta = round(measures.beta_deg(ilium, hip.roof.point, hip.labrum), 1)
    return Measured(
        fhc3d_pct=round(measures.fhc3d_pct(head, ilium), 1) if volume.kind is Kind.VOLUME else None,
        coverage_pct=round(measures.coverage_pct(head, ilium), 1),
        alpha_deg=round(measures.alpha_deg(ilium, hip.roof), 1),
        beta_deg=beta,
        head_diameter_mm=round(2 * head.radius, 1) if volume.calibrated else None,
    )


def interpret(volume: Volume, marks: Landmarks) -> Marked:
    """Return `marks` in the hip's own axes, or raise `LandmarkError` if they describe no hip.

    The ilium's points give only a line. The roof runs medially and caudally from the bony rim,
    which gives both axes their sign in any orientation of the image, wherever the head lies.
    """
    if not 1 <= marks.frame <= len(volume.pixels):
        raise LandmarkError(f"Give a frame from 1 to {len(volume.pixels)}.")

    def to_position(point: Point) -> Floats:
        if not np.isfinite(point).all():
            raise LandmarkError(f"A landmark's column and row must be finite, not {point}.")
        return np.multiply(point[::-1], volume.steps[1:])

    def get_offset(start: Point, end: Point, structure: str) -> Floats:
        offset = to_position(end) - to_position(start)
        if math.dist(start, end) < MIN_SEPARATION_PX:
            raise LandmarkError(f"The two points of the {structure} are too close together.")
        return offset

    radius = math.hypot(*get_offset(marks.head_centre, marks.head_edge, "femoral head"))
    baseline = get_offset(marks.ilium_cranial, marks.ilium_caudal, "ilium")
    roof_offset = get_offset(marks.rim, marks.lower_limb, "roof")
    down = roof_offset / np.linalg.norm(roof_offset)
    caudal = baseline / np.linalg.norm(baseline)
    medial = caudal[::-1] * [1, -1]
    medial *= math.copysign(1, medial @ down)
    # A roof at a right angle to the ilium has no caudal component, so the head decides.
    to_head = to_position(marks.head_centre) - to_position(marks.rim)
    caudal *= math.copysign(1, caudal @ (down if abs(caudal @ down) > 1e-9 else to_head))
    axes = np.array([medial, caudal])
    rim = axes @ to_position(marks.rim)
    labrum = None
    if marks.labrum is not None:
        labrum = rim + axes @ get_offset(marks.rim, marks.labrum, "labrum's line")
    hip = Marked(
        axes=axes,
        head=Sphere(axes @ to_position(marks.head_centre), radius),
        ilium=Plane(np.array([medial @ to_position(marks.ilium_caudal), rim[1]]), np.eye(2)[0]),
        roof=Plane(rim, (axes @ down)[::-1] * [1, -1]),
        lower_limb=axes @ to_position(marks.lower_limb),
        labrum=labrum,
    )
    _validate_anatomy(hip)
    return hip


def _validate_anatomy(hip: Marked) -> None:
    """Raise `LandmarkError` for a layout that no hip has, however dysplastic or dislocated."""
    radius = hip.head.radius
    rim = hip.roof.point
    alpha_deg = measures.alpha_deg(hip.ilium, hip.roof)
    if alpha_deg < MIN_ALPHA_DEG:
        raise LandmarkError(
            f"The roof is almost parallel to the ilium (alpha under {MIN_ALPHA_DEG}°). "
            "Check the bony rim and the lower limb."
        )
    if hip.ilium.distance(hip.lower_limb) <= abs(hip.ilium.distance(rim)):
        raise LandmarkError(
            "The lower limb must be farther from the ilium's line than the bony rim is. "
            "Check whether the two are swapped."
        )
    for name, point in (
        ("ilium's line", hip.ilium.point),
        ("lower limb", hip.lower_limb),
        ("head centre", hip.head.centre),
        ("labrum", hip.labrum),
    ):
        distance = 0 if point is None else math.dist(point, rim) / radius
        if distance > MAX_RIM_DISTANCE[name]:
            raise LandmarkError(
                f"The {name} is {distance:.1f} head radii from the bony rim; the limit is "
                f"{MAX_RIM_DISTANCE[name]:g}. Check both, and the head edge."
            )
    # A dislocated head can lie cranial to the rim, but only beside the ilium and a shallow roof.
    is_dislocated = hip.ilium.distance(hip.head.centre) < -radius / 2 and alpha_deg < 60
    if hip.roof.distance(hip.head.centre) > 0 and not is_dislocated:
        raise LandmarkError(
            "The head centre is on the bone's side of the roof, or the roof slopes away from the "
            "head (alpha over 90°). Check the head centre, the bony rim and the lower limb."
        )
    if hip.labrum is not None:
        labrum_depth = min(float(hip.ilium.distance(hip.labrum)), hip.labrum[0] - rim[0])
        if labrum_depth > MAX_LABRUM_DEPTH * radius:
            raise LandmarkError(
                "The labrum is medial to the bony rim and the ilium's line. "
                "Check it and the lower limb, or leave the labrum out if it is not visible."
            )
