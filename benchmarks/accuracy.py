"""Accuracy of a model folder on real stills and on simulated volumes that it never trained on."""

import argparse
from pathlib import Path

from benchmarks import real_stills, simulated_volumes
from inference.models import STARTER_FOLDER, Models

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=STARTER_FOLDER)
    parser.add_argument("--hips", type=Path, default=Path("../shared/hips"))
    parser.add_argument("--volumes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    models = Models.load(options.model)
    if options.hips.is_dir():
        real_stills.report(options.hips, models)
    else:
        print(f"Real stills skipped: {options.hips} is not here.")
    if options.volumes:
        simulated_volumes.report(options.volumes, options.seed, models)
