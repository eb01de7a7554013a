"""What a study's labels do to the starter's verdict, on made-up features."""

from dataclasses import replace

import numpy as np
import pytest

from inference.adequacy.criteria import Check
from inference.adequacy.features import FRAME_SIZE, Features
from inference.adequacy.labels import Example
from inference.adequacy.verdict import judge
from inference.models import Card
from inference.settings import DEFAULTS, Architecture

pytestmark = pytest.mark.slow

SHORT = replace(DEFAULTS[Architecture.DEFAULT], epochs=8)
LABRUM = list(Check).index(Check.LABRUM)


def scans(count, seed):
    """Two in five fail one check, which is the labrum as often as all the others."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        margins = rng.uniform(2, 6, len(Check))
        if rng.random() < 0.4:
            margins[LABRUM if rng.random() < 0.5 else rng.integers(len(Check))] = -2
        sequence = rng.normal(0, 0.4, FRAME_SIZE) + rng.normal(0, 0.1, (8, FRAME_SIZE))
        yield Features(8, np.arange(8), np.float32(sequence), np.float32(margins))


def retrained(models, features, verdicts):
    from inference.adequacy.training import train_adequacy
    from inference.export import export

    examples = [
        Example(one, (2, 5) if adequate else None)
        for one, adequate in zip(features, verdicts, strict=True)
    ]
    network = train_adequacy(examples, parent=models.adequacy.weights, seed=0, settings=SHORT)
    return export(network, Card("retrained", simulated_only=True))


def verdicts(model, features):
    return np.array([judge(model, one).adequate for one in features])


def test_two_slips_among_a_dozen_labels_leave_the_starters_verdicts_alone(models):
    few, others = list(scans(12, 0)), list(scans(300, 1))
    labels = verdicts(models.adequacy, few) ^ (np.arange(12) < 2)
    kept = verdicts(retrained(models, few, labels), others) == verdicts(models.adequacy, others)
    assert kept.mean() >= 0.98


def test_readers_who_do_not_ask_for_the_labrum_are_followed(models):
    def lenient(features):
        return [np.delete(one.margins, LABRUM).min() > 0 for one in features]

    study, others = list(scans(120, 0)), list(scans(300, 1))
    model = retrained(models, study, lenient(study))
    assert np.mean(verdicts(models.adequacy, others) == lenient(others)) < 0.85
    assert np.mean(verdicts(model, others) == lenient(others)) > 0.95
