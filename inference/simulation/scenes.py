"""Whole scenes: a coronal hip, a transverse hip, and tissue with no hip in it."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from inference.anatomy.vocabulary import Sign, Structure
from inference.arrays import Floats
from inference.simulation import bones, soft_tissue
from inference.simulation.canvas import Canvas, bell, length, step
from inference.simulation.hip import Hip
from inference.simulation.probe import Grid

DIAGNOSTIC_REACH = 0.5
"""Frames within this many head radii of the head's centre count as diagnostic."""


class Fault(StrEnum):
    """The ways in which a simulated scan is made inadequate."""

    TILTED = "tilted"
    CURVED_ILIUM = "curved_ilium"
    NO_ROOF = "no_roof"
    NO_LABRUM = "no_labrum"
    NO_ISCHIUM = "no_ischium"
    HEAD_CUT_OFF = "head_cut_off"
    POOR_CONTACT = "poor_contact"
    MOTION = "motion"
    TRANSVERSE = "transverse"
    NO_HIP = "no_hip"


@dataclass(frozen=True)
class Scene:
    echo: Floats
    """``(frame, row, column)``, before speckle."""
    maps: Floats
    """``(frame, row, column, Structure)``: what the anatomy network should answer."""
    signs: Floats
    """``(frame, Sign)``."""


def paint(hip: Hip, grid: Grid, fault: Fault | None, *, labelled: bool = True) -> Scene:
    """Paint ``hip`` on ``grid``. Faults of pose and motion are the caller's to arrange."""
    canvas = Canvas(grid, hip.seed)
    maps = np.zeros((*grid.u.shape, len(Structure) if labelled else 0), np.float32)
    signs = np.zeros((len(grid.u), len(Sign)), np.float32)
    muscle = soft_tissue.paint_layers(canvas, hip, symmetric=fault is Fault.TRANSVERSE)
    look = bones.draw_bone_look(canvas, muscle)
    if fault in (Fault.TRANSVERSE, Fault.NO_HIP):
        (_transverse if fault is Fault.TRANSVERSE else _elsewhere)(canvas, look, hip, muscle)
        if labelled and fault is Fault.TRANSVERSE:
            from_centre = length(
                *(a - b for a, b in zip((grid.w, grid.v, grid.u), hip.centre, strict=True))
            )
            maps[..., Structure.HEAD] = step(hip.radius - from_centre, 1.5 * grid.pixel)
        return Scene(_insonate(canvas, muscle)[0], maps, signs)

    r = hip.radius
    from_centre = soft_tissue.paint_joint(canvas, hip, muscle, cartilage_roof=True)
    has_labrum, has_ischium = fault is not Fault.NO_LABRUM, fault is not Fault.NO_ISCHIUM
    if not has_labrum:
        v, u = hip.labrum
        lost = bell(length(grid.v - v, grid.u - u), r * canvas.draw(0.25, 0.45))
        canvas.fill(lost * canvas.draw(0.4, 1), muscle * canvas.draw(0.3, 0.9))
    from_labrum = soft_tissue.paint_labrum(canvas, hip, muscle, float(has_labrum))
    soft_tissue.paint_fossa(canvas, hip, muscle, 1.0 if has_ischium else 0.35)
    ischium = bones.paint_ischium(canvas, look, hip) if has_ischium else np.zeros_like(grid.u)
    pelvis, bend = _pelvis(canvas, hip, curved=fault is Fault.CURVED_ILIUM)
    limb = step(r * canvas.draw(0.6, 0.85) - np.abs(grid.w), 1) * (fault is not Fault.NO_ROOF)
    stub = step(pelvis.wall_length * canvas.draw(0, 0.4) - pelvis.down_wall, 1)
    wall = np.maximum(limb, stub)
    bones.paint_wedge(canvas, look, pelvis, wall=wall, limb=limb)
    bones.paint_femur(canvas, look, hip)
    echo, shade = _insonate(canvas, muscle)
    contact = np.ones_like(grid.u)
    if fault is Fault.POOR_CONTACT:
        middle = grid.u - grid.u[:, :1].mean(axis=2, keepdims=True)
        columns = (grid.u - middle)[:, :1] + grid.x - grid.x.mean()
        gap = step(r * canvas.draw(0.5, 1.1) - np.abs(columns - r * canvas.draw(-0.7, 1.2)), 1.5)
        contact = contact - gap
        echo *= 1 - gap * canvas.draw(0.8, 1)
    if not labelled:
        return Scene(echo, maps, signs)

    ridge = 1.5 * grid.pixel
    off_centre = np.abs(grid.w - hip.centre[0]) / r
    near = step(1 - off_centre, 0.15) * contact
    setback = hip.rim_setback
    baseline = step(-pelvis.run - min(setback, 2), ridge) * step(pelvis.run + 1.8 * r, ridge)
    down = pelvis.down_wall
    roof_line = step(down - setback, ridge) * step(hip.roof_length - down, ridge)
    lit = step(0.7 - shade, 0.2) * near
    maps[..., Structure.HEAD] = step(r - from_centre, ridge)
    maps[..., Structure.ILIUM] = bell(pelvis.above, ridge) * baseline * near
    maps[..., Structure.ROOF] = bell(pelvis.off_wall, ridge) * roof_line * limb * near
    maps[..., Structure.LABRUM] = bell(from_labrum, max(0.11 * r, ridge)) * has_labrum * lit
    maps[..., Structure.LABRUM] *= step(0.75 - off_centre, 0.15)
    maps[..., Structure.ISCHIUM] = ischium * lit

    def peak(values: Floats) -> Floats:
        return np.asarray(values.max(axis=(1, 2)))

    nearest = np.maximum(from_centre.min(axis=(1, 2)) / r, 0)
    ilium = maps[..., Structure.ILIUM]
    ilium_mm = ilium.max(axis=1).sum(axis=1) * grid.pixel
    signs[:, Sign.JOINT] = step(0.9 - nearest, 0.1)
    signs[:, Sign.MIDDLE] = step(DIAGNOSTIC_REACH - nearest, 0.15)
    signs[:, Sign.ILIUM] = step(1.5 - peak(ilium * np.abs(bend)), 0.5) * step(ilium_mm - 3.5, 1)
    signs[:, Sign.ROOF] = step(
        peak(maps[..., Structure.ROOF] * (down > 0.8 * hip.roof_length)) - 0.5, 0.2
    )
    signs[:, Sign.LABRUM] = step(peak(maps[..., Structure.LABRUM]) - 0.5, 0.2)
    signs[:, Sign.ISCHIUM] = step(peak(maps[..., Structure.ISCHIUM]) - 0.5, 0.2)
    signs[:, Sign.DROPOUT] = fault is Fault.POOR_CONTACT
    return Scene(echo, maps, signs)


