"""Simulated studies for the training benchmarks. No starter model has seen these hips."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict

import numpy as np

from benchmarks.appearances import ringing
from inference.simulation.scanner import draw_unusual_scanner
from inference.simulation.scans import PAPER_SHAPE, draw_case, simulate, true_landmarks
from tests.support.scans import as_nifti

VOLUMES, EACH_PATIENT = 200, 8
HABIT = 0.2
"""The simulated reader leaves out this share of the diagnostic frames at each end."""


def in_parallel(work, count):
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(work, range(count))


def narrowed(truth):
    trim = round(HABIT * (truth.last_frame - truth.first_frame))
    return truth.first_frame + trim, truth.last_frame - trim


def study_scan(number):
    """A volume from the study's one unusual scanner, and the truth about it."""
    case = draw_case(np.random.default_rng((510, number)))
    scanner = draw_unusual_scanner(np.random.default_rng(510), zoom=2)
    return simulate(case, PAPER_SHAPE, scanner=scanner)


def labelled_volume(number):
    """That volume as a file, and a reading with a narrower range."""
    volume, truth = study_scan(number)
    if not truth.adequate:
        return as_nifti(volume), {"adequate": False, "reasons": ["other"]}
    first, last = narrowed(truth)
    return as_nifti(volume), {"adequate": True, "first_frame": first, "last_frame": last}


def measured_volume(number):
    """A file from a ringing scanner, and its true landmarks."""
    case = draw_case(np.random.default_rng((501, number)), fault_share=0)
    volume, truth = simulate(case, PAPER_SHAPE)
    return as_nifti(ringing(volume)), asdict(true_landmarks(case, volume, truth.best_frame))
