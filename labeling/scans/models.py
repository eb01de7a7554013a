from django.db import models

from inference.volumes import Kind
from labeling.studies.models import Exam, Study, User


class ScanStatus(models.TextChoices):
    PROCESSING = "processing"
    READY = "ready"
    REFUSED = "refused"
    WAITING = "waiting", "Waiting in the inbox for its patient or side"


class Side(models.TextChoices):
    LEFT = "left"
    RIGHT = "right"


class Manoeuvre(models.TextChoices):
    NEUTRAL = "neutral"
    STRESSED = "stressed"


class Scan(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="scans")
    status = models.CharField(max_length=20, choices=ScanStatus, default=ScanStatus.PROCESSING)
    error = models.TextField(blank=True)
    exam = models.ForeignKey(Exam, models.PROTECT, null=True, related_name="scans")
    side = models.CharField(max_length=10, choices=Side, blank=True)
    manoeuvre = models.CharField(max_length=10, choices=Manoeuvre, default=Manoeuvre.NEUTRAL)
    repeat = models.PositiveSmallIntegerField(default=1)
    operator = models.CharField(max_length=100, blank=True)
    revision = models.OneToOneField("Revision", models.PROTECT, null=True, related_name="+")
    needs_review = models.BooleanField(
        default=False, help_text="May show burnt-in text, so only coordinators can see it."
    )
    review_version = models.PositiveIntegerField(
        default=1, help_text="Incremented on each return to privacy review, to detect a stale page."
    )
    urgent = models.BooleanField(default=False, help_text="Goes to the front of the reading queue.")
    readings_done = models.PositiveSmallIntegerField(
        default=0, help_text="How many readers have read it. The queue would be slow to count."
    )
    acknowledged = models.BooleanField(
        default=False, help_text="A coordinator has dealt with whatever it needed attention for."
    )
    source_digest = models.CharField(
        max_length=64, blank=True, help_text="Of the pixels as they arrived."
    )
    batch = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="siblings",
        help_text="The first scan of the same zip or folder.",
    )
    pseudonym = models.CharField(max_length=40, blank=True, help_text="Of its header's ID.")
    station = models.CharField(max_length=16, blank=True, help_text="The AE title that sent it.")
    uploaded_by = models.ForeignKey(User, models.PROTECT)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(status=ScanStatus.READY)
                | models.Q(exam__isnull=False, revision__isnull=False),
                name="ready_scans_are_whole",
            ),
            models.UniqueConstraint(
                fields=["study", "source_digest"],
                condition=~models.Q(source_digest=""),
                name="no_duplicate_pixels",
            ),
        ]
        indexes = [
            models.Index(fields=["study", "status", "readings_done", "needs_review", "exam"]),
            models.Index(fields=["exam", "side", "repeat", "manoeuvre", "revision"]),
        ]

    @property
    def stored(self) -> Revision:
        """The current pixels of a ready scan."""
        if self.revision is None:
            raise Revision.DoesNotExist
        return self.revision

    def name_keys(self) -> list[str]:
        """The keys of its file's names, the most exact first."""
        return list(self.file_keys.order_by("pk").values_list("key", flat=True))

    @property
    def has_original_pixels(self) -> bool:
        return self.stored.digest == self.source_digest

    @property
    def age_days(self) -> int | None:
        return self.exam.age_days if self.exam else None


class Upload(models.Model):
    """What is known of a scan until it is ready or refused."""

    scan = models.OneToOneField(Scan, models.CASCADE, related_name="upload")
    held = models.CharField(max_length=32, blank=True, help_text="Its name in quarantine.")
    said = models.JSONField(help_text="The details that its uploader gave.")
    header = models.JSONField(default=dict, help_text="The details that its header gave.")


class FileKey(models.Model):
    """A keyed hash of a name that a scan's file had, so that tables can refer to it."""

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="file_keys")
    key = models.CharField(max_length=32, db_index=True)


class ExpectedFile(models.Model):
    """A roster's word on which file is which."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="expected_files")
    path_key = models.CharField(max_length=32, help_text="Of the path as the roster gave it.")
    key = models.CharField(max_length=32, help_text="Of that path, or of one of its endings.")
    details = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "key", "path_key"], name="one_row_per_file")
        ]


class Barred(models.Model):
    """The hash of a withdrawn patient's pixels, or of their ID, so that intake refuses it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="barred")
    value = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "value"], name="barred_once")]


class ScannerProfile(models.Model):
    """Spacing for the files of one scanner setting that state none."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="scanners")
    name = models.CharField(max_length=100)
    frame_mm = models.FloatField(null=True, help_text="Only if its slices are parallel and even.")
    row_mm = models.FloatField(null=True)
    column_mm = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_profile_per_name")
        ]


class Revision(models.Model):
    """A scan's pixels. A new crop, mask or spacing makes a new revision."""

    scan = models.ForeignKey(Scan, models.PROTECT, related_name="revisions")
    file = models.FileField(blank=True, help_text="Empty once privacy review has erased it.")
    digest = models.CharField(max_length=64, db_index=True)
    kind = models.CharField(max_length=10, choices=[(kind.value, kind.value) for kind in Kind])
    frames = models.PositiveIntegerField()
    rows = models.PositiveIntegerField()
    columns = models.PositiveIntegerField()
    frame_mm = models.FloatField(null=True)
    row_mm = models.FloatField(null=True)
    column_mm = models.FloatField(null=True)
    aspect = models.FloatField(help_text="A pixel's height over its width.")
    crop = models.JSONField(help_text="The ultrasound field: top, left, bottom, right.")
    origin_row = models.PositiveIntegerField(
        default=0, help_text="The index of its first row in the pixels as they arrived."
    )
    origin_column = models.PositiveIntegerField(default=0, help_text="Likewise, its first column.")
    screen_capture = models.BooleanField()
    freehand = models.BooleanField()
    created_at = models.DateTimeField(auto_now_add=True)


class Review(models.Model):
    """A coordinator's decision on which pixels to keep. A return to review deletes it."""

    scan = models.OneToOneField(Scan, models.PROTECT, related_name="review")
    reviewer = models.ForeignKey(User, models.PROTECT)
    crop = models.JSONField()
    masks = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
