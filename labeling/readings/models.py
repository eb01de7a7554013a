import uuid

from django.db import models
from django.db.models import F, Q

from inference.adequacy.criteria import Criterion
from labeling.scans.models import Revision, Scan
from labeling.studies.models import User

CRITERION_CHOICES = [(name.value, name.replace("_", " ").capitalize()) for name in Criterion]


class Purpose(models.TextChoices):
    READ = "read"
    REPEAT = "repeat"
    ADJUDICATION = "adjudication"


class Label(models.Model):
    """A verdict with its frames, from 1 and both included. A change adds a row."""

    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    current = models.BooleanField(default=True)
    adequate = models.BooleanField()
    first_frame = models.PositiveIntegerField(null=True)
    last_frame = models.PositiveIntegerField(null=True)
    reasons = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                condition=Q(adequate=False, first_frame=None, last_frame=None)
                | Q(
                    adequate=True,
                    first_frame__isnull=False,
                    last_frame__isnull=False,
                    first_frame__gte=1,
                    last_frame__gte=F("first_frame"),
                ),
                name="%(class)s_has_a_range_if_adequate",
            )
        ]


class Reading(Label):
    scan = models.ForeignKey(Scan, models.PROTECT, related_name="readings")
    reader = models.ForeignKey(User, models.PROTECT, related_name="readings")
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.READ)
    best_frame = models.PositiveIntegerField(null=True)
    comment = models.TextField(blank=True)
    saw_model = models.BooleanField(help_text="The reader had been shown the model's answer.")
    saw_readings = models.BooleanField(help_text="The reader had been shown another reading.")
    seconds = models.FloatField(null=True)
    imported = models.BooleanField(
        default=False, help_text="From a table, so not known to be blind."
    )

    class Meta:
        constraints = [
            *Label.Meta.constraints,
            models.UniqueConstraint(
                fields=["scan", "reader", "purpose"],
                condition=Q(current=True),
                name="one_current_reading",
            ),
        ]

    @property
    def blind(self) -> bool:
        return not (self.saw_model or self.saw_readings or self.imported)


class Source(models.TextChoices):
    LONE = "lone", "one reading"
    AGREEMENT = "agreement", "the readers' agreement"
    ADJUDICATION = "adjudication", "an adjudicator's decision"


class ReferenceLabel(Label):
    """What training uses."""

    scan = models.ForeignKey(Scan, models.PROTECT, related_name="references")
    source = models.CharField(max_length=20, choices=Source)
    readings = models.ManyToManyField(Reading, related_name="+")

    class Meta:
        constraints = [
            *Label.Meta.constraints,
            models.UniqueConstraint(
                fields=["scan"], condition=Q(current=True), name="one_current_reference"
            ),
        ]


class Dispute(models.Model):
    """Exists while a scan's readers disagree and no adjudicator has decided."""

    scan = models.OneToOneField(Scan, models.PROTECT, related_name="dispute")


class CaseState(models.TextChoices):
    OPEN = "open"
    DONE = "done"
    SKIPPED = "skipped"


class Case(models.Model):
    """A scan handed to one person. Its opaque id is all that the reading room knows of it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    scan = models.ForeignKey(Scan, models.PROTECT, related_name="cases")
    reader = models.ForeignKey(User, models.PROTECT, related_name="cases")
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.READ)
    state = models.CharField(max_length=20, choices=CaseState, default=CaseState.OPEN)
    expires_at = models.DateTimeField(null=True, help_text="Null if a coordinator assigned it.")
    draft = models.JSONField(null=True)
    version = models.PositiveIntegerField(
        default=0, help_text="Counts saves, to catch a second tab."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scan", "reader", "purpose"], name="one_case_each")
        ]
        indexes = [models.Index(fields=["reader", "state", "closed_at"])]


class Shown(models.TextChoices):
    MODEL = "model"
    READINGS = "readings"


class Exposure(models.Model):
    """A person has been shown an answer for a scan, so no later reading of theirs is blind."""

    scan = models.ForeignKey(Scan, models.PROTECT, related_name="exposures")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    shown = models.CharField(max_length=20, choices=Shown)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scan", "user", "shown"], name="one_exposure_each")
        ]


class Measurement(models.Model):
    """A reader's own landmarks and what follows from them, kept beside the model's score."""

    scan = models.ForeignKey(Scan, models.PROTECT, related_name="measurements")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    reader = models.ForeignKey(User, models.PROTECT, related_name="+")
    current = models.BooleanField(default=True)
    retracted = models.BooleanField(
        default=False, help_text="It is not current, and no figure or model may use it."
    )
    landmarks = models.JSONField()
    fhc3d_pct = models.FloatField(null=True)
    coverage_pct = models.FloatField(null=True)
    alpha_deg = models.FloatField(null=True)
    beta_deg = models.FloatField(null=True)
    head_diameter_mm = models.FloatField(null=True)
    invalid_reason = models.TextField(
        blank=True, default="", help_text="Why the landmarks describe no hip. Its values are null."
    )
    saw_model = models.BooleanField()
    saw_readings = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["scan", "reader"], condition=Q(current=True), name="one_current_measurement"
            )
        ]
