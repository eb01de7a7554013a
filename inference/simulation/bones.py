"""Bone: a bright surface with a shadow beneath it."""

import math
from dataclasses import dataclass

import numpy as np

from inference.arrays import Floats
from inference.simulation.canvas import Canvas, bell, length, step
from inference.simulation.hip import Hip


@dataclass(frozen=True)
class BoneLook:
    level: float
    width: float
    shadow: float
    tail: float = 1.0
    """How much farther the echo reaches into the bone than out of it."""


@dataclass(frozen=True)
class Wedge:
    """A level surface and a wall that falls away from it, in a wedge's own coordinates."""

    above: Floats
    """Height over the level surface."""
    run: Floats
    """Position along the level surface; the corner is at 0."""
    angle_deg: float
    rim_radius: float
    wall_length: float

    @property
    def off_wall(self) -> Floats:
        angle = math.radians(self.angle_deg)
        return self.run * math.sin(angle) + self.above * math.cos(angle)

    @property
    def down_wall(self) -> Floats:
        angle = math.radians(self.angle_deg)
        return self.run * math.cos(angle) - self.above * math.sin(angle)


def draw_bone_look(canvas: Canvas, muscle: float) -> BoneLook:
    draw = canvas.draw
    return BoneLook(
        level=draw(max(0.55, muscle + 0.3), 1.3),
        width=canvas.blurred(draw(0.15, 0.55)),
        shadow=draw(0.55, 1) if canvas.chance(0.22) else 1.0,
        tail=max(1, draw(0.6, 2.3)),
    )


def paint_surface(canvas: Canvas, look: BoneLook, outside: Floats, echo: Floats) -> None:
    """An echo where ``outside`` is 0, with a longer tail inside the bone."""
    tail = 1 + (look.tail - 1) * step(-outside, 0.1)
    canvas.brighten(bell(outside, look.width * tail) * echo, look.level)


def paint_wedge(
    canvas: Canvas, look: BoneLook, wedge: Wedge, *, wall: float | Floats, limb: float | Floats
) -> None:
    """Ilium and roof, or a bone shaped like them. ``wall`` and ``limb`` scale those echoes."""
    draw, g = canvas.draw, canvas.grid
    down, span = wedge.down_wall, wedge.wall_length
    setback = wedge.rim_radius * math.tan(math.radians(wedge.angle_deg) / 2)
    progress = np.clip((down - setback) / max(span - setback, 1), 0, 1)
    hollow = span * max(0, draw(-0.05, 0.16)) * 4 * progress * (1 - progress)
    lip = max(0, draw(-1.2, 0.4)) * bell(wedge.run + setback + 0.5, draw(0.8, 2.2))
    # Graf's baseline is a tangent: the ilium may sag beneath it behind the rim.
    behind = np.clip((-wedge.run - setback) / draw(6, 13), 0, 1)
    lip -= max(0, draw(-1.0, 0.7)) * 6.75 * behind * np.square(1 - behind)
    outside = np.maximum(wedge.above - lip, wedge.off_wall + hollow)
    on_rim = (wedge.run > -setback) & (down < setback)
    around_rim = length(wedge.run + setback, wedge.above + wedge.rim_radius) - wedge.rim_radius
    outside = np.where(on_rim, np.maximum(outside, around_rim - lip), outside)

    extent = step(span - down, 0.5)
    on_wall = step(down - setback - 0.3, 0.9) * step(wedge.run, 0.5)
    dimming = wall * (draw(0.05, 0.6) if canvas.muffled else draw(0.3, 1))
    dimming = dimming * (1 - draw(0, 0.8) * bell(progress - draw(0.2, 0.6), 0.2))
    patchy = np.clip(1 + draw(0, 0.2) * canvas.noise(g.v / 3, g.u / 3), 0.3, 1)
    fade = 1 - draw(0, 0.7) * step(-wedge.run - draw(12, 25), 6)
    solid = step(span * math.cos(math.radians(wedge.angle_deg)) - wedge.run, 0.5)
    canvas.fill(step(-outside, look.width) * solid * look.shadow, 0.15)
    paint_surface(canvas, look, outside, extent * patchy * fade * (1 + on_wall * (dimming - 1)))

    size = look.width + draw(0.05, 0.55)
    end = length((down - span + size) / draw(1, 1.8), wedge.off_wall + draw(0, 0.3))
    canvas.brighten(bell(end, size) * limb, look.level * draw(0.45, 1))
    if canvas.chance(0.3):
        flare = length((wedge.run - span * math.cos(math.radians(wedge.angle_deg)) - 0.8) / 2.2,
                       wedge.above + span * math.sin(math.radians(wedge.angle_deg)))  # fmt: skip
        canvas.brighten(bell(flare, look.width) * limb, look.level * draw(0.4, 0.9))
    beneath = step(-outside - (1.2 + look.tail) * look.width, look.width) * solid
    # The wall is steep, so its shadow must start farther in to spare the wall's own echo.
    canvas.block(beneath * step(-wedge.off_wall - hollow - 2.5 * look.width, 0.4) * look.shadow)


