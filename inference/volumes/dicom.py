"""DICOM ultrasound: one file with one frame or many, or a series of single frames."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset

from inference.volumes.dicom_facts import patient_id, read_facts
from inference.volumes.dicom_pixels import decode
from inference.volumes.dicom_spacing import fans_out, pixel_aspect, slice_order, voxel_spacing
from inference.volumes.formats import refuse_3d_export
from inference.volumes.grey import to_bytes
from inference.volumes.limits import check_shape
from inference.volumes.volume import NoScanError, RefusedError, Volume, real_spacing

# pydicom logs the header values that it finds malformed.
logging.getLogger("pydicom").disabled = True

_MODALITIES = {"US", "OT", "SC", ""}
_ULTRASOUND_CLASSES = ("1.2.840.10008.5.1.4.1.1.3", "1.2.840.10008.5.1.4.1.1.6")
_PHILIPS_3D = ("1.2.840.113543.6.6.1.3.10001", "1.2.840.113543.6.6.1.3.10002")
_NO_IMAGE = "The DICOM file holds no image, or is cut short before it."


def read(path: Path) -> Volume:
    header = _open(path)
    frames = _frames(header)
    return Volume(
        to_bytes(decode(header, frames)),
        voxel_spacing(header, frames),
        pixel_aspect(header),
        screen_capture=True,
        freehand=fans_out(header),
        facts=read_facts(header),
    )


def series_of(path: Path) -> tuple[Hashable, str]:
    """What a single frame shares with the others of its scan, and the patient's ID."""
    header = pydicom.dcmread(path, force=True, defer_size="8 KB")
    _check_vendor(header)
    if "Rows" not in header and not str(header.get("SOPClassUID")).startswith(_ULTRASOUND_CLASSES):
        raise NoScanError(_NO_IMAGE)
    series = header.get("SeriesInstanceUID")
    if not series or int(header.get("NumberOfFrames") or 1) > 1 or "Rows" not in header:
        return None, patient_id(header)
    # Scanners put both hips, and every depth setting, into one series.
    facts = replace(read_facts(header), acquired_on=None)
    return (series, header.Rows, header.Columns, voxel_spacing(header, 1), facts), facts.patient_id


def read_series(paths: Sequence[Path]) -> Volume:
    headers = [pydicom.dcmread(path, force=True, stop_before_pixels=True) for path in paths]
    first = headers[0]
    check_shape(
        len(paths), first.Rows, first.Columns, bytes_per_pixel=max(1, first.BitsAllocated // 8)
    )
    order, between = slice_order(headers)
    pixels = np.concatenate(
        [decode(header := _open(paths[index]), _frames(header)) for index in order]
    )
    _, row, column = voxel_spacing(first, 1)
    return Volume(
        to_bytes(pixels),
        real_spacing(between, row, column),
        pixel_aspect(first),
        screen_capture=True,
        freehand=fans_out(*headers),
        facts=read_facts(first),
    )


def _open(path: Path) -> Dataset:
    header = pydicom.dcmread(path, force=True)
    _check_vendor(header)
    if "PixelData" not in header:
        raise RefusedError(_NO_IMAGE)
    modality = str(header.get("Modality") or "")
    if modality not in _MODALITIES:
        named = modality if modality.isalpha() and len(modality) <= 8 else "another"
        raise RefusedError(f"The DICOM file is not ultrasound: its modality is {named}.")
    return header


def _check_vendor(header: Dataset) -> None:
    """These files' ordinary pixels are only a screenshot of the volume that they hide."""
    if header.get("SOPClassUID") in _PHILIPS_3D or _creator(header, 0x3001, 0x10) == "Philips3D":
        raise refuse_3d_export("a Philips private 3D DICOM file")
    if _creator(header, 0x7FE1, 0x11) == "KRETZ_US" and (0x7FE1, 0x1101) in header:
        raise refuse_3d_export("a GE Kretz volume wrapped in DICOM")


def _creator(header: Dataset, group: int, element: int) -> str:
    return str(header[group, element].value).strip() if (group, element) in header else ""


def _frames(header: Dataset) -> int:
    frames = int(header.get("NumberOfFrames") or 1)
    check_shape(
        frames, header.Rows, header.Columns, bytes_per_pixel=max(1, header.BitsAllocated // 8)
    )
    return frames
