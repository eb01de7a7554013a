"""Beside Retuve. Its package has no network, so it is handed masks, and ddhlab only the pixels."""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.peers.installing import programs_of
from benchmarks.tables import median_ms, seconds, table
from inference.models import starter_models
from inference.scoring import analyse
from inference.scoring.outlines import outlined
from inference.simulation.scans import PAPER_SHAPE
from inference.volumes import read_volume
from tests.support.scans import simulated

STILLS = Path(__file__).parents[3] / "shared/hips/radiopaedia"
BONE, HEAD = 1, 2


def _stills():
    """With the masks that Retuve's own network gave them."""
    for path in sorted((STILLS / "masks").iterdir())[::3]:
        yield read_volume(STILLS / "frames" / path.name), cv2.imread(str(path), 0)[None]


def _volumes(models):
    """With masks drawn from ddhlab's fit."""
    for seed in range(3):
        volume, _ = simulated(100 + seed, shape=PAPER_SHAPE)
        masks = np.zeros_like(volume.pixels)
        for one in analyse(volume, models).outlines:
            mask = masks[one.frame - 1]
            centre, radii = np.int32([one.head_centre, one.head_radii]).tolist()
            cv2.ellipse(mask, centre, radii, 0, 0, 360, HEAD, cv2.FILLED)
            if one.ilium and one.roof:
                cv2.polylines(mask, np.int32([[one.ilium[0], *one.roof]]), False, BONE, 8)
        yield volume, masks


def _row(name, scans, models):
    def drawn(volume):
        analysis = analyse(volume, models)
        outlined(volume, analysis.result.best_frame or 1, analysis.outlines)

    with tempfile.TemporaryDirectory() as folder:
        for number, (volume, masks) in enumerate(scans):
            np.savez(Path(folder, f"{number:03}"), frames=volume.pixels, masks=masks)
        script = [programs_of("retuve") / "python", "-P", Path(__file__).with_name("in_retuve.py")]
        printed = subprocess.run([*script, folder], cwd=folder, capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    theirs = json.loads(printed.stdout.splitlines()[-1])
    assert sum(one["measured"] for one in theirs) > len(scans) / 2
    drawn(scans[0][0])
    ours = [seconds(partial(drawn, volume)) for volume, _ in scans]
    return [
        name,
        median_ms(ours),
        *(median_ms([t[k] for t in theirs]) for k in ("all", "measuring")),
    ]


def report():
    models = starter_models()
    stills, volumes = list(_stills()), list(_volumes(models))
    rows = [
        _row(f"{len(stills)} real stills", stills, models),
        _row(f"{len(volumes)} simulated volumes", volumes, models),
    ]
    header = ["Scans", "ddhlab, from pixels", "Retuve, from masks", "Of which 2D measuring"]
    table("Beside Retuve", header, rows)
