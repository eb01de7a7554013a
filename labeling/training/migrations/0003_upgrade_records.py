from typing import Any

from django.db import migrations
from django.db.models import Count, Exists, F, OuterRef, Subquery


def upgrade(apps: Any, editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model(name).objects

    # A study that is under way does not begin to change its model unasked.
    rows("studies.Study").update(train_after_labels=0)

    rows("scoring.ModelVersion").filter(task="anatomy").update(architecture="anatomy")
    for active in list(rows("scoring.ActiveModel").filter(task="adequacy")):
        rows("scoring.ActiveModel").create(
            study_id=active.study_id, task="anatomy", version=active.version.trunk
        )
        rows("scoring.ActiveModel").filter(pk=active.pk).update(previous=active.version.parent)

    labels = rows("readings.ReferenceLabel").filter(pk=OuterRef("label"))
    rows("training.SnapshotEntry").update(scan=Subquery(labels.values("scan")))
    runs, rival = (
        rows("training.TrainingRun"),
        rows("scoring.ModelVersion").filter(pk=OuterRef("rival")),
    )
    frozen = Exists(rows("training.SnapshotEntry").filter(run=OuterRef("pk")))
    runs.filter(frozen).update(frozen_at=F("created_at"), trunk=Subquery(rival.values("trunk")))
    runs.exclude(job__state__in=("succeeded", "failed", "cancelled")).update(
        settings={"epochs": 30, "learning_rate": 5e-3, "batch": 32}, losses=[]
    )

    read = rows("readings.Reading").filter(scan=OuterRef("pk"), current=True, purpose="read")
    counted = Subquery(read.values("scan").annotate(n=Count("*")).values("n"))
    rows("scans.Scan").filter(Exists(read)).update(readings_done=counted)

    seen = rows("readings.Exposure").filter(
        scan=OuterRef("scan"),
        user=OuterRef("reader"),
        shown="readings",
        at__lte=OuterRef("created_at"),
    )
    rows("readings.Measurement").filter(Exists(seen)).update(saw_readings=True)


class Migration(migrations.Migration):
    dependencies = [
        ("training", "0002_server_and_dashboards"),
        ("studies", "0003_append_only_audit"),
        ("scans", "0003_server_and_dashboards"),
        ("scoring", "0003_server_and_dashboards"),
        ("readings", "0003_server_and_dashboards"),
    ]
    operations = [migrations.RunPython(upgrade)]
