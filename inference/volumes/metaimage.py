"""MetaImage, as one .mha or as .mhd with its data file, and PLUS sequences in it."""

import math
import zlib
from pathlib import Path

import numpy as np

from inference.volumes import plus
from inference.volumes.axes import spacing_from_axes
from inference.volumes.detached import data_file
from inference.volumes.grey import frames_to_bytes
from inference.volumes.limits import check_shape
from inference.volumes.volume import RefusedError, Volume

_TYPES = {
    "CHAR": "i1",
    "UCHAR": "u1",
    "SHORT": "i2",
    "USHORT": "u2",
    "INT": "i4",
    "UINT": "u4",
    "FLOAT": "f4",
    "DOUBLE": "f8",
}


def read(path: Path) -> Volume:
    header: dict[str, str] = {}
    with path.open("rb") as file:
        for line in iter(lambda: file.readline(2**16), b""):
            key, _, value = line.decode("utf-8-sig", "replace").partition("=")
            header[key.strip()] = value.strip()
            if "ElementDataFile" in header:
                break
        start = file.tell()
    plus.check_b_mode(header)
    sizes = [int(size) for size in header["DimSize"].split()]
    columns, rows, frames, *rest = [*sizes, 1, 1]
    if max(rest) > 1:
        raise RefusedError("The MetaImage file is 4D. Export one 3D volume per file.")
    big_endian = "true" in (
        header.get(f"{kind}ByteOrderMSB", "").lower() for kind in ("BinaryData", "Element")
    )
    dtype = np.dtype(
        (">" if big_endian else "<") + _TYPES[header["ElementType"].removeprefix("MET_")]
    )
    shape = frames, rows, columns, int(header.get("ElementNumberOfChannels", 1))
    check_shape(*shape[:3], bytes_per_pixel=dtype.itemsize * shape[3])

    if header["ElementDataFile"].upper() != "LOCAL":
        path, start = data_file(path, header["ElementDataFile"]), int(header.get("HeaderSize", 0))
    size = math.prod(shape) * dtype.itemsize
    with path.open("rb") as file:
        file.seek(start if start >= 0 else path.stat().st_size - size)
        packed = header.get("CompressedData", "").lower() == "true"
        data = (
            zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(file.read(), size)
            if packed
            else file.read(size)
        )
    pixels = frames_to_bytes(np.frombuffer(data, dtype).reshape(shape))

    count = len(sizes)
    spacing = np.array(header.get("ElementSpacing", "0 " * count).split(), float)
    turn = np.array(header.get("TransformMatrix", "").split() or np.eye(count), float).reshape(
        count, count
    )
    sequence = plus.is_sequence(header)
    axes = (spacing[:, None] * turn)[: 2 if sequence else 3]
    return Volume(
        pixels,
        spacing_from_axes(axes, frames),
        screen_capture=sequence,
        freehand=plus.is_tracked(header),
    )