def _pelvis(canvas: Canvas, hip: Hip, *, curved: bool) -> tuple[bones.Wedge, Floats]:
    """Ilium and roof, and how far the ilium bends away from its plane."""
    g, draw, r = canvas.grid, canvas.draw, hip.radius
    run = g.u - hip.version * g.w - np.square(g.w) * draw(0, 0.04)
    cranial = np.maximum(-run, 0)
    aside = np.maximum(np.abs(g.w) - r * draw(0.4, 0.7), 0)
    # In front of the mid-plane the wing leans towards the probe; behind it, it is hollowed.
    lean = np.sign(g.w) * draw(0.03, 0.14) * math.copysign(1, draw(-1, 1))
    bend = np.minimum(aside, 6) * lean * cranial
    bend += np.square(np.maximum(cranial - r * draw(1.8, 3), 0)) * draw(-0.012, 0.02)
    if curved:
        bow = draw(0.025, 0.06) * math.copysign(1, draw(-1, 1))
        bend += bow * np.square(np.minimum(cranial, 18)) + bow * 20 * np.maximum(cranial - 18, 0)
    fall = np.square(aside) * draw(0, 0.06) + np.square(g.w) * draw(0, 0.012)
    return bones.Wedge(fall - bend - g.v, run, hip.alpha_deg, hip.rim_radius, hip.roof_length), bend


