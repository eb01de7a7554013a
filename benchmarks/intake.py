"""Decoding a long colour JPEG cine, beside pydicom's plain way."""

import io
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pydicom
from PIL import Image
from pydicom.encaps import encapsulate

from benchmarks.engine import command_cost, cost
from benchmarks.tables import table
from inference.simulation.scans import PAPER_SHAPE
from tests.support.scans import as_dicom, simulated


def _write_cine(path):
    volume, _ = simulated(100, shape=PAPER_SHAPE)
    frames = []
    for index in range(250):
        file = io.BytesIO()
        picture = Image.fromarray(cv2.resize(volume.pixels[index % 200], (800, 600)))
        picture.convert("RGB").save(file, "JPEG", quality=90, subsampling=1)
        frames.append(file.getvalue())
    header = pydicom.dcmread(io.BytesIO(as_dicom(np.zeros((600, 800, 3), np.uint8), "RGB")))
    header.file_meta.TransferSyntaxUID = pydicom.uid.JPEGBaseline8Bit
    header.PhotometricInterpretation, header.NumberOfFrames = "YBR_FULL_422", len(frames)
    header.PixelData = encapsulate(frames)
    header.save_as(path)


def report():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cine.dcm")
        _write_cine(path)
        plain = "import pydicom, sys; pydicom.dcmread(sys.argv[1]).pixel_array"
        rows = {
            "pydicom's `pixel_array`": cost("-c", plain, path),
            "`ddhlab inspect`": command_cost("inspect", path),
            "`ddhlab score`": command_cost("score", path),
        }
    table(
        "A 250x600x800 colour JPEG cine, from a cold start", ["Work", "Median, peak"], rows.items()
    )
