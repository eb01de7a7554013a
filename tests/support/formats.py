"""Writers for the less common formats."""

import io
import struct
import tempfile
import zlib
from functools import partial
from pathlib import Path

import cv2
import h5py
import nrrd
import pydicom
import scipy.io
from imagecodecs import jpeg8_encode, jpegls_encode
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from tests.support.scans import as_dicom

LOSSLESS = (uid.RLELossless, uid.JPEGLSLossless, uid.JPEGLosslessSV1)


def _written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def as_nrrd(pixels, **header):
    return _written(lambda file: nrrd.write(file, pixels, header, index_order="C"))


def as_picture(frame, kind):
    return _written(lambda file: Image.fromarray(frame).save(file, kind))


def as_tiff(pixels):
    first, *rest = map(Image.fromarray, pixels)
    return _written(lambda file: first.save(file, "TIFF", save_all=True, append_images=rest))


def as_matlab(pixels):
    variables = {"scan": pixels.transpose(1, 2, 0), "gain": 3.0}
    return _written(lambda file: scipy.io.savemat(file, variables))


def as_matlab_73(pixels):
    def write(file):
        with h5py.File(file, "w", userblock_size=512) as hdf:
            hdf["scan"] = pixels.transpose(0, 2, 1)
            hdf["scan"].attrs.create("MATLAB_class", b"uint8", dtype="S5")

    return b"MATLAB 7.3" + _written(write)[10:]


def as_metaimage(pixels, spacing, *, compressed=False, data_file="LOCAL"):
    header = (
        f"ObjectType = Image\nNDims = 3\nCompressedData = {compressed}\nElementType = MET_UCHAR\n"
        f"DimSize = {' '.join(map(str, pixels.shape[::-1]))}\n"
        f"ElementSpacing = {' '.join(map(str, spacing[::-1]))}\nElementDataFile = {data_file}\n"
    )
    data = zlib.compress(pixels.tobytes()) if compressed else pixels.tobytes()
    return header.encode() + (data if data_file == "LOCAL" else b"")


def as_ultrasonix(pixels, kind=4, tag=b""):
    frames, height, width, *channels = pixels.shape
    header = struct.pack("<19i", kind, frames, width, height, 32 if channels else 8, *[0] * 14)
    return header + b"".join(tag + frame.tobytes() for frame in pixels)


def as_compressed_dicom(pixels, syntax, **fields):
    header = pydicom.dcmread(io.BytesIO(as_dicom(pixels, **fields)))
    if syntax == uid.RLELossless:
        header.compress(syntax)
    else:
        jpeg = partial(jpeg8_encode, lossless=True)
        encode = jpegls_encode if syntax == uid.JPEGLSLossless else jpeg
        bits = pixels.view(f"u{pixels.itemsize}") & 2**header.BitsStored - 1
        header.PixelData = encapsulate(
            [encode(frame, bitspersample=header.BitsStored) for frame in bits]
        )
        header.file_meta.TransferSyntaxUID = syntax
    return _written(header.save_as)


def as_series(pixels, spacing, **fields):
    """Single-frame DICOM files by name, whose names run against their order."""
    return {
        f"IM{len(pixels) - index}": as_dicom(
            frame,
            SeriesInstanceUID="1.2.3",
            InstanceNumber=index + 1,
            ImagePositionPatient=[0, 0, index * spacing[0]],
            PixelSpacing=list(spacing[1:]),
            **fields,
        )
        for index, frame in enumerate(pixels)
    }


def as_video(pixels):
    with tempfile.TemporaryDirectory() as folder:
        path, size = Path(folder, "cine.avi"), pixels.shape[:0:-1]
        video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 20, size, isColor=False)
        for frame in pixels:
            video.write(frame)
        video.release()
        return path.read_bytes()