def _transverse(canvas: Canvas, look: bones.BoneLook, hip: Hip, muscle: float) -> None:
    """The head in a U or V between the ischium and either the pubis or the femoral metaphysis."""
    g, draw, r = canvas.grid, canvas.draw, hip.radius
    soft_tissue.paint_joint(canvas, hip, muscle, cartilage_roof=False)
    soft_tissue.paint_fossa(canvas, hip, muscle, 1.0)
    if canvas.chance(0.8):
        bones.paint_ischium(canvas, look, hip)
    _, head_v, head_u = hip.centre.tolist()
    first = 1 if canvas.chance(0.5) else -1
    for side, metaphysis in ((first, False), (-first, canvas.chance(0.5))):
        run = side * (g.u - head_u) + r * (draw(0.6, 1.1) if metaphysis else draw(0.85, 1.4))
        top = head_v + r * (draw(-0.7, 0.1) if metaphysis else draw(-0.35, 0.45))
        outward = np.maximum(-run - draw(0, 3), 0)
        fall = outward * (draw(-0.1, 0.35) if metaphysis else draw(0.3, 1.3))
        angle = draw(70, 88) if metaphysis else draw(42, 68)
        wedge = bones.Wedge(top + fall - g.v, run, angle, r * draw(0.1, 0.5), r * draw(0.8, 1.4))
        side_look = bones.BoneLook(
            look.level * draw(0.55 if metaphysis else 0.8, 1),
            look.width * (draw(1, 2.5) if metaphysis else draw(1, 1.5)),
            look.shadow * draw(0.6, 1),
        )
        before = canvas.echo.copy(), canvas.opacity.copy()
        wall = draw(0, 0.5) if metaphysis else 2.0
        bones.paint_wedge(canvas, side_look, wedge, wall=wall, limb=0.0 if metaphysis else 0.7)
        if not metaphysis:
            past_the_end = step(outward - draw(1.5, 8), 1.5)
            canvas.fill(past_the_end, before[0])
            canvas.opacity += past_the_end * (before[1] - canvas.opacity)


def _elsewhere(canvas: Canvas, look: bones.BoneLook, hip: Hip, muscle: float) -> None:
    """Vessels, cysts, ribs and long bones, in no hip's arrangement."""
    g, draw = canvas.grid, canvas.draw
    for _ in range(int(draw(0, 4))):
        offsets = (g.w * draw(0, 1), (g.v - draw(-10, 15)) * draw(0.7, 2), g.u - draw(-15, 25))
        outside = length(*offsets) - draw(2, 12) + draw(0, 1.2) * canvas.noise(g.v / 8, g.u / 8)
        canvas.fill(step(-outside, draw(0.3, 1.5)), muscle * draw(0, 1.6))
        canvas.brighten(bell(outside - 0.5, canvas.blurred(draw(0.2, 1))), draw(0, 0.9))
    for _ in range(int(draw(0, 2.5))):
        offsets = (g.w * draw(0, 1), g.v - draw(0, 20), (g.u - draw(-15, 25)) * draw(0.1, 1))
        bones.paint_dome(canvas, look, offsets, draw(2, 10))


def _insonate(canvas: Canvas, muscle: float) -> tuple[Floats, Floats]:
    """The echoes that survive the shadows, with the haze that scanners show beneath bone."""
    g, draw = canvas.grid, canvas.draw
    shade = canvas.shade()
    under = np.cumsum(shade, axis=1) * g.pixel
    haze = max(0, draw(0.05 if canvas.muffled else -0.18, 0.42)) * np.exp(
        under * (-1 / draw(3, 16))
    )
    haze *= 1 + draw(0, 0.15) * canvas.noise(g.v / 2, g.u / 12)
    echo = canvas.echo + shade * (haze + muscle * draw(0, 0.12) - canvas.echo)
    fading = np.exp(np.maximum(g.y - 10, 0) * -draw(0, 0.022))
    if canvas.muffled:
        fading = fading * (1 - draw(0.3, 0.65) * step(g.v - draw(1, 5), draw(2, 5)))
    return np.maximum(echo, 0) * fading, shade
