"""Fine-tuning and judging an anatomy model. Importing this loads TensorFlow."""

from collections import Counter, defaultdict
from dataclasses import asdict

import numpy as np

from inference.anatomy.evaluation import COMPARED, Comparison, evaluate
from inference.anatomy.lessons import Lesson, lessons
from inference.anatomy.tuning import tune_anatomy
from inference.gates import anatomy_gate
from inference.metrics.landmarks import Landmarks
from inference.scoring import analyse
from labeling.scans import pixels
from labeling.scoring import versions
from labeling.studies.models import Split
from labeling.training.attempt import HELD_OUT, Attempt, Outcome, patient_of, revision_of
from labeling.training.progress import JUDGING, READING

LESSONS = {Split.TRAIN.value: 6000, Split.VALIDATION.value: 100}
"""How many pictures are cut from each split's scans, however many those are."""


def learn(attempt: Attempt) -> Outcome:
    taught = _lessons(attempt)
    network = tune_anatomy(
        taught[Split.TRAIN],
        validation=taught[Split.VALIDATION],
        parent=versions.read(attempt.starters.anatomy).weights,
        seed=attempt.run.seed,
        settings=attempt.settings,
        checkpoint=attempt.progress.start_learning(),
        on_epoch=attempt.progress.end_epoch,
    )
    version = attempt.store(network)

    contenders = {"candidate": version, "active": attempt.rival}
    compared: dict[tuple[str, str], list[Comparison]] = defaultdict(list)
    predictions = {}
    held_out = [entry for entry in attempt.snapshot if entry.split in HELD_OUT]
    for entry in attempt.progress.through(held_out, "Judging", JUDGING):
        volume = pixels.load(revision_of(entry))
        reader = {name: getattr(entry.measurement, name) for name in COMPARED}
        for who, contender in contenders.items():
            result = asdict(analyse(volume, attempt.starters.having(contender).models()).result)
            values = {name: result[name] for name in COMPARED}
            compared[entry.split, who].append(
                Comparison(patient_of(entry), entry.scan_id or 0, reader, values)
            )
            if (entry.split, who) == (Split.TEST, "candidate"):
                predictions[entry.pk] = values
    evaluation = {
        split: {who: evaluate(compared[split, who]) for who in contenders} for split in HELD_OUT
    }
    return Outcome(version, evaluation, anatomy_gate(**evaluation[Split.VALIDATION]), predictions)


def _lessons(attempt: Attempt) -> dict[str, list[Lesson]]:
    entries = [entry for entry in attempt.snapshot if entry.split in LESSONS]
    scans, rng = Counter(entry.split for entry in entries), np.random.default_rng(attempt.run.seed)
    taught: dict[str, list[Lesson]] = defaultdict(list)
    for entry in attempt.progress.through(entries, "Reading scan", READING):
        if entry.measurement:
            volume = pixels.load(revision_of(entry))
            marks = Landmarks(**entry.measurement.landmarks)
            count = max(1, LESSONS[entry.split] // scans[entry.split])
            taught[entry.split] += lessons(volume, marks, count, rng)
    return taught
