"""NIfTI-1 and NIfTI-2, plain or gzipped. Axes i, j, k become column, row, frame."""

import gzip
from pathlib import Path

import nibabel
import numpy as np

from inference.volumes.axes import spacing_from_axes
from inference.volumes.grey import to_bytes
from inference.volumes.limits import check_shape
from inference.volumes.volume import RefusedError, Volume

_MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


def read(path: Path) -> Volume:
    with path.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        version = nibabel.Nifti2Image if stream.peek(8)[4:7] == b"n+2" else nibabel.Nifti1Image
        # nibabel repairs a zero spacing to 1 mm as it loads, so read the header unrepaired too.
        header = version.header_class.from_fileobj(stream, check=False)
        stream.seek(0)
        sizes: tuple[int, ...] = header.get_data_shape()
        columns, rows, frames, *rest = [*sizes, 1, 1]
        if max(rest, default=1) > 1:
            raise RefusedError("The NIfTI file is 4D. Export one 3D volume per file.")
        check_shape(frames, rows, columns, bytes_per_pixel=header.get_data_dtype().itemsize)
        image = version.from_stream(stream)
        pixels = to_bytes(np.asarray(image.dataobj).T.reshape(frames, rows, columns))
    axes = header.get_sform()[:3, :3].T if header["sform_code"] else np.diag(header["pixdim"][1:4])
    scale = _MM_PER_UNIT.get(header.get_xyzt_units()[0], 1.0)
    return Volume(pixels, spacing_from_axes(axes * scale, frames))


def encode(volume: Volume) -> bytes:
    """A size that is unknown is written as 0, never as a made-up 1 mm."""
    known = None not in volume.spacing
    affine = np.diag([*reversed(volume.steps), 1]) if known else None
    image = nibabel.Nifti1Image(volume.pixels.T, affine)
    image.header.set_xyzt_units("mm" if volume.calibrated else "unknown")
    content = image.to_bytes()
    # nibabel would not write a zero itself.
    header = nibabel.Nifti1Header(content[: nibabel.Nifti1Header.sizeof_hdr])
    header["pixdim"][1:4] = [size or 0 for size in reversed(volume.spacing)]
    return bytes(header.binaryblock) + content[header.sizeof_hdr :]


def write(path: Path, volume: Volume) -> None:
    """Gzipped."""
    path.write_bytes(gzip.compress(encode(volume), 1, mtime=0))
