"""How large a scan may be. Readers check the header's sizes before they decode anything."""

from inference.volumes.volume import NoScanError, RefusedError

MAX_FILE_BYTES = 2 * 1024**3
MAX_FRAMES = 5000
MAX_SIDE = 8192
MIN_SIDE = 8
MAX_PIXELS = 1_000_000_000
MAX_DECODED_BYTES = 2 * 1024**3
MAX_ARCHIVE_FILES = 20_000
MAX_ARCHIVE_BYTES = 4 * 1024**3


def check_file_size(size: int) -> None:
    if size == 0:
        raise NoScanError("The file is empty.")
    if size > MAX_FILE_BYTES:
        raise RefusedError(f"The file is larger than the limit of {MAX_FILE_BYTES // 1024**3} GB.")


def check_archive(files: int, size: int) -> None:
    if files > MAX_ARCHIVE_FILES or size > MAX_ARCHIVE_BYTES:
        raise RefusedError(
            f"The zip unpacks to {files:,} files and {size / 1024**3:.1f} GB; the limit is "
            f"{MAX_ARCHIVE_FILES:,} files and {MAX_ARCHIVE_BYTES // 1024**3} GB."
        )


def check_shape(frames: int, rows: int, columns: int, *, bytes_per_pixel: int = 1) -> None:
    if frames < 1:
        raise RefusedError("The file holds no frames.")
    if frames > MAX_FRAMES:
        raise RefusedError(f"The scan has {frames:,} frames; the limit is {MAX_FRAMES:,}.")
    if not MIN_SIDE <= min(rows, columns) <= max(rows, columns) <= MAX_SIDE:
        raise RefusedError(
            f"The frames are {columns} x {rows} pixels; "
            f"each side must be from {MIN_SIDE} to {MAX_SIDE:,}."
        )
    pixels = frames * rows * columns
    if pixels > MAX_PIXELS or pixels * bytes_per_pixel > MAX_DECODED_BYTES:
        raise RefusedError(
            f"The scan has {pixels:,} pixels; the limit is {MAX_PIXELS:,} pixels "
            f"or {MAX_DECODED_BYTES // 1024**3} GB once decoded."
        )
