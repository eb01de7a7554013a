"""One training run, from snapshot to evaluated model."""

from collections import Counter
from dataclasses import asdict
from functools import partial
from importlib import import_module

from labeling.jobs.registry import Commit, JobError
from labeling.readings.agreement import frame_disagreement
from labeling.scoring import versions
from labeling.studies.models import Split
from labeling.studies.mutex import acquire_study_mutex
from labeling.training.attempt import Attempt, Outcome
from labeling.training.models import SnapshotEntry, TrainingRun
from labeling.training.progress import Progress, drop_checkpoint
from labeling.training.promotion import decide
from labeling.training.snapshots import freeze, what_is_missing


def train(run: TrainingRun) -> Commit:
    if run.frozen_at is None and (missing := what_is_missing(run.study, run.task)):
        raise JobError(" ".join(missing))
    snapshot = freeze(run)
    if not (run.job and run.rival and run.trunk):
        raise ValueError("The run has not started.")
    progress, sizes = Progress(run, run.job), Counter(entry.split for entry in snapshot)
    progress.note("The snapshot: " + ", ".join(f"{sizes[split]} {split}" for split in Split) + ".")
    # Imported here so that only a training worker ever loads TensorFlow.
    from labeling.training.device import on_device  # noqa: PLC0415

    task = import_module(f"labeling.training.{run.task}")
    starters = versions.starters_of(versions.active_pair(run.study))
    with on_device(progress):
        outcome: Outcome = task.learn(
            Attempt(run, snapshot, run.rival, run.trunk, starters, progress)
        )
    progress.note(outcome.gate.reason)
    run.evaluation = {
        split: {who: asdict(figures) for who, figures in pair.items()}
        for split, pair in outcome.evaluation.items()
    }
    run.reader_disagreement = frame_disagreement(
        run.snapshot.filter(split=Split.TEST).values("scan")
    )
    outcome.version.about = {
        "parent": outcome.version.parent and outcome.version.parent.name,
        "run": run.pk,
        "seed": run.seed,
        "settings": run.settings,
        "snapshot": dict(sizes),
        "evaluation": {split: pair["candidate"] for split, pair in run.evaluation.items()},
    }
    return partial(_finish, run, outcome)


def _finish(run: TrainingRun, outcome: Outcome) -> None:
    acquire_study_mutex(run.study)
    # A trunk that learned from a withdrawn patient passes that on.
    outcome.version.consent_withdrawn = (
        versions.versions_for(run.study)
        .filter(pk=outcome.version.trunk_id or 0, consent_withdrawn=True)
        .exists()
    )
    outcome.version.save()
    SnapshotEntry.objects.bulk_update(
        [SnapshotEntry(pk=pk, prediction=said) for pk, said in outcome.predictions.items()],
        ["prediction"],
        batch_size=200,
    )
    drop_checkpoint(run)
    TrainingRun.objects.filter(pk=run.pk).update(
        model_version=outcome.version,
        evaluation=run.evaluation,
        reader_disagreement=run.reader_disagreement,
        gate_reason=outcome.gate.reason,
        stage="",
        progress=1,
    )
    if outcome.gate.passed:
        decide(run, outcome.version)
