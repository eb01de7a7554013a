"""A fitted joint as shapes in a frame's own pixels, and those shapes drawn on the frame."""

from collections.abc import Iterable

import cv2
import numpy as np

from inference.anatomy.windows import to_pixels
from inference.arrays import Floats, Pixels
from inference.metrics.joint import Joint
from inference.metrics.landmarks import Point
from inference.metrics.measures import along
from inference.scoring.result import MEASUREMENTS, NOTICE, Analysis, Outline
from inference.volumes import Volume

HEAD, ILIUM, ROOF, LABRUM = (86, 180, 233), (240, 228, 66), (230, 120, 40), (204, 121, 167)
_WIDTH = 768
_LINE_HEIGHT = 24


def outline(volume: Volume, turn: Floats, frame: int, joint: Joint) -> Outline:
    def point(standard: Floats) -> Point:
        row, column = to_pixels(volume, turn, standard).tolist()
        return round(column, 2), round(row, 2)

    head, ilium, roof, labrum = joint.head, None, None, None
    if joint.ilium is not None:
        caudal = along(joint.ilium)
        cranial_end = joint.ilium.point - caudal * head.radius
        past_head = (head.centre - cranial_end) @ caudal + 1.15 * head.radius
        ilium = point(cranial_end), point(cranial_end + caudal * past_head)
    if joint.ilium is not None and joint.roof is not None:
        down = along(joint.roof)
        reach = joint.ilium.distance(joint.roof.point) / (down @ joint.ilium.normal)
        roof = point(joint.roof.point - 1.4 * reach * down), point(joint.roof.point + reach * down)
        if joint.labrum is not None:
            rim = joint.roof.point - reach * down if joint.roof_ends is None else joint.roof_ends[0]
            labrum = point(rim), point(joint.labrum)
    _, row_step, column_step = volume.steps
    radii = round(head.radius / column_step, 2), round(head.radius / row_step, 2)
    return Outline(frame + 1, point(head.centre), radii, ilium, roof, labrum)


def outlined(volume: Volume, frame: int, outlines: Iterable[Outline]) -> Pixels:
    """The field of one frame, from 1, in RGB and at its true aspect ratio, with these shapes."""
    top, left, bottom, right = volume.crop
    _, row_step, column_step = volume.steps
    extent = np.array([(right - left) * column_step, (bottom - top) * row_step])
    size = np.maximum(1, extent * _WIDTH / extent.max()).round().astype(int)
    zoom = size / [right - left, bottom - top]
    grey = cv2.resize(volume.pixels[frame - 1, top:bottom, left:right], size.tolist())
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)

    def place(point: Point) -> list[int]:
        return [round(value) for value in (np.subtract(point, (left, top)) + 0.5) * zoom - 0.5]

    for shapes in outlines:
        radii = [round(radius) for radius in shapes.head_radii * zoom]
        cv2.ellipse(picture, place(shapes.head_centre), radii, 0, 0, 360, HEAD, 2, cv2.LINE_AA)
        for line, colour in ((shapes.ilium, ILIUM), (shapes.roof, ROOF), (shapes.labrum, LABRUM)):
            if line:
                cv2.line(picture, place(line[0]), place(line[1]), colour, 2, cv2.LINE_AA)

    return np.asarray(picture, np.uint8)


def annotate(volume: Volume, analysis: Analysis) -> Pixels:
    """The best frame with its outline, and its values beneath."""
    result = analysis.result
    frame = result.best_frame or (len(volume.pixels) + 1) // 2
    picture = outlined(volume, frame, (one for one in analysis.outlines if one.frame == frame))
    rows, columns, _ = picture.shape
    verdict = "Adequate" if result.adequate else "INADEQUATE SCAN: values are unreliable"
    values = [
        f"{label} {value} {unit}"
        for name, (label, unit) in MEASUREMENTS.items()
        if (value := getattr(result, name)) is not None
    ]
    lines = [
        f"Frame {frame}. {verdict}." + (" DECENTRED." if result.decentred else ""),
        ", ".join(values) or "Nothing could be measured.",
        result.model_version,
        f"{NOTICE}."
        + (" The model has seen only simulated data." if result.simulated_only else ""),
    ]
    framed = cv2.copyMakeBorder(
        picture, 0, _LINE_HEIGHT * len(lines) + 10, 0, _WIDTH - columns, cv2.BORDER_CONSTANT
    )
    for number, text in enumerate(lines, 1):
        where = (8, rows + _LINE_HEIGHT * number)
        cv2.putText(framed, text, where, cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3, 1, cv2.LINE_AA)
    return np.asarray(framed, np.uint8)
