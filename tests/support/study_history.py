"""What years of use leave in a simulated study: cases, exposures, jobs and a trained model."""

import random
from dataclasses import asdict

import numpy as np
from django.utils import timezone

from inference.settings import Architecture
from inference.statistics.classification import discrimination
from labeling.jobs.models import Job
from labeling.readings.models import Case, Exposure, Reading
from labeling.scoring.models import Score
from labeling.scoring.versions import active_pair
from labeling.training.models import SnapshotEntry
from labeling.training.options import settings_for
from labeling.training.snapshots import freeze

DONE = {"state": "succeeded", "touched_at": timezone.now(), "finished_at": timezone.now()}


def add_history(study, scans):
    ours = {"scan__study": study, "scan__gte": scans[0].pk}
    read = list(Reading.objects.filter(**ours).values_list("scan", "reader"))
    Case.objects.bulk_create(
        Case(scan_id=scan, reader_id=reader, state="done", closed_at=timezone.now())
        for scan, reader in read
    )
    Exposure.objects.bulk_create(
        Exposure(scan_id=scan, user_id=reader, shown="model") for scan, reader in read[::3]
    )
    Job.objects.bulk_create(
        Job(kind=kind, target=scan.pk, queue="scoring", **DONE)
        for scan in scans
        for kind in ("intake", "score")
    )
    Score.objects.filter(**ours).update(adequacy_version=add_training_run(study))


def add_training_run(study):
    """A run on every label. Its model is a copy of the starter, and its answers are made up."""
    settings = settings_for(Architecture.DEFAULT)
    run = study.runs.create(seed=0, settings=settings, progress=1, losses=[1, 0.5])
    rng, tested = random.Random(0), [entry for entry in freeze(run) if entry.split == "test"]
    for entry in tested:
        chance = rng.betavariate(*((5, 1) if entry.label.adequate else (1, 5)))
        entry.prediction = {"first_frame": 20, "last_frame": 40, "probability": chance}
        entry.prediction["active_probability"] = (chance + rng.random()) / 2
    SnapshotEntry.objects.bulk_update(tested, ["prediction"], 200)
    figures = discrimination(
        np.array([entry.label.adequate for entry in tested]),
        np.array([entry.prediction["probability"] for entry in tested]),
        np.array([entry.scan.exam.patient_id for entry in tested]),
    )
    ranges = [(e.label.first_frame, e.label.last_frame) for e in tested if e.label.adequate]
    first, last = np.abs(np.subtract(ranges, (20, 40))).mean(axis=0).tolist()
    errors = {"first_frame_error": first, "last_frame_error": last}
    errors["frame_error"] = (first + last) / 2
    both = dict.fromkeys(("candidate", "active"), asdict(figures) | errors)
    version = active_pair(study).adequacy
    version.pk, version.study, version.name = None, study, f"adequacy-simulated-{run.pk}"
    version.save()
    run.model_version, run.evaluation = version, {"test": both, "validation": both}
    run.job = Job.objects.create(kind="train", target=run.pk, queue="training", **DONE)
    run.save()
    return version
