"""Scans, and files of them, for tests and benchmarks."""

import io
import zipfile
from dataclasses import replace
from functools import cache
from itertools import count

import nibabel
import numpy as np
import pydicom
from PIL import Image
from pydicom.uid import UltrasoundMultiFrameImageStorage, generate_uid

from inference.simulation.hip import Condition
from inference.simulation.scans import draw_clear_hip, hold_probe, simulate
from inference.volumes import Volume

SMALL = (64, 128, 128)
BITS = 10
MARKS = {
    "frame": 1,
    "head_centre": [60, 42],
    "head_edge": [70, 42],
    "rim": [48, 40],
    "lower_limb": [53, 49],
    "ilium_cranial": [20, 40],
    "ilium_caudal": [45, 40],
}
LANDMARK_NAMES = ("head_centre", "head_edge", "ilium_cranial", "ilium_caudal", "rim", "lower_limb")
"""In the order in which the editor asks for them."""
_serial = count(1)


@cache
def simulated(seed, fault=None, condition=Condition.NORMAL, shape=SMALL):
    rng = np.random.default_rng((seed, 8))
    return simulate(hold_probe(draw_clear_hip(rng, condition), fault, rng), shape)


def coded(frames=40, rows=64, columns=80):
    """A volume whose every frame spells its number, from 1, in ten black or white bars."""
    bits = (np.arange(1, frames + 1)[:, None] >> np.arange(BITS)) & 1
    row = bits[:, np.arange(columns) * BITS // columns].astype(np.uint8) * 255
    return Volume(np.repeat(row[:, None], rows, axis=1), (0.5, 0.4, 0.4))


def unique(volume):
    """The volume with two corner pixels changed, so that it is not refused as a duplicate."""
    pixels = volume.pixels.copy()
    pixels[0, -1, -2:] = divmod(next(_serial), 256)
    return replace(volume, pixels=pixels)


def as_nifti(volume):
    frame, row, column = volume.steps
    return nibabel.Nifti1Image(volume.pixels.T, np.diag([column, row, frame, 1])).to_bytes()


def as_zip(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_png(frame):
    file = io.BytesIO()
    Image.fromarray(frame).save(file, "PNG")
    return file.getvalue()


def as_dicom(pixels, colours="MONOCHROME2", **fields):
    header = pydicom.Dataset()
    header.SOPClassUID, header.SOPInstanceUID = UltrasoundMultiFrameImageStorage, generate_uid()
    header.Modality = "US"
    header.set_pixel_data(pixels, colours, 8 * pixels.itemsize)
    header.update(fields)
    file = io.BytesIO()
    header.save_as(file, enforce_file_format=True)
    return file.getvalue()
