"""NRRD, as one file or as .nhdr with its data file. The fastest axis is the column."""

import bz2
import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import nrrd
import numpy as np
from numpy.typing import NDArray

from inference.arrays import Floats
from inference.volumes import plus
from inference.volumes.axes import spacing_from_axes
from inference.volumes.detached import data_file
from inference.volumes.grey import frames_to_bytes
from inference.volumes.limits import MAX_DECODED_BYTES, check_shape
from inference.volumes.volume import RefusedError, Volume

_MM_PER_UNIT = {
    "m": 1000.0,
    "cm": 10.0,
    "um": 0.001,
    "µm": 0.001,
    "micron": 0.001,
    "microns": 0.001,
}
_UNPACKERS: dict[str, Callable[..., Any]] = {
    "gzip": gzip.open,
    "gz": gzip.open,
    "bzip2": bz2.open,
    "bz2": bz2.open,
}
_COLOUR_KINDS = {"rgb-color", "rgba-color", "3-color", "4-color", "vector"}


def read(path: Path) -> Volume:
    with path.open("rb") as file:
        header = nrrd.read_header(file)
        plus.check_b_mode(header)
        if detached := header.pop("datafile", None) or header.get("data file"):
            header["data file"] = str(data_file(path, detached))
        kinds = [kind.lower() for kind in header.get("kinds", ["domain"] * header["dimension"])]
        sizes: list[int] = header["sizes"].tolist()
        colour = kinds[0] in _COLOUR_KINDS and sizes[0] in (3, 4)
        columns, rows, frames, *rest = [*sizes[colour:], 1, 1]
        if max(rest, default=1) > 1:
            raise RefusedError("The NRRD file is 4D. Export one 3D volume per file.")
        eight_bit = "char" in header["type"] or "int8" in header["type"]
        depth = (1 if eight_bit else 8 if header["type"] == "double" else 4) * (4 if colour else 1)
        check_shape(frames, rows, columns, bytes_per_pixel=depth)
        data = _read_data(header, file, frames * rows * columns * depth)
    sequence = plus.is_sequence(header) or (frames > 1 and kinds[colour + 2] in ("list", "time"))
    return Volume(
        frames_to_bytes(data.reshape(frames, rows, columns, -1)),
        spacing_from_axes(_axes(header)[colour:][: 2 if sequence else 3], frames),
        screen_capture=sequence,
        freehand=plus.is_tracked(header),
    )


def _read_data(header: dict[str, Any], file: BinaryIO, most_bytes: int) -> NDArray[Any]:
    """pynrrd unpacks all that there is, so first see that this is no more than the header says."""
    unpack = _UNPACKERS.get(header["encoding"])
    start = 0 if "data file" in header else file.tell()
    with Path(header.get("data file", file.name)).open("rb") as source:
        source.seek(start)
        # A gzip stream grows at most a thousandfold, so a short one is safe as it is.
        if unpack and (
            unpack is bz2.open or 1100 * Path(source.name).stat().st_size > MAX_DECODED_BYTES
        ):
            with unpack(source) as stream:
                if stream.seek(most_bytes + 2**20) == most_bytes + 2**20:
                    raise RefusedError("The NRRD file holds more data than its header states.")
    return nrrd.read_data(header, file, index_order="C")


def _axes(header: dict[str, Any]) -> Floats:
    if "space directions" in header:
        axes, units = header["space directions"], header.get("space units")
    else:
        axes = np.diag(header.get("spacings", np.zeros(header["dimension"])))
        units = header.get("units")
    scale = [_MM_PER_UNIT.get(unit, 1.0) for unit in units or ["mm"]]
    return np.asarray(np.nan_to_num(axes) * scale)
