from django.db import models


class Queue(models.TextChoices):
    SCORING = "scoring"
    TRAINING = "training"
    CHORES = "chores"


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.QUEUED, State.RUNNING)


class Job(models.Model):
    """A piece of background work. This row is the truth; the broker only wakes a worker."""

    kind = models.CharField(max_length=50)
    target = models.BigIntegerField(help_text="The id of the record that the work is about.")
    queue = models.CharField(max_length=20, choices=Queue)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    excused = models.PositiveSmallIntegerField(
        default=0, help_text="Attempts whose ending says nothing against the job itself."
    )
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    touched_at = models.DateTimeField(help_text="The last message sent, or the last heartbeat.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state", "queue"]), models.Index(fields=["kind", "target"])]


class Presence(models.Model):
    """A process's last sign of life."""

    part = models.CharField(max_length=20)
    host = models.CharField(max_length=255)
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "host"], name="one_row_per_host")]


class DoomedFile(models.Model):
    """A stored file that is to be erased. The row lasts until the file is gone."""

    name = models.CharField(max_length=200)
    storage = models.CharField(max_length=20, default="default", help_text="A key of STORAGES.")


class PendingFile(models.Model):
    """Owns a stored file from before it is written until a record refers to it or it is deleted."""

    name = models.CharField(max_length=200, db_index=True)
    storage = models.CharField(max_length=20, help_text="A key of STORAGES.")
    writer = models.CharField(max_length=32, help_text="Identifies one `own_files` block.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    attempt = models.PositiveSmallIntegerField(default=0)
    written = models.BooleanField(default=False)
    revoked = models.BooleanField(default=False, help_text="No record may refer to it any more.")
    created_at = models.DateTimeField(auto_now_add=True)


class PendingLogTruncation(models.Model):
    """Deleted rows may remain in SQLite's write-ahead log. The row lasts until it is truncated."""


class PendingOrphanScan(models.Model):
    """Storage may hold unowned files from a release that had no `PendingFile`."""

    last_activity_at = models.DateTimeField(help_text="Of that release, on this database.")
    upgraded_at = models.DateTimeField()
