"""PNG, JPEG, BMP and TIFF: stills, stacks, and numbered files that make one sweep."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence

from inference.volumes.grey import to_bytes
from inference.volumes.limits import MAX_SIDE, check_shape
from inference.volumes.volume import RefusedError, Volume


def read(path: Path) -> Volume:
    with _open(path) as image:
        count = _count(image)
        return _stack(
            (ImageSequence.Iterator(image)[index] for index in range(count)), count, "pages"
        )


def read_series(paths: Sequence[Path]) -> Volume:
    def images() -> Iterator[Image.Image]:
        for path in paths:
            with _open(path) as image:
                yield image

    return _stack(images(), len(paths), "numbered pictures")


def is_single(path: Path) -> bool:
    with _open(path) as image:
        return _count(image) == 1


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=["PNG", "JPEG", "TIFF", "BMP"])
    except Image.DecompressionBombError:
        raise RefusedError(f"The picture is larger than {MAX_SIDE:,} pixels a side.") from None


def _count(image: Image.Image) -> int:
    # A camera's JPEG may carry previews as further frames.
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def _stack(images: Iterator[Image.Image], count: int, what: str) -> Volume:
    stack: NDArray[Any] = np.empty(0)
    for index, image in enumerate(images):
        deep = image.mode.startswith(("I", "F"))
        if not index:
            check_shape(count, image.height, image.width, bytes_per_pixel=4 if deep else 1)
        elif sorted(image.size) != sorted(stack.shape[1:]):
            raise RefusedError(f"The {what} differ in size, so they are not one scan.")
        upright = ImageOps.exif_transpose(image)
        grey = np.asarray(upright if deep else upright.convert("L"))
        if not index:
            stack = np.empty((count, *grey.shape), grey.dtype)
        if (grey.shape, grey.dtype) != (stack.shape[1:], stack.dtype):
            raise RefusedError(f"The {what} differ in size or depth, so they are not one scan.")
        stack[index] = grey
    return Volume(to_bytes(stack), screen_capture=True)
