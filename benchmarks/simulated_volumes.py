"""Both methods against the truth of simulated 200x256x256 volumes."""

from dataclasses import dataclass

import numpy as np

from benchmarks.tables import share, table
from inference.scoring import Method, Result, analyse
from inference.scoring.result import MEASUREMENTS
from inference.simulation.scanner import draw_scanner, draw_unusual_scanner
from inference.simulation.scans import Truth, draw_case, hold_probe, simulate

_EVALUATION = 9
"""A stream of the simulator that training never draws from."""
STRESSED_PAIRS = 40
CLASSICAL_VOLUMES = 60


@dataclass
class Trial:
    unusual: bool
    truth: Truth
    learned: Result
    classical: Result | None = None
    delta_error: float | None = None


def _trials(count, seed, models):
    trials = []
    for index in range(count):
        rng = np.random.default_rng((seed, _EVALUATION, index))
        case, unusual = draw_case(rng), index % 4 == 0
        scanner = (draw_unusual_scanner if unusual else draw_scanner)(rng, zoom=2)
        volume, truth = simulate(case, scanner=scanner)
        trial = Trial(unusual, truth, analyse(volume, models).result)
        adequate_so_far = sum(earlier.truth.adequate for earlier in trials)
        if truth.adequate and adequate_so_far < CLASSICAL_VOLUMES:
            trial.classical = analyse(volume, models, method=Method.CLASSICAL).result
        if truth.adequate and adequate_so_far < STRESSED_PAIRS:
            # One visit has one scanner, but a new pose and new speckle for each volume.
            hip = case.hip.stressed(rng, lax=bool(index % 2))
            volume, stressed_truth = simulate(hold_probe(hip, None, rng), scanner=scanner)
            stressed = analyse(volume, models).result
            if None not in (trial.learned.fhc3d_pct, stressed.fhc3d_pct):
                delta = trial.learned.fhc3d_pct - stressed.fhc3d_pct
                trial.delta_error = delta - (truth.fhc3d_pct - stressed_truth.fhc3d_pct)
        trials.append(trial)
    return trials


def _error(trials, method, field):
    pairs = [(getattr(getattr(t, method), field), getattr(t.truth, field)) for t in trials]
    errors = [abs(found - true) for found, true in pairs if found is not None]
    return f"{np.mean(errors):.1f} ({len(errors)} of {len(pairs)})" if errors else "none"


def _within(trials, method, field):
    results = [(getattr(t, method), getattr(t.truth, field)) for t in trials]
    held = [
        abs(getattr(result, field) - true) <= result.uncertainty[field]
        for result, true in results
        if field in result.uncertainty
    ]
    return f"{np.mean(held):.0%}" if held else "none"


def report(count, seed, models):
    trials = _trials(count, seed, models)
    adequate = [trial for trial in trials if trial.truth.adequate]
    unusual = [trial for trial in adequate if trial.unusual]
    compared = [trial for trial in adequate if trial.classical]
    table(
        "Adequate simulated volumes: mean absolute error (volumes measured)",
        ["Value", "Learned", "Unusual scanners only", "Within the uncertainty"],
        (
            [
                f"{label}, {unit}",
                _error(adequate, "learned", field),
                _error(unusual, "learned", field),
                _within(adequate, "learned", field),
            ]
            for field, (label, unit) in MEASUREMENTS.items()
        ),
    )
    table(
        "Both methods on the same volumes",
        ["Value", "Learned", "Classical", "Classical within its uncertainty"],
        (
            [
                f"{label}, {unit}",
                _error(compared, "learned", field),
                _error(compared, "classical", field),
                _within(compared, "classical", field),
            ]
            for field, (label, unit) in MEASUREMENTS.items()
        ),
    )
    deltas = [abs(trial.delta_error) for trial in trials if trial.delta_error is not None]
    rows = {
        "Adequacy right": share(t.learned.adequate == t.truth.adequate for t in trials),
        "Adequate volumes passed": share(t.learned.adequate for t in adequate),
        "Inadequate volumes caught": share(not t.learned.adequate for t in trials if t.truth.fault),
        "First frame, mean absolute error": _error(adequate, "learned", "first_frame"),
        "Last frame, mean absolute error": _error(adequate, "learned", "last_frame"),
        "ΔFHC3D, mean absolute error": f"{np.mean(deltas):.1f} points ({len(deltas)} pairs)",
        "Decentred hips flagged": share(t.learned.decentred for t in adequate if t.truth.decentred),
        "Centred hips flagged": share(
            t.learned.decentred for t in adequate if not t.truth.decentred
        ),
        "No coronal hip, yet given an angle": share(
            (t.learned.alpha_deg, t.learned.alpha3d_deg) != (None, None)
            for t in trials
            if t.truth.alpha_deg is None
        ),
    }
    table(f"All {count} simulated volumes", ["Measure", "Result"], rows.items())
