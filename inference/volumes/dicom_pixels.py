"""A DICOM file's pixel data as grey frames, decoded one at a time to spare memory."""

import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, get_decoder

from inference.volumes.grey import luma
from inference.volumes.volume import RefusedError

type Frame = tuple[NDArray[Any], str]
"""Pixels in their stored colour space, and its name."""

_BEYOND_PILLOW = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)


def decode(header: Dataset, frames: int) -> NDArray[Any]:
    palette = _palette(header) if header.PhotometricInterpretation == "PALETTE COLOR" else None
    stack, count = None, 0
    for count, (frame, colours) in enumerate(_stored_frames(header, frames), 1):
        if palette is not None:
            frame = palette[frame]
        elif frame.ndim == 3:  # YBR already holds the luma.
            frame = luma(frame) if colours == "RGB" else frame[..., 0]
        if stack is None:
            stack = np.empty((frames, *frame.shape), frame.dtype)
        stack[count - 1] = frame
    if stack is None or count < frames:
        raise RefusedError(f"The DICOM file is cut short: it holds {count} of {frames} frames.")
    return ~stack if header.PhotometricInterpretation == "MONOCHROME1" else stack


def _stored_frames(header: Dataset, frames: int) -> Iterator[Frame]:
    syntax = _syntax(header)
    colours = header.PhotometricInterpretation
    if unpack := _own_decoder(syntax, colours):
        for data in generate_frames(header.PixelData, number_of_frames=frames):
            yield _with_sign(header, unpack(header, data)), colours
        return
    try:
        decoder = get_decoder(syntax)
    except NotImplementedError:
        decoder = None
    if decoder is None or not decoder.is_available:
        raise RefusedError(
            "The DICOM file is compressed as video or in another way that is not read. "
            "Export it uncompressed, or as JPEG, JPEG-LS, JPEG 2000 or RLE."
        )
    for frame, stored in decoder.iter_array(header, raw=True):
        yield frame, str(stored["photometric_interpretation"])


def _syntax(header: Dataset) -> uid.UID:
    return header.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian).value


def _own_decoder(syntax: uid.UID, colours: str) -> Callable[[Dataset, bytes], NDArray[Any]] | None:
    if syntax in _BEYOND_PILLOW:
        return _deep_jpeg
    if syntax in uid.JPEGLSTransferSyntaxes:
        return _jpeg_ls
    return _jpeg_luma if syntax == uid.JPEGBaseline8Bit and colours.startswith("YBR") else None


def _with_sign(header: Dataset, frame: NDArray[Any]) -> NDArray[Any]:
    """A JPEG stream holds bits. Only the header says that the top one is a sign."""
    if not header.get("PixelRepresentation"):
        return frame
    unused = max(8 * frame.itemsize - header.BitsStored, 0)
    return frame.view(f"i{frame.itemsize}") << unused >> unused


def _jpeg_luma(header: Dataset, data: bytes) -> NDArray[Any]:
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        if image.size != (header.Columns, header.Rows):
            raise ValueError("The frame's size belies the header.")
        image.draft("L", None)  # Skips the colour channels, which halves the work.
        return np.asarray(image)


def _deep_jpeg(header: Dataset, data: bytes) -> NDArray[Any]:
    """Lossless and 12-bit JPEG. pydicom's own choice for them, GDCM, aborts on damaged data."""
    from imagecodecs import jpeg8_decode  # noqa: PLC0415 - few files need it

    if not data.rstrip(b"\0\xff").endswith(b"\xff\xd9"):
        raise ValueError("The frame is cut short.")
    shape = (header.Rows, header.Columns, header.SamplesPerPixel)
    # The same space in and out leaves the colours as they are stored.
    space = "RGB" if shape[2] == 3 else "GRAYSCALE"
    frame = np.empty(
        shape if shape[2] == 3 else shape[:2], "u1" if header.BitsStored <= 8 else "u2"
    )
    return jpeg8_decode(data, colorspace=space, outcolorspace=space, out=frame)


def _jpeg_ls(header: Dataset, data: bytes) -> NDArray[Any]:
    """pydicom's own choice for JPEG-LS, pyjpegls, takes a compiler to install."""
    from imagecodecs import jpegls_decode  # noqa: PLC0415 - few files need it

    samples = header.Rows * header.Columns * header.SamplesPerPixel
    # The buffer holds 16 bits a sample, and stops a stream that claims a larger frame.
    frame = jpegls_decode(data, out=bytearray(2 * samples))  # type: ignore[arg-type]
    if frame.shape[:2] != (header.Rows, header.Columns) or frame.size != samples:
        raise ValueError("The frame's size belies the header.")
    return frame


def _palette(header: Dataset) -> NDArray[np.uint8]:
    """The grey level of each stored value."""
    values = np.arange(2**header.BitsAllocated, dtype=f"u{header.BitsAllocated // 8}")
    colours = apply_color_lut(values[None], header)[..., :3]
    if not _syntax(header).is_little_endian:
        colours = colours.byteswap()
    if colours.max() > 255:
        colours = colours >> 8
    return np.asarray(luma(colours.astype(np.uint8))[0])
