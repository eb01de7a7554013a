"""MP4, MOV and AVI, turned as their metadata says."""

import os
from pathlib import Path

import cv2
import numpy as np

from inference.volumes.limits import check_shape
from inference.volumes.volume import Facts, RefusedError, Volume

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read(path: Path) -> Volume:
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    try:
        if not video.isOpened():
            raise RefusedError("The video file is damaged or cut short, or holds no picture.")
        rows, columns = (
            int(video.get(cv2.CAP_PROP_FRAME_HEIGHT)),
            int(video.get(cv2.CAP_PROP_FRAME_WIDTH)),
        )
        # The stated count is an estimate: enough to refuse early, not to size the scan.
        check_shape(max(1, int(0.9 * video.get(cv2.CAP_PROP_FRAME_COUNT))), rows, columns)
        frames = bytearray()
        while (frame := video.read()[1]) is not None:
            check_shape(len(frames) // (rows * columns) + 1, rows, columns)
            frames += cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY).reshape(rows, columns).tobytes()
        wide, tall = video.get(cv2.CAP_PROP_SAR_NUM), video.get(cv2.CAP_PROP_SAR_DEN)
        if video.get(cv2.CAP_PROP_ORIENTATION_META) % 180:
            wide, tall = tall, wide
    finally:
        video.release()
    if not frames:
        raise RefusedError("The video file is damaged or cut short: no frame could be decoded.")
    pixels = np.frombuffer(frames, np.uint8).reshape(-1, rows, columns)
    return Volume(
        pixels,
        aspect=tall / wide if wide > 0 and tall > 0 else 1.0,
        screen_capture=True,
        facts=Facts(cine=True),
    )
