"""Fat, muscle, cartilage and the femoral head."""

import math

import numpy as np

from inference.arrays import Floats
from inference.simulation.canvas import Canvas, bell, length, sample, step
from inference.simulation.hip import Hip


def paint_layers(canvas: Canvas, hip: Hip, *, symmetric: bool) -> float:
    """Striped layers that arch over the head. Returns the muscle's mean echo."""
    g, draw, r = canvas.grid, canvas.draw, hip.radius
    muscle = draw(0.1, 0.42)
    _, head_v, head_u = hip.centre.tolist()
    across = g.u - head_u - r * (draw(-0.3, 0.3) if symmetric else draw(0, 1.2))
    cranial = r * draw(1.2, 3.2)
    caudal = cranial if symmetric else r * draw(1.0, 5)
    arch = (
        r
        * max(0, draw(-0.2, 2.2))
        * (1 - bell(across, cranial + (caudal - cranial) * step(across, 1)))
    )
    below_top = g.v - (head_v - r)
    depth = np.maximum(g.y, 0)
    near_joint = np.clip(depth / np.maximum(depth - below_top, 3), 0, 1) ** draw(0.8, 2.5)
    wobble = canvas.noise(g.v / 7, g.u / 11)
    layer = g.y + near_joint * (draw(0, 1) * (g.v - g.y - _depth_offset(canvas)) - arch)
    layer += draw(0.05, 0.5) * wobble

    level = muscle * np.exp(draw(0.1, 0.55) * canvas.noise(layer / draw(2.5, 7), g.u / 40))
    fibres = canvas.noise(
        (layer + draw(-0.15, 0.25) * g.u) / canvas.blurred(draw(0.35, 0.9)) / 1.6,
        g.u / draw(3, 14),
    )
    patchy = np.clip(0.7 + 0.5 * canvas.noise(layer / 4, g.u / 14), 0, 1.5)
    streaks = level + draw(0.03, 0.24) * patchy * np.maximum(fibres, -0.5)
    fascia = sample(_fascia_profile(canvas), 10 * layer + 150, np.zeros(1, np.float32))
    streaks += fascia * np.clip(0.8 + 0.35 * canvas.noise(layer / 2, g.u / 9), 0, 1.3)

    deep = step(below_top - r * draw(0.5, 1.6) + 2 * wobble, 3)
    deep *= 1.0 if symmetric else step(g.u - head_u + r, 2)
    mottle = draw(0.05, 0.4) * canvas.noise(g.v / draw(1.5, 5), g.u / draw(3, 7))
    canvas.echo = streaks
    canvas.fill(deep * draw(0.4, 1), muscle * draw(0.3, 1.3) * np.exp(mottle))
    fat = step(draw(1, 7) - g.y + 0.5 * wobble, 0.5)
    canvas.echo *= 1 + fat * draw(-0.5, 0.9)
    canvas.brighten(bell(g.y - draw(0, 1), canvas.blurred(draw(0.2, 0.9))), draw(0.3, 1))
    return muscle


def _depth_offset(canvas: Canvas) -> Floats:
    """``v - y`` averaged over each frame: what is left of it is the probe's tilt."""
    return np.asarray((canvas.grid.v - canvas.grid.y).mean(axis=(1, 2), keepdims=True))


def _fascia_profile(canvas: Canvas) -> Floats:
    """Bright sheets that mimic bone, by depth in steps of 0.1 mm from -15 mm."""
    depth = np.arange(-15, 75, 0.1, dtype=np.float32)
    profile = np.zeros_like(depth)
    for _ in range(int(canvas.draw(2, 14))):
        sheet = bell(depth - canvas.draw(0, 26), canvas.blurred(canvas.draw(0.1, 0.45)))
        profile = np.maximum(profile, canvas.draw(0.1, 0.6) * sheet)
    return profile[:, None]


