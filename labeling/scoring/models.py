from typing import Any

from django.db import models

from inference.metrics.graf import classify_graf_type
from inference.settings import Architecture
from labeling.scans.models import Manoeuvre, Revision, Scan
from labeling.studies.models import Study


class Task(models.TextChoices):
    ADEQUACY = "adequacy"
    ANATOMY = "anatomy"


ARCHITECTURES = {
    Architecture.DEFAULT.value: "Adequacy: the default",
    Architecture.CNN_LSTM.value: "Adequacy: the paper's CNN-LSTM",
    Architecture.SLICE_CNN.value: "Adequacy: the slice-by-slice CNN",
    Architecture.ANATOMY.value: "Anatomy, from readers' landmarks",
}


class ModelVersion(models.Model):
    name = models.CharField(max_length=100, unique=True)
    task = models.CharField(max_length=20, choices=Task)
    study = models.ForeignKey(
        Study,
        models.PROTECT,
        null=True,
        related_name="model_versions",
        help_text="Null for a starter.",
    )
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    trunk = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="The anatomy model that it reads.",
    )
    onnx = models.FileField()
    weights = models.FileField()
    simulated_only = models.BooleanField()
    architecture = models.CharField(
        max_length=20, choices=ARCHITECTURES, default=Architecture.DEFAULT.value
    )
    about = models.JSONField(default=dict, help_text="The rest of its model card.")
    consent_withdrawn = models.BooleanField(
        default=False, help_text="It learned from a patient who has since withdrawn."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class ActiveModel(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="active_models")
    task = models.CharField(max_length=20, choices=Task)
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    previous = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "task"], name="one_active_model")]


class Score(models.Model):
    """Never overwritten: scoring again adds a row and makes it the current one."""

    COLUMNS = (
        "adequate",
        "adequacy_probability",
        "first_frame",
        "last_frame",
        "best_frame",
        "fhc3d_pct",
        "alpha3d_deg",
        "coverage_pct",
        "alpha_deg",
        "beta_deg",
        "head_diameter_mm",
        "decentred",
        "model_version",
    )

    scan = models.ForeignKey(Scan, models.PROTECT, related_name="scores")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="scores")
    adequacy_version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    anatomy_version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    current = models.BooleanField(default=True)
    adequate = models.BooleanField()
    adequacy_probability = models.FloatField()
    first_frame = models.PositiveIntegerField(null=True)
    last_frame = models.PositiveIntegerField(null=True)
    best_frame = models.PositiveIntegerField(null=True)
    fhc3d_pct = models.FloatField(null=True)
    alpha3d_deg = models.FloatField(null=True)
    coverage_pct = models.FloatField(null=True)
    alpha_deg = models.FloatField(null=True)
    beta_deg = models.FloatField(null=True)
    head_diameter_mm = models.FloatField(null=True)
    decentred = models.BooleanField(null=True)
    model_version = models.CharField(max_length=201)
    details = models.JSONField(help_text="The fields of the result that have no column.")
    created_at = models.DateTimeField(auto_now_add=True)

    reference_adequate: bool | None = None
    """The reference label's adequacy. Not stored: `blinding` sets it for a user who may see it."""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["scan"], condition=models.Q(current=True), name="one_current_score"
            )
        ]
        indexes = [
            models.Index(
                fields=["scan"], condition=models.Q(current=True, decentred=True), name="decentred"
            ),
            models.Index(
                fields=["scan"], condition=models.Q(current=True, fhc3d_pct=None), name="no_fhc3d"
            ),
        ]

    @property
    def deciding_adequate(self) -> bool:
        """The reference label's adequacy if `reference_adequate` is set, else the model's."""
        return self.adequate if self.reference_adequate is None else self.reference_adequate

    @property
    def graf_type(self) -> str | None:
        """The Graf type, for the scan's current age and manoeuvre.

        A scan that the model finds inadequate has none even if readers do not, since the angles
        are the model's.
        """
        return classify_graf_type(
            self.alpha_deg,
            self.beta_deg,
            adequate=self.adequate and self.deciding_adequate,
            decentred=bool(self.decentred),
            stressed=self.scan.manoeuvre == Manoeuvre.STRESSED,
            age_days=self.scan.age_days,
        )

    @property
    def result(self) -> dict[str, Any]:
        """The stored fields of ``inference.scoring.Result``, with `graf_band` derived again."""
        columns = {name: getattr(self, name) for name in self.COLUMNS}
        return {**columns, **self.details, "graf_band": self.graf_type}


class Drawing(models.Model):
    """A score's bulky part, apart so that lists and figures never read it."""

    score = models.OneToOneField(Score, models.CASCADE, related_name="drawing")
    outlines = models.JSONField()
    curve = models.JSONField()
