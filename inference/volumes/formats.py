"""Telling a file's format from its content, and reading it."""

import errno
import gzip
import importlib
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from inference.volumes import ultrasonix
from inference.volumes.limits import check_file_size
from inference.volumes.volume import NoScanError, RefusedError, Volume

FORMATS = {
    "dicom": "DICOM",
    "nifti": "NIfTI",
    "nrrd": "NRRD",
    "metaimage": "MetaImage",
    "matlab": "MATLAB",
    "picture": "picture",
    "video": "video",
    "ultrasonix": "Ultrasonix",
    "zip": "zip",
}
"""Each reader's module, imported only when a file needs it, and the format's name."""

_SIGNATURES = {
    "dicom": rb".{128}DICM",
    "nrrd": rb"NRRD",
    "metaimage": rb"(\xef\xbb\xbf)?\s*(Comment|ObjectType|NDims)\s*=",
    "matlab": rb"MATLAB",
    "picture": rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM.{4}\0{4}",
    "video": rb".{4}(ftyp(?!hei|mif|avif)|moov|mdat|wide)|RIFF.{4}AVI ",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "nifti": rb".{344}n\+1|.{4}n\+2",
}
_EXPORT_INSTEAD = "Export a scan-converted (Cartesian) volume as DICOM, NIfTI, NRRD or MetaImage."


def refuse_3d_export(name: str) -> RefusedError:
    return RefusedError(
        f"This is {name}, whose slices are not a rectangular volume. {_EXPORT_INSTEAD}"
    )


def check_name(name: str) -> None:
    """Ultrasonix 3D exports look like plain cines inside: only their name gives them away."""
    suffix = PurePath(name).suffix.lower()
    if suffix in (".3dd", ".3dv"):
        raise refuse_3d_export(f"an Ultrasonix {suffix} export")


def identify(path: Path) -> str:
    """The key of the file's format in ``FORMATS``."""
    check_name(path.name)
    try:
        size = path.stat().st_size
        check_file_size(size)
        with path.open("rb") as file:
            start = file.read(512)
    except OSError as error:
        raise RefusedError(f"The file cannot be opened: {error.strerror}.") from error
    if start.startswith(b"KRETZFILE"):
        raise refuse_3d_export("a GE Voluson .vol (Kretz) file")
    signatures = _SIGNATURES
    if start.startswith(b"\x1f\x8b"):
        with decoding("gzip"), gzip.open(path) as packed:
            start, signatures = packed.read(512), {"nifti": _SIGNATURES["nifti"]}
    for name, signature in signatures.items():
        if re.match(signature, start, re.DOTALL):
            return name
    if ultrasonix.has_header(start):
        return "ultrasonix"
    if re.match(rb"[\x02\x08]\0.\0", start, re.DOTALL):  # DICOM without its preamble.
        return "dicom"
    raise NoScanError(
        "The file is in no format that ddhlab reads: DICOM, NIfTI, NRRD, MetaImage, MATLAB, PNG, "
        "JPEG, TIFF, BMP, MP4, MOV, AVI, Ultrasonix .b8 or .b32, or a zip of these. "
        "Raw pixels need their .mhd or .nhdr header with them."
    )


def read_file(path: Path, kind: str) -> Volume:
    reader = importlib.import_module(f"inference.volumes.{kind}")
    with decoding(FORMATS[kind]):
        volume: Volume = reader.read(path)
    return volume


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Decoders quote header values in their warnings and errors, and those can name a patient."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RefusedError:
        raise
    except Exception as error:  # Decoders meet damage with every kind of exception.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise  # Unpacking filled the disk, which is no fault of the file.
        raise RefusedError(f"The {name} file is damaged or cut short. Export it again.") from None
