"""MATLAB files that hold one picture or stack: row, column, then colour and frame."""

from pathlib import Path

import h5py
import numpy as np
import scipy.io

from inference.volumes.grey import frames_to_bytes
from inference.volumes.limits import MIN_SIDE, check_shape
from inference.volumes.volume import RefusedError, Volume

_BYTES = {"double": 8, "single": 4} | {
    f"{sign}int{bits}": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)
}

type Arrays = dict[str, tuple[tuple[int, ...], str]]
"""Each variable's shape, in MATLAB's order, and class."""


def read(path: Path) -> Volume:
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            # Links and external storage could reach other files on this machine.
            items = {
                name: file[name]
                for name in file
                if isinstance(file.get(name, getlink=True), h5py.HardLink)
            }
            name, shape = _choose(
                {
                    name: (item.shape[::-1], item.attrs.get("MATLAB_class", b"").decode())
                    for name, item in items.items()
                    if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual)
                }
            )
            array = items[name][()].T
    else:
        listed = scipy.io.whosmat(path, appendmat=False)
        name, shape = _choose({name: (shape, kind) for name, shape, kind in listed})
        array = scipy.io.loadmat(path, appendmat=False, variable_names=[name])[name]
    return Volume(frames_to_bytes(np.moveaxis(array.reshape(shape), -1, 0)), screen_capture=True)


def _choose(arrays: Arrays) -> tuple[str, tuple[int, ...]]:
    """The one variable that can be a scan, and its shape as row, column, colour, frame."""
    names = [
        name
        for name, (shape, kind) in arrays.items()
        if kind in _BYTES and min(shape[:2]) >= MIN_SIDE
    ]
    if not names:
        raise RefusedError("The MATLAB file holds no numeric array that can be a picture.")
    if len(names) > 1:
        raise RefusedError(
            f"The MATLAB file holds {len(names)} arrays that could be the scan. Save one alone.",
            quoting=f"They are {', '.join(names[:6])}.",
        )
    (rows, columns, *rest), kind = arrays[names[0]]
    colours, frames, *more = [*rest, 1, 1] if rest[:1] == [3] or len(rest) > 1 else [1, *rest, 1, 1]
    if colours not in (1, 3) or max(more, default=1) > 1:
        raise RefusedError("The MATLAB array is 4D. Save one 3D volume per file.")
    check_shape(frames, rows, columns, bytes_per_pixel=_BYTES[kind] * colours)
    return names[0], (rows, columns, colours, frames)
