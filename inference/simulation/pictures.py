"""Single labelled pictures for training the anatomy network."""

import cv2
import numpy as np

from inference.anatomy.vocabulary import INPUT_SIZE, MAP_SIZE, Structure
from inference.arrays import Floats, Pixels
from inference.simulation.hip import draw_condition, draw_hip
from inference.simulation.probe import Pose, lay_grid
from inference.simulation.scanner import draw_scanner
from inference.simulation.scenes import Fault, paint

WRONG_WAY_UP = 0.1
_FAULT_SHARES = {
    None: 0.61,
    Fault.CURVED_ILIUM: 0.05,
    Fault.NO_ROOF: 0.05,
    Fault.NO_LABRUM: 0.06,
    Fault.NO_ISCHIUM: 0.06,
    Fault.POOR_CONTACT: 0.03,
    Fault.TRANSVERSE: 0.1,
    Fault.NO_HIP: 0.04,
}


def draw_picture(seed: tuple[int, ...]) -> tuple[Pixels, Pixels, Floats]:
    """Echoes before speckle, maps scaled to 255, and signs: a close-up or a whole field."""
    rng = np.random.default_rng(seed)
    hip = draw_hip(rng, draw_condition(rng))
    fault = list(_FAULT_SHARES)[rng.choice(len(_FAULT_SHARES), p=list(_FAULT_SHARES.values()))]
    r = hip.radius
    depth = r + rng.uniform(3, 18)
    close_up = rng.random() < 0.6
    width = r * (rng.uniform(3.9, 5.2) if close_up else np.exp(rng.uniform(1.25, 2.35)))
    axis = np.linspace(-width / 2, width / 2, INPUT_SIZE)
    if close_up:
        x, y = axis - r * rng.uniform(0.2, 0.9), axis + depth + r * rng.uniform(-0.2, 0.5)
        y += 0.6 * max(0, -hip.socket_v)
    else:
        x = axis + width * rng.uniform(-0.3, 0.12)
        y = axis + max(width * rng.uniform(0.35, 0.5), depth + 1.3 * r - width / 2)
    off_centre = r * (rng.normal(0, 0.22) if rng.random() < 0.65 else rng.uniform(-1.6, 1.6))
    pose = Pose((0, depth, 0), rng.normal(0, 7), rng.normal(0, 6), rng.normal(0, 5))
    scene = paint(hip, lay_grid(hip, pose, np.array([off_centre]), y, x), fault)

    # The field may end inside the picture, but not before the joint does.
    left = -hip.socket_u - r * rng.uniform(0.7, 5)
    right = r * rng.uniform(2 if fault is Fault.TRANSVERSE else 0.9, 5)
    field = np.outer((y > 0) & (y < depth + r * rng.uniform(2, 7)), (x > left) & (x < right))
    echo = np.maximum(scene.echo[0] * 200, 1) * field
    maps = cv2.resize(
        scene.maps[0] * field[..., None], (MAP_SIZE,) * 2, interpolation=cv2.INTER_AREA
    )
    return (
        np.clip(echo, 0, 255).astype(np.uint8),
        (maps * 255).round().astype(np.uint8),
        scene.signs[0],
    )


def vary_picture(
    echo: Pixels, maps: Pixels, signs: Floats, rng: np.random.Generator
) -> tuple[Pixels, Floats, Floats]:
    """Show a drawn picture on a new scanner, slightly moved and with new screen clutter."""
    picture = draw_scanner(rng).image(echo.astype(np.float32) / 200, rng)
    picture[echo == 0] = 0
    if rng.random() < 0.35:
        _clutter(picture, rng)
    turn = rng.normal(0, 4)
    move = cv2.getRotationMatrix2D(((INPUT_SIZE - 1) / 2,) * 2, turn, rng.uniform(0.92, 1.08))
    move[:, 2] += rng.uniform(-4, 4, 2)
    picture = np.asarray(cv2.warpAffine(picture, move, picture.shape), np.uint8)
    # A map's pixel i covers the picture's pixels 2i and 2i + 1.
    move[:, 2] = (move[:, 2] + move[:, :2] @ [0.5, 0.5] - 0.5) / 2
    targets = cv2.warpAffine(
        maps, move, maps.shape[:2], borderMode=cv2.BORDER_REPLICATE
    ) / np.float32(255)
    if rng.random() < WRONG_WAY_UP:
        return turn_wrongly(picture, targets, signs, rng)
    if rng.random() < 0.01:
        return _not_ultrasound(rng), np.zeros_like(targets), np.zeros_like(signs)
    return picture, targets, signs


def turn_wrongly(
    picture: Pixels, maps: Floats, signs: Floats, rng: np.random.Generator
) -> tuple[Pixels, Floats, Floats]:
    """Any other way up is "no hip", which is how scoring finds a picture's orientation."""
    wrong = 4 if rng.random() < 0.5 else int(rng.integers(1, 8))
    across, turns = -1 if wrong >= 4 else 1, wrong % 4
    head = np.rot90(maps[:, ::across], turns) * (np.arange(len(Structure)) == Structure.HEAD)
    return np.rot90(picture[:, ::across], turns), head, np.zeros_like(signs)


def _clutter(picture: Pixels, rng: np.random.Generator) -> None:
    """Captions, rulers, calliper lines and grey bars."""
    for _ in range(rng.integers(1, 5)):
        x, y = rng.integers(0, INPUT_SIZE, 2).tolist()
        grey, kind = int(rng.integers(140, 256)), rng.random()
        if kind < 0.5:
            text = "".join(map(chr, rng.integers(48, 91, rng.integers(2, 14))))
            cv2.putText(picture, text, (x - 20, y), 0, rng.uniform(0.12, 0.3), grey, 1, cv2.LINE_AA)
        elif kind < 0.7:
            picture[y // 4 :: int(rng.choice([1, 6, 11])), x] = grey
        elif kind < 0.85:
            cv2.line(picture, (x, y), rng.integers(0, INPUT_SIZE, 2).tolist(), grey, 1, cv2.LINE_AA)
        else:
            bar = picture[y // 2 : y // 2 + 35, (x % 16 - 8) % INPUT_SIZE :][:, :4]
            bar[:] = np.linspace(255, 0, len(bar))[:, None]


def _not_ultrasound(rng: np.random.Generator) -> Pixels:
    """Noise of any coarseness, sometimes cut into flat shapes."""
    cells = rng.random(tuple(np.exp(rng.uniform(1, 4.85, 2)).astype(int)), np.float32)
    smooth = cv2.resize(cells, (INPUT_SIZE,) * 2, interpolation=cv2.INTER_CUBIC)
    levels = rng.choice([3, 255])
    return (np.clip(np.round(smooth * levels) / levels, 0, 1) * 255).astype(np.uint8)
