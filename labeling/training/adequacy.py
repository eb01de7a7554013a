"""Training and judging an adequacy model. Importing this loads TensorFlow."""

from collections.abc import Sequence

from inference.adequacy.evaluation import Prediction, evaluate, predict
from inference.adequacy.labels import Example
from inference.adequacy.training import train_adequacy
from inference.gates import adequacy_gate
from labeling.scoring import versions
from labeling.scoring.models import ModelVersion
from labeling.studies.models import Split
from labeling.training.attempt import HELD_OUT, Attempt, Outcome
from labeling.training.examples import read_examples
from labeling.training.models import SnapshotEntry
from labeling.training.progress import JUDGING


def learn(attempt: Attempt) -> Outcome:
    progress, settings = attempt.progress, attempt.settings
    side = settings.side if attempt.architecture.reads_pixels else None
    read = read_examples(attempt.snapshot, attempt.trunk, side, progress)
    examples = dict(zip(attempt.snapshot, read, strict=True))
    network = train_adequacy(
        [example for entry, example in examples.items() if entry.split == Split.TRAIN],
        validation=[one for entry, one in examples.items() if entry.split == Split.VALIDATION],
        parent=versions.read(attempt.starters.adequacy).weights,
        seed=attempt.run.seed,
        architecture=attempt.architecture,
        settings=settings,
        checkpoint=progress.start_learning(),
        on_epoch=progress.end_epoch,
    )
    version = attempt.store(network)

    held_out = [entry for entry in examples if entry.split in HELD_OUT]
    ours = theirs = [examples[entry] for entry in held_out]
    their_view = versions.trunk_of(attempt.rival), versions.read(attempt.rival).picture_side
    if their_view not in ((attempt.trunk, side), (attempt.trunk, None)):
        theirs = read_examples(held_out, *their_view, progress, JUDGING)
    answers = {
        "candidate": _answers(attempt, version, held_out, ours),
        "active": _answers(attempt, attempt.rival, held_out, theirs),
    }
    evaluation = {
        split: {
            who: evaluate([answer for entry, answer in given.items() if entry.split == split])
            for who, given in answers.items()
        }
        for split in HELD_OUT
    }
    predictions = {
        entry.pk: {
            "probability": answer.probability,
            "first_frame": answer.first + 1,
            "last_frame": answer.last + 1,
            "active_probability": answers["active"][entry].probability,
            "active_first_frame": answers["active"][entry].first + 1,
            "active_last_frame": answers["active"][entry].last + 1,
        }
        for entry, answer in answers["candidate"].items()
        if entry.split == Split.TEST
    }
    return Outcome(version, evaluation, adequacy_gate(**evaluation[Split.VALIDATION]), predictions)


def _answers(
    attempt: Attempt,
    version: ModelVersion,
    entries: Sequence[SnapshotEntry],
    examples: Sequence[Example],
) -> dict[SnapshotEntry, Prediction]:
    model, scans = versions.read(version), attempt.progress.through(examples, "Judging", JUDGING)
    return {entry: predict(model, one) for entry, one in zip(entries, scans, strict=True)}
