"""How much the training benchmark's result owes to its split, which a site draws at random."""

from collections import defaultdict

import numpy as np

from benchmarks.cohorts import EACH_PATIENT, VOLUMES, in_parallel, narrowed, study_scan
from benchmarks.tables import share, table
from inference.adequacy.evaluation import evaluate, predict
from inference.adequacy.labels import Example
from inference.gates import adequacy_gate
from inference.models import Card, starter_models
from inference.scoring.analysis import extract_features

DRAWS = 20


def _example(number):
    volume, truth = study_scan(number)
    span = tuple(frame - 1 for frame in narrowed(truth)) if truth.adequate else None
    features = extract_features(volume, starter_models().anatomy)
    return Example(features, span, number // EACH_PATIENT)


def _split(examples, draw):
    """Training, validation and test scans, by blocks of five patients as on a site.

    The places rotate, so that five draws in a row test every patient once.
    """
    blocks = np.arange(VOLUMES // EACH_PATIENT).reshape(-1, 5)
    fifths = (np.random.default_rng(draw // 5).permuted(blocks, axis=1).ravel() + draw) % 5
    parts = ((0, 1, 2), (3,), (4,))
    return [[one for one in examples if fifths[one.patient] in part] for part in parts]


def _judged(model, examples):
    return evaluate([predict(model, one) for one in examples])


def report():
    from inference.adequacy.training import train_adequacy
    from inference.export import export

    examples, starter = list(in_parallel(_example, VOLUMES)), starter_models().adequacy
    tests, gates = defaultdict(list), []
    for draw in range(DRAWS):
        training, validation, test = _split(examples, draw)
        network = train_adequacy(training, validation=validation, parent=starter.weights, seed=draw)
        default = export(network, Card("retrained", simulated_only=True))
        gates.append(adequacy_gate(_judged(default, validation), _judged(starter, validation)))
        tests["The starter"].append(_judged(starter, test))
        tests["The default"].append(_judged(default, test))

    rows = []
    for name, found in tests.items():
        right = [one.accuracy for one in found]
        errors = [(one.first_frame_error, one.last_frame_error) for one in found]
        rows.append(
            [
                name,
                f"{np.mean(right):.1%} ({min(right):.1%})",
                share(accuracy >= 0.96 for accuracy in right),
                f"{np.mean(errors):.1f} ({np.max(errors):.1f})",
            ]
        )
    header = ["Model", "Volumes right", "Splits at 96% or more", "Frame error"]
    table(f"On the test patients: the mean of {DRAWS} splits, and the worst", header, rows)
    print(f"\nPromoted: {share(gate.passed for gate in gates)}")
    print(*{gate.reason for gate in gates if not gate.passed}, sep="\n")