def paint_joint(canvas: Canvas, hip: Hip, muscle: float, *, cartilage_roof: bool) -> Floats:
    """Cartilage, capsule and head. Returns each voxel's distance from the head's centre."""
    g, draw, r = canvas.grid, canvas.draw, hip.radius
    head_w, head_v, head_u = hip.centre.tolist()
    dw, dv, du = g.w - head_w, g.v - head_v, g.u - head_u
    from_centre = length(dw, dv, du)
    outside = from_centre - r * draw(1.0, 1.12)
    plain = canvas.chance(0.15)
    if cartilage_roof and not (plain and canvas.chance(0.6)):
        # The perichondrium runs from the ilium to the top of the head like a tent's side.
        foot_u = min(-r * draw(-0.1, 0.4), head_u - r * draw(1, 1.8)) - head_u
        foot_v = -head_v + 0.3
        along = np.clip(1 - (du * foot_u + dv * foot_v) / (foot_u**2 + foot_v**2), 0, 1)
        tent = length(dw * draw(0.7, 1), dv - (1 - along) * foot_v, du - (1 - along) * foot_u)
        outside = np.minimum(outside, tent - r * draw(0.9, 1.02) * along ** draw(0.85, 1.4))
    if canvas.chance(0.65):
        trochanter = length(
            dw, (dv + r * draw(0, 0.7)) * draw(0.9, 1.5), (du - r * draw(0.9, 1.8)) * draw(0.6, 1.1)
        )
        outside = np.minimum(outside, trochanter - r * draw(0.45, 0.9))

    rough = canvas.noise(g.v / 3, g.u / 4)
    outside += draw(0, 0.25) * rough
    dimming = 0.5 if canvas.muffled else 1.0
    cartilage = muscle * draw(0.05, 0.7) * dimming
    edge = canvas.blurred(draw(0.2, 0.7)) * (1 + draw(0, 4) * step(du - 0.7 * r, 0.4 * r))
    canvas.fill(np.clip(0.5 - outside / (2 * edge), 0, 1), cartilage)

    lateral = step(-dv - r * draw(-0.3, 0.3), 2) if head_v > -0.6 * r else step(-dv + 0.5 * r, 2)
    reach = step(r * draw(-0.3, 1.6) - du, 0.5 * r)
    band = canvas.blurred(draw(0.2, 0.75))
    capsule = bell(outside - band, band) * np.clip(0.85 + 0.25 * rough, 0, 1)
    canvas.brighten(capsule * lateral * reach * (not plain), muscle + draw(0.03, 0.45))

    head = step(r - from_centre, canvas.blurred(draw(0.1, 0.6)))
    slab = np.floor(g.w / 1.3)
    grain = canvas.blurred(draw(0.25, 0.55)) * 1.7
    dots = canvas.noise(g.v / grain + 17 * slab, g.u / (grain * draw(1, 3)) + 29 * slab)
    dots = dimming * draw(0, 0.28) * np.maximum(dots - draw(0.3, 1.5), 0)
    level = cartilage + muscle * dimming * draw(-0.05, 0.5) * (1 + draw(-0.6, 0.6) * dv / r)
    canvas.fill(head, level + dots * step(r * draw(0.75, 1) - from_centre, 1))
    if canvas.chance(0.5):
        facing = np.abs(dv / np.maximum(from_centre, 1)) ** draw(0.5, 5)
        outline = bell(from_centre - r, canvas.blurred(0.18)) * facing
        canvas.brighten(outline, muscle + draw(-0.05, 0.25))
    return from_centre


def paint_labrum(canvas: Canvas, hip: Hip, muscle: float, strength: float) -> Floats:
    """A small bright wedge on the upper cranial head. Returns the distance from its centre line."""
    g, draw, r = canvas.grid, canvas.draw, hip.radius
    head_w, head_v, head_u = hip.centre.tolist()
    ring = np.sqrt(np.maximum(1 - np.square((g.w - head_w) / (1.13 * r)), 0.05))
    v, u = hip.labrum
    dv, du = g.v - head_v - (v - head_v) * ring, g.u - head_u - (u - head_u) * ring
    lie = math.radians(90 - hip.labrum_deg + draw(-20, 20))
    along = du * math.cos(lie) - dv * math.sin(lie)
    across = du * math.sin(lie) + dv * math.cos(lie)
    half = r * draw(0.1, 0.3)
    taper = np.clip(1 - draw(0, 0.45) * along / half, 0.4, 1.6)
    blob = length(along / half, across / (canvas.blurred(r * draw(0.06, 0.13)) * taper))
    shown = step(1.25 - blob, 0.55) * step(r * draw(0.6, 0.9) - np.abs(g.w - head_w), 1)
    canvas.brighten(shown * strength, muscle + draw(0.14, 0.6))
    return length(dv, du)


def paint_fossa(canvas: Canvas, hip: Hip, muscle: float, strength: float) -> None:
    """Fat and ligament in the socket's floor, and the dark triradiate cartilage beneath."""
    g, draw, r = canvas.grid, canvas.draw, hip.radius
    dv, du = g.v - max(hip.socket_v, -0.2 * r), g.u - max(hip.socket_u, r)
    beyond = length(g.w, dv, du) - r
    sector = step(dv, 1) * step(r * draw(0.4, 0.9) - np.abs(du - r * draw(-0.2, 0.3)), 1.5)
    thickness = draw(0.5, 3.8)
    canvas.fill(sector * step(beyond - thickness, 0.6) * draw(0.3, 1), muscle * draw(0.05, 0.6))
    pad = step(beyond - 0.2, canvas.blurred(0.3)) * step(thickness - beyond, 0.6)
    patchy = np.clip(0.8 + 0.3 * canvas.noise(g.v / 2, g.u / 4), 0, 1)
    canvas.brighten(sector * pad * patchy * strength, muscle * 0.6 + draw(-0.15, 0.55))
