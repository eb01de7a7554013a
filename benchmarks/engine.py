"""The analysis of a 200x256x256 volume beside the paper's adequacy network, and the command."""

import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.memory import cold_run
from benchmarks.tables import median_ms, seconds, table
from inference.models import starter_models
from inference.scoring import Method, analyse
from inference.settings import DEFAULTS, Architecture
from inference.simulation.scans import PAPER_SHAPE
from inference.volumes import Volume, nifti
from tests.support.scans import simulated


def command_cost(*arguments):
    return cost("-m", "ddhlab", *arguments)


def cost(*arguments):
    """The time and peak memory of Python with these arguments, from a cold start."""
    times, peaks = zip(*(cold_run(*arguments) for _ in range(3)), strict=True)
    return f"{median_ms(times)}, {max(peaks):.0f} MB"


def report():
    from inference.adequacy.paper_networks import build_cnn_lstm

    # The network's speed does not depend on its weights.
    models, network = starter_models(), build_cnn_lstm(DEFAULTS[Architecture.CNN_LSTM])
    volumes = [simulated(100 + seed, shape=PAPER_SHAPE)[0] for seed in range(8)]
    times = {"paper": [], "learned": [], "upright": [], "classical": []}
    for volume in volumes:
        windows = volume.pixels.reshape(4, 50, 256, 256, 1).astype(np.float32) / 255
        upright = Volume(np.ascontiguousarray(np.rot90(volume.pixels, 1, (1, 2))), volume.spacing)
        for name, work in {
            "paper": lambda windows=windows: network.predict(windows, verbose=0),
            "learned": lambda volume=volume: analyse(volume, models),
            "upright": lambda upright=upright: analyse(upright, models),
            "classical": lambda volume=volume: analyse(volume, models, method=Method.CLASSICAL),
        }.items():
            work()
            times[name].append(seconds(work))
    ratio = statistics.median(times["learned"]) / statistics.median(times["paper"])
    large = Volume(
        volumes[0].pixels.repeat(2, 0).repeat(2, 1).repeat(2, 2),
        tuple(np.divide(volumes[0].spacing, 2)),
    )
    still = Volume(large.pixels[200:201], screen_capture=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hip.nii.gz")
        nifti.write(path, volumes[0])
        rows = {
            "The paper's CNN-LSTM, adequacy alone": median_ms(times["paper"]),
            "Adequacy and all measurements": (
                f"{median_ms(times['learned'])} ({ratio:.2f} of that)"
            ),
            "The same, stored upright": median_ms(times["upright"]),
            "The same, 400x512x512": median_ms(
                [seconds(lambda: analyse(large, models)) for _ in range(5)]
            ),
            "A 512x512 still": median_ms(
                [seconds(lambda: analyse(still, models)) for _ in range(5)]
            ),
            "The classical method": median_ms(times["classical"]),
            "`ddhlab score`, cold start": command_cost("score", path),
            "`ddhlab score --method classical`, cold start": command_cost(
                "score", "--method=classical", path
            ),
            "`ddhlab inspect`, cold start": command_cost("inspect", path),
        }
    table("Analysis of a simulated 200x256x256 volume", ["Work", "Median"], rows.items())