def paint_dome(
    canvas: Canvas, look: BoneLook, offsets: tuple[Floats, Floats, Floats], radius: float
) -> Floats:
    """A rounded bone, lit from above. Returns where its echo is."""
    distance = length(*offsets)
    lit = step(-offsets[1] / np.maximum(distance, 0.1) - canvas.draw(0, 0.55), 0.3)
    outside = distance - radius
    canvas.fill(step(-outside, look.width) * look.shadow, 0.12)
    paint_surface(canvas, look, outside, lit)
    canvas.block(step(-outside - 2 * look.width, look.width) * look.shadow)
    return bell(outside, 0.9) * lit


def paint_femur(canvas: Canvas, look: BoneLook, hip: Hip) -> None:
    """The neck's ossified end, which may shadow part of the head, and the ossific nucleus."""
    g, draw, r = canvas.grid, canvas.draw, hip.radius
    head_w, head_v, head_u = hip.centre.tolist()
    dw, dv, du = g.w - head_w, g.v - head_v, g.u - head_u
    if canvas.chance(0.85 if hip.socket_v < -0.4 * r else 0.3 if canvas.muffled else 0.6):
        size, stretch = r * draw(0.6, 1.2), draw(0.6, 1.1)
        near, top = r * draw(0.2, 1.1), r * draw(-0.95, 0.15)
        neck = BoneLook(look.level * draw(0.55, 1), look.width * draw(0.9, 1.7), look.shadow)
        offsets = (dw * draw(0.8, 1.2), dv - top - size, (du - near) * stretch - size)
        paint_dome(canvas, neck, offsets, size)
    elif canvas.chance(0.4):
        edge = step(du - r * draw(0.5, 1.1), draw(1, 3)) * step(r * draw(1.3, 3) - du, 2)
        canvas.block(edge * step(dv + r * draw(0, 0.8), 3) * draw(0.4, 0.9))
    if canvas.chance(0.25):
        nucleus = BoneLook(look.level * draw(0.5, 1), look.width, look.shadow * draw(0.2, 1))
        offsets = (dw, dv + r * draw(-0.1, 0.15), (du + r * draw(-0.15, 0.15)) * draw(0.7, 1))
        paint_dome(canvas, nucleus, offsets, r * draw(0.1, 0.36))


def paint_ischium(canvas: Canvas, look: BoneLook, hip: Hip) -> Floats:
    """A bright arc beneath the socket, domed or cupped. Returns where its echo is."""
    g, draw, r = canvas.grid, canvas.draw, hip.radius
    dv, du = g.v - max(hip.socket_v, -0.2 * r), g.u - max(hip.socket_u, r)
    look = BoneLook(look.level * draw(0.55, 1), look.width * draw(1, 1.7), look.shadow)
    if canvas.chance(0.7):
        size = r * draw(0.25, 0.7)
        offsets = (g.w * 0.5, dv - r * draw(1.2, 1.8) - size, (du - r * draw(-0.2, 0.5)) * 0.8)
        return paint_dome(canvas, look, offsets, size)
    outside = r * draw(1.05, 1.5) - length(g.w * draw(0.3, 1), dv, du)
    arc = step(dv, 1) * step(r * draw(0.3, 0.7) - np.abs(du - r * draw(0.0, 0.65)), 0.8)
    arc *= step(r - np.abs(g.w), 1)
    paint_surface(canvas, look, outside, arc)
    canvas.block(step(-outside - 2 * look.width, look.width) * arc * look.shadow)
    return bell(outside, 0.9) * arc
