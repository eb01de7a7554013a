from django.db import models
from django.utils import timezone

from inference.settings import Architecture
from labeling.jobs.models import UNFINISHED, Job, State
from labeling.readings.models import Measurement, ReferenceLabel
from labeling.scans.models import Revision, Scan
from labeling.scoring.models import ARCHITECTURES, ModelVersion, Task
from labeling.studies.models import Split, Study, User


class Trigger(models.TextChoices):
    HAND = "hand", "by hand"
    LABELS = "labels", "after new labels"
    SCHEDULE = "schedule", "on schedule"
    ANATOMY = "anatomy", "for a new anatomy model"


class TrainingRun(models.Model):
    """A follow-up has no job until the run before it ends."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="runs")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    trigger = models.CharField(max_length=20, choices=Trigger, default=Trigger.HAND)
    architecture = models.CharField(
        max_length=20, choices=ARCHITECTURES, default=Architecture.DEFAULT.value
    )
    seed = models.PositiveIntegerField()
    settings = models.JSONField(default=dict)
    frozen_at = models.DateTimeField(null=True, help_text="When its snapshot was taken.")
    rival = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    """The active model that it must beat."""
    trunk = models.ForeignKey(
        ModelVersion,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="The anatomy model that was active when it started.",
    )
    stage = models.CharField(max_length=100, blank=True)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    expected_end = models.DateTimeField(null=True)
    log = models.TextField(blank=True)
    losses = models.JSONField(default=list, help_text="One for each epoch.")
    validation_losses = models.JSONField(default=list)
    checkpoint = models.FileField(blank=True)
    model_version = models.OneToOneField(
        ModelVersion, models.PROTECT, null=True, related_name="run"
    )
    evaluation = models.JSONField(null=True, help_text="By split, then for candidate and active.")
    reader_disagreement = models.JSONField(
        null=True, help_text="In frames, between blind readers of the test patients."
    )
    promoted = models.BooleanField(default=False)
    awaiting_approval = models.BooleanField(default=False)
    gate_reason = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def task(self) -> Task:
        return Task.ANATOMY if self.architecture == Architecture.ANATOMY else Task.ADEQUACY

    @property
    def status(self) -> str:
        return self.job.state if self.job else State.QUEUED

    @property
    def unfinished(self) -> bool:
        return self.status in UNFINISHED

    @property
    def error(self) -> str:
        return self.job.error if self.job else ""

    @property
    def seconds_left(self) -> int | None:
        if self.status != State.RUNNING or self.expected_end is None:
            return None
        left = round((self.expected_end - timezone.now()).total_seconds())
        return left if left > 0 else None


class SnapshotEntry(models.Model):
    """One label or measurement, its pixels and its split, as they were when a run started.

    Withdrawal of consent leaves a tombstone: an entry with only its split.
    """

    run = models.ForeignKey(TrainingRun, models.PROTECT, related_name="snapshot")
    scan = models.ForeignKey(Scan, models.PROTECT, null=True, related_name="+")
    label = models.ForeignKey(ReferenceLabel, models.PROTECT, null=True, related_name="+")
    measurement = models.ForeignKey(Measurement, models.PROTECT, null=True, related_name="+")
    revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    split = models.CharField(max_length=20, choices=Split)
    prediction = models.JSONField(null=True, help_text="The candidate's, on a test patient.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "label"], name="one_entry_per_label")]
        # Or SQLite reads a run's whole snapshot to find one scan in it.
        indexes = [models.Index(fields=["run", "scan", "split"])]


class CachedFeatures(models.Model):
    """What a run read from a scan, so that the next need not decode it. Safe to delete."""

    revision = models.OneToOneField(Revision, models.CASCADE, related_name="+")
    key = models.CharField(max_length=150, help_text="The release and the anatomy model.")
    arrays = models.BinaryField()
