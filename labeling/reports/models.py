from django.db import models

from labeling.jobs.models import UNFINISHED, Job
from labeling.studies.models import Study, User


class ExportKind(models.TextChoices):
    REPORT = "report", "Study report"
    DATASET = "dataset", "Labelled data set"


class Export(models.Model):
    """A file that takes a while to make, and is kept until it is deleted."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="exports")
    kind = models.CharField(max_length=20, help_text="An ExportKind, or a table's file name.")
    filters = models.JSONField(default=dict)
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    file = models.FileField(blank=True)
    size = models.BigIntegerField(default=0)
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def unfinished(self) -> bool:
        return self.job is None or self.job.state in UNFINISHED

    @property
    def title(self) -> str:
        return dict(ExportKind.choices).get(self.kind, self.kind)

    @property
    def filename(self) -> str:
        endings: dict[str, str] = {ExportKind.REPORT: ".pdf", ExportKind.DATASET: ".zip"}
        return f"study-{self.study_id}-{self.kind}{endings.get(self.kind, '')}"
