"""A simulated 38-hip dynamic study, through upload and scoring."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.cohorts import in_parallel
from benchmarks.tables import table
from inference.simulation.hip import Condition
from inference.simulation.scanner import draw_scanner
from inference.simulation.scans import PAPER_SHAPE, draw_clear_hip, hold_probe, simulate
from tests.support.scans import as_nifti
from tests.support.site import Site

HIPS = 38


def _hip(number):
    """Every third is dysplastic and lax. Each volume has its own pose and speckle."""
    rng, lax = np.random.default_rng((520, number)), number % 3 == 0
    scanner = draw_scanner(np.random.default_rng(520), zoom=2)
    neutral = draw_clear_hip(rng, Condition.DYSPLASTIC if lax else Condition.NORMAL)
    held = {"neutral": neutral, "stressed": neutral.stressed(rng, lax=lax)}
    return {
        (repeat, name): as_nifti(
            simulate(hold_probe(held[name], None, rng), PAPER_SHAPE, scanner=scanner)[0]
        )
        for repeat, name in product((1, 2), held)
    }


def report():
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        person = site.admin
        study = person.new_study()
        scans = [
            person.upload(
                study,
                content,
                f"P{n // 2}",
                ("left", "right")[n % 2],
                repeat=repeat,
                manoeuvre=name,
            )
            for n, volumes in enumerate(in_parallel(_hip, HIPS))
            for (repeat, name), content in volumes.items()
        ]
        for scan in scans:
            person.await_scoring(scan)
        figures = person.call("GET", f"studies/{study}/repeatability/")
    rows = [
        [
            metric,
            one["n"],
            "{:.2f} ({:.2f} to {:.2f})".format(one["icc"], *one["icc_ci"]),
            "{:.1f} to {:.1f}".format(*one["limits_of_agreement"]),
        ]
        for metric, one in figures.items()
    ]
    table(
        f"Test and retest of {HIPS} simulated hips",
        ["Value", "Hips", "ICC(A,1)", "Limits of agreement"],
        rows,
    )
