"""Ultrasonix .b8 and .b32: a header of 19 integers, then the frames. They hold no spacing."""

import struct
from pathlib import Path

import numpy as np

from inference.volumes.grey import frames_to_bytes
from inference.volumes.limits import check_shape
from inference.volumes.plus import RF_DATA
from inference.volumes.volume import RefusedError, Volume

_HEADER = struct.Struct("<19i")
_BEFORE_SCAN_CONVERSION, _GREY, _BGRX, _RF = 2, 4, 8, 16
_TAG_BYTES = 4


def has_header(start: bytes) -> bool:
    if len(start) < _HEADER.size:
        return False
    kind, frames, width, height, bits, *_ = _HEADER.unpack_from(start)
    sized = frames > 0 and 0 < width < 2**16 and 0 < height < 2**16
    return kind in (_BEFORE_SCAN_CONVERSION, _GREY, _BGRX, _RF) and sized and bits in (8, 16, 32)


def read(path: Path) -> Volume:
    with path.open("rb") as file:
        kind, frames, width, height, *_ = _HEADER.unpack(file.read(_HEADER.size))
    if kind == _RF:
        raise RefusedError(RF_DATA)
    if kind == _BEFORE_SCAN_CONVERSION:
        raise RefusedError(
            "This is Ultrasonix data from before scan conversion. Export .b8 or .b32."
        )
    channels = 4 if kind == _BGRX else 1
    check_shape(frames, height, width, bytes_per_pixel=channels)
    size = width * height * channels
    stride, spare = divmod(path.stat().st_size - _HEADER.size, frames)
    # Older software puts a tag before each frame.
    if spare or stride - size not in (0, _TAG_BYTES):
        raise RefusedError(
            "The Ultrasonix file is damaged or cut short: its size belies its header."
        )
    data = np.fromfile(path, np.uint8, offset=_HEADER.size).reshape(frames, stride)[:, -size:]
    pixels = data.reshape(frames, height, width, channels)[..., 2::-1]
    return Volume(frames_to_bytes(pixels), screen_capture=True)
