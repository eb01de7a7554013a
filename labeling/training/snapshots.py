"""The labels that a run may use, and freezing them."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from labeling.readings.models import Measurement, ReferenceLabel
from labeling.scoring.models import Score, Task
from labeling.scoring.versions import active_pair
from labeling.studies.models import Split, Study
from labeling.studies.mutex import acquire_study_mutex
from labeling.training.models import SnapshotEntry, TrainingRun

MIN_PATIENTS = 5


def reference_labels(study: Study) -> QuerySet[ReferenceLabel]:
    return ReferenceLabel.objects.filter(scan__study=study, current=True)


def _material(study: Study, task: Task) -> QuerySet[ReferenceLabel] | QuerySet[Measurement]:
    if task == Task.ADEQUACY:
        return reference_labels(study)
    # Landmarks on a picture that has since been cropped would lie in the wrong place.
    return Measurement.objects.filter(
        scan__study=study,
        current=True,
        invalid_reason="",
        revision=F("scan__revision"),
        scan__needs_review=False,
    ).exclude(scan__exam=None)


def what_is_missing(study: Study, task: Task = Task.ADEQUACY) -> list[str]:
    """Why the study cannot train yet; empty if it can."""
    material, missing = _material(study, task), []
    done = "labelled" if task == Task.ADEQUACY else "measured"
    patients = len(material.values("scan__exam__patient").distinct()[:MIN_PATIENTS])
    if patients < MIN_PATIENTS:
        missing.append(
            f"Training needs {done} scans of {MIN_PATIENTS} patients; there are {patients}."
        )
    for adequate, word in ((True, "adequate"), (False, "inadequate")):
        if task == Task.ADEQUACY and not reference_labels(study).filter(adequate=adequate).exists():
            missing.append(f"No scan is labelled {word} yet.")
    if not missing and not material.filter(scan__exam__patient__split=Split.TRAIN).exists():
        missing.append(f"All {done} patients are held out for validation or test. Add another.")
    return missing


def freeze(run: TrainingRun) -> list[SnapshotEntry]:
    """The run's snapshot. Its first attempt takes it, and notes the models that are active."""
    if run.frozen_at is None:
        _take(run)
    entries = run.snapshot.select_related("label", "measurement", "revision", "scan__exam")
    unusable = Q(scan=None) | Q(measurement__retracted=True) | Q(measurement__invalid_reason__gt="")
    return list(entries.exclude(unusable).order_by("pk"))


@transaction.atomic
def _take(run: TrainingRun) -> None:
    acquire_study_mutex(run.study)
    active = active_pair(run.study)
    run.frozen_at, run.rival, run.trunk = timezone.now(), active.of(run.task), active.anatomy
    run.save(update_fields=["frozen_at", "rival", "trunk"])
    rows = _material(run.study, run.task).order_by("scan", "pk")
    # A scan that was trained on can be moved to a held-out patient, but must not judge a model.
    earlier = SnapshotEntry.objects.filter(run__study=run.study, split=Split.TRAIN)
    trained_on = set(earlier.values_list("scan", flat=True).distinct())
    source = "label_id" if run.task == Task.ADEQUACY else "measurement_id"
    SnapshotEntry.objects.bulk_create(
        SnapshotEntry(run=run, scan_id=scan, revision_id=revision, split=split, **{source: pk})
        for pk, scan, revision, split in rows.values_list(
            "pk", "scan", "scan__revision", "scan__exam__patient__split"
        )
        if split == Split.TRAIN or scan not in trained_on
    )


def unrehearsed(scores: QuerySet[Score], task: Task) -> QuerySet[Score]:
    """Without the scores that a model gave to scans that it had trained on."""
    taught = SnapshotEntry.objects.filter(
        scan=OuterRef("scan"), split=Split.TRAIN, run__model_version=OuterRef(f"{task}_version")
    )
    return scores.exclude(Exists(taught))
