"""Runs in Retuve's environment, on a folder of frames and masks. Prints the seconds for each."""

import json
import sys
import time
from pathlib import Path

import nibabel
import numpy as np
from PIL import Image
from retuve.defaults.hip_configs import default_US
from retuve.defaults.manual_seg import manual_predict_us
from retuve.funcs import analyse_hip_2DUS, analyse_hip_3DUS, process_segs_us


def times(path):
    """Reading the masks stands in for its network, so that is not timed."""
    with np.load(path) as given:
        frames = [Image.fromarray(frame).convert("RGB") for frame in given["frames"]]
        masks = nibabel.Nifti1Image(given["masks"].T, np.eye(4))

    def timed(work):
        segmented = manual_predict_us(frames, default_US, seg=masks)
        started = time.perf_counter()
        result = work(lambda *_: segmented)
        return time.perf_counter() - started, result[0]

    whole, scan = (analyse_hip_3DUS, frames) if len(frames) > 1 else (analyse_hip_2DUS, frames[0])
    measuring, hips = timed(lambda given: process_segs_us(default_US, frames, given, {}))
    drawing, result = timed(lambda given: whole(scan, default_US, given, {}))
    assert result is not None
    return {"measuring": measuring, "all": drawing, "measured": any(hip.metrics for hip in hips)}


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).glob("*.npz"))
    times(paths[0])
    print(json.dumps([times(path) for path in paths]))
