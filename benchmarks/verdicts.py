"""What retraining does to the verdict, by the size of the study and the habits of its reader."""

from functools import partial

import numpy as np

from benchmarks.appearances import ringing
from benchmarks.cohorts import in_parallel, narrowed
from benchmarks.tables import table
from inference.adequacy.labels import Example
from inference.adequacy.verdict import judge
from inference.models import Card, starter_models
from inference.scoring.analysis import extract_features
from inference.simulation.scanner import draw_scanner, draw_unusual_scanner
from inference.simulation.scans import draw_case, simulate
from inference.simulation.scenes import Fault

POOL, JUDGED = 150, 150
"""Training scans are drawn from the first, and every model is judged on the second."""
SIZES, DRAWS = (12, 30, 120), 3
SCANNERS = {"Harsh": 531, "Ringing": 535}
READERS = {
    "Exact": ({None}, 0),
    "Slips on 7%": ({None}, 0.07),
    "Lenient": ({None, Fault.NO_LABRUM, Fault.NO_ISCHIUM}, 0),
}
"""The faults that each accepts, and the share of its training verdicts that are reversed."""


def _scan(scanner, number):
    seed, rings = SCANNERS[scanner], scanner == "Ringing"
    drawn = (draw_scanner if rings else draw_unusual_scanner)(np.random.default_rng(seed), zoom=2)
    volume, truth = simulate(draw_case(np.random.default_rng((seed, number))), scanner=drawn)
    features = extract_features(ringing(volume) if rings else volume, starter_models().anatomy)
    first, last = narrowed(truth) if truth.adequate else (81, 120)
    return features, (first - 1, last - 1), truth.fault


def _retrained(scans, reader, size, draw):
    from inference.adequacy.training import train_adequacy
    from inference.export import export

    (accepted, slips), rng = READERS[reader], np.random.default_rng((size, draw))
    examples = [
        Example(features, span if (fault in accepted) != (rng.random() < slips) else None)
        for features, span, fault in (scans[index] for index in rng.permutation(POOL)[:size])
    ]
    network = train_adequacy(examples, parent=starter_models().adequacy.weights, seed=draw)
    return export(network, Card("retrained", simulated_only=True))


def _accuracy(model, scans, reader):
    return np.mean(
        [
            judge(model, features).adequate == (fault in READERS[reader][0])
            for features, _, fault in scans[POOL:]
        ]
    )


def _rows(scanner, scans):
    for reader in READERS:
        row = [scanner, reader, f"{_accuracy(starter_models().adequacy, scans, reader):.1%}"]
        for size in SIZES:
            models = (_retrained(scans, reader, size, draw) for draw in range(DRAWS))
            found = [_accuracy(model, scans, reader) for model in models]
            row.append(f"{np.mean(found):.1%} ({min(found):.1%})")
        yield row


def report():
    rows = []
    for scanner in SCANNERS:
        rows += _rows(scanner, list(in_parallel(partial(_scan, scanner), POOL + JUDGED)))
    header = ["Scanner", "Reader", "The starter", *(f"{size} scans" for size in SIZES)]
    table(f"Volumes right: the mean of {DRAWS} runs, and the worst", header, rows)
