from django.contrib.auth.models import AbstractUser
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

MAX_AGE_DAYS = 3650


class User(AbstractUser):
    may_invite = models.BooleanField(
        default=True,
        help_text="False for someone who was invited, until they are made a coordinator.",
    )


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Method(models.TextChoices):
    LEARNED = "learned", "Learned (recommended)"
    CLASSICAL = "classical", "Classical (the dynamic paper's pipeline; volumes only)"


class Study(models.Model):
    name = models.CharField(max_length=200)
    simulated = models.BooleanField(default=False)
    method = models.CharField(
        "measurement method",
        max_length=20,
        choices=Method,
        default=Method.LEARNED,
        help_text="Applies to scans scored from now on.",
    )
    readers_per_scan = models.PositiveSmallIntegerField(
        default=1, validators=[MinValueValidator(1), MaxValueValidator(20)]
    )
    tolerance_frames = models.PositiveSmallIntegerField(
        "tolerance in frames",
        default=5,
        help_text="Readers agree when their first frames, and their last, are this close.",
    )
    repeat_percent = models.PositiveSmallIntegerField(
        "hidden repeats, %",
        default=0,
        validators=[MaxValueValidator(50)],
        help_text="The share of a reader's scans that come back unannounced.",
    )
    assisted = models.BooleanField(
        "assisted reading",
        default=False,
        help_text="Show readers the model's suggestion. Test patients are still read blind.",
    )
    least_sure_first = models.BooleanField(
        "read the least sure scans first",
        default=False,
        help_text="Active learning. Test patients' scans come at their usual rate.",
    )
    enrolment_target = models.PositiveIntegerField(
        "enrolment target, patients", null=True, blank=True
    )
    train_after_labels = models.PositiveIntegerField(
        "retrain after this many new or changed labels", default=50, help_text="0 turns this off."
    )
    train_every_days = models.PositiveSmallIntegerField(
        "retrain every this many days",
        default=0,
        help_text="Only if a label has changed. 0 turns this off.",
    )
    promotion_needs_approval = models.BooleanField(
        "a coordinator approves each adequacy model",
        default=False,
        help_text="An anatomy model always needs approval.",
    )
    locked_at = models.DateTimeField(null=True, help_text="While set, no label can change.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Demo(models.Model):
    """The accounts that ``ddhlab serve --demo`` made for its study."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="demo")
    coordinator = models.ForeignKey(User, models.PROTECT, related_name="+")
    reader = models.ForeignKey(User, models.PROTECT, related_name="+")
    colleagues = models.ManyToManyField(User, related_name="+", help_text="More simulated readers.")


class Role(models.TextChoices):
    COORDINATOR = "coordinator"
    READER = "reader"
    ADJUDICATOR = "adjudicator"
    OPERATOR = "operator"
    OBSERVER = "observer"


class Membership(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    site = models.CharField(max_length=100, blank=True, help_text="Where an operator works.")
    lists_scores = models.BooleanField(
        default=False, help_text="This coordinator asked to see scores in lists."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user", "role"], name="one_role_once")
        ]


class Invitation(models.Model):
    """A link that lets one person join a study. Only its hash is stored."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    note = models.CharField(max_length=100, blank=True, help_text="Whom it is for.")
    roles = models.JSONField()
    site = models.CharField(max_length=100, blank=True)
    invited_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()


class Consent(models.TextChoices):
    GIVEN = "given"
    PENDING = "pending"
    WITHDRAWN = "withdrawn"


class Finding(models.TextChoices):
    NORMAL = "normal"
    LAX = "lax"
    DISLOCATABLE = "dislocatable"
    REDUCIBLE = "reducible"
    NOT_REDUCIBLE = "not_reducible", "Not reducible"


class Split(models.TextChoices):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Patient(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="patients")
    code = models.CharField(max_length=100)
    number = models.PositiveIntegerField(help_text="The order of enrolment, from 0.")
    split = models.CharField(max_length=20, choices=Split)
    pseudonym = models.CharField(
        max_length=40, blank=True, help_text="Of the ID that scanners send."
    )
    sex = models.CharField(max_length=10, blank=True)
    affected_hip = models.CharField(max_length=10, blank=True)
    family_history = models.BooleanField(null=True)
    first_born = models.BooleanField(null=True)
    breech = models.BooleanField(null=True)
    caesarean = models.BooleanField(null=True)
    genetic_syndrome = models.BooleanField(null=True)
    consent = models.CharField(max_length=20, choices=Consent, blank=True)
    registered = models.BooleanField(
        default=True, help_text="A person or a roster entered it, so it is kept without scans."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "code"], name="one_patient_per_code"),
            models.UniqueConstraint(fields=["study", "number"], name="one_patient_per_number"),
            models.UniqueConstraint(
                fields=["study", "pseudonym"],
                condition=~models.Q(pseudonym=""),
                name="one_patient_per_id",
            ),
        ]


class Exam(models.Model):
    """One visit."""

    patient = models.ForeignKey(Patient, models.PROTECT, related_name="exams")
    label = models.CharField(max_length=100, blank=True)
    day = models.DateField()
    age_days = models.PositiveSmallIntegerField(null=True)
    site = models.CharField(max_length=100, blank=True)
    operator = models.CharField(max_length=100, blank=True)
    scanner = models.CharField(max_length=100, blank=True)
    left_finding = models.CharField(max_length=20, choices=Finding, blank=True)
    right_finding = models.CharField(max_length=20, choices=Finding, blank=True)
    registered = models.BooleanField(
        default=True, help_text="A person or a roster entered it, so it is kept without scans."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["patient", "label"],
                condition=~models.Q(label=""),
                name="one_exam_per_label",
            )
        ]


class AuditEvent(models.Model):
    """Append-only: the database itself refuses to change or delete a row."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="events")
    user = models.ForeignKey(User, models.PROTECT, null=True)
    action = models.CharField(max_length=50)
    subject = models.CharField(max_length=200, blank=True)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["user", "subject", "at"]),
            models.Index(fields=["study", "action"]),
        ]
