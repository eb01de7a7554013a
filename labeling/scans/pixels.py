"""Stored pixels: an uncompressed zip of one lossless PNG per frame, 00001.png and up.

Any frame can be read alone, and browsers decode the frames as they are stored.
"""

import secrets
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from inference.arrays import Pixels
from inference.volumes import Volume
from labeling.scans.models import Revision

THUMBNAIL_SIDE = 96
_THREADS = 4


def store(study_id: int, volume: Volume) -> Revision:
    """Write the pixels and return their revision, unsaved and still without its scan."""
    with tempfile.TemporaryFile(dir=settings.DATA_DIR) as packed:
        with zipfile.ZipFile(packed, "w") as archive, ThreadPoolExecutor(_THREADS) as pool:
            for number, png in enumerate(pool.map(encode, volume.pixels), 1):
                archive.writestr(zipfile.ZipInfo(_member(number)), png)
        name = default_storage.save(f"scans/{study_id}/{secrets.token_hex(12)}.zip", File(packed))
    frames, rows, columns = volume.pixels.shape
    frame_mm, row_mm, column_mm = volume.spacing
    return Revision(
        file=name,
        digest=volume.digest,
        kind=volume.kind,
        frames=frames,
        rows=rows,
        columns=columns,
        frame_mm=frame_mm,
        row_mm=row_mm,
        column_mm=column_mm,
        aspect=volume.steps[1] / volume.steps[2],
        crop=list(volume.crop),
        screen_capture=volume.screen_capture,
        freehand=volume.freehand,
    )


def load(revision: Revision, numbers: Sequence[int] | None = None) -> Volume:
    """Every frame, or only those with these numbers, from 1."""
    numbers = numbers or range(1, revision.frames + 1)
    pixels = np.empty((len(numbers), revision.rows, revision.columns), np.uint8)

    def decode(index: int, png: bytes) -> None:
        pixels[index] = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)

    pngs = read_frames(revision, numbers)
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(decode, range(len(numbers)), pngs))
    return blank(revision, pixels)


def blank(revision: Revision, pixels: Pixels | None = None) -> Volume:
    """A volume with the revision's geometry; without ``pixels`` it is black and costs nothing."""
    if pixels is None:
        pixels = np.broadcast_to(np.uint8(0), (revision.frames, revision.rows, revision.columns))
    spacing = revision.frame_mm, revision.row_mm, revision.column_mm
    return Volume(pixels, spacing, revision.aspect, revision.screen_capture, revision.freehand)


def read_frames(revision: Revision, numbers: Iterable[int]) -> list[bytes]:
    with default_storage.open(revision.file.name or "") as file, zipfile.ZipFile(file) as archive:
        return [archive.read(_member(number)) for number in numbers]


def thumbnail(revision: Revision) -> bytes:
    """The middle frame. The model's best one would tell a reader where to look."""
    (frame,) = load(revision, [(revision.frames + 1) // 2]).pixels
    extent = np.array([revision.columns, revision.rows * revision.aspect])
    size = np.maximum(1, extent * THUMBNAIL_SIDE / extent.max()).round().astype(int).tolist()
    return encode(np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA)))


def encode(frame: Pixels) -> bytes:
    return cv2.imencode(".png", frame)[1].tobytes()


def _member(number: int) -> str:
    return f"{number:05}.png"
