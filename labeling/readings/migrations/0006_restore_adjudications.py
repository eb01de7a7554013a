from typing import Any

from django.db import migrations
from django.utils import timezone


def enqueue_reference_derivation(apps: Any, editor: Any) -> None:
    """Restore the adjudicators' decisions that readers' edits displaced up to release 0.3.0."""
    decisions = apps.get_model("readings.Reading").objects.filter(
        purpose="adjudication", scan__study__locked_at=None
    )
    for study_id in set(decisions.values_list("scan__study", flat=True)):
        apps.get_model("jobs.Job").objects.create(
            kind="derive references", target=study_id, queue="chores", touched_at=timezone.now()
        )


class Migration(migrations.Migration):
    dependencies = [
        ("readings", "0005_measurement_invalid_reason"),
        ("jobs", "0002_server_and_dashboards"),
        ("scans", "0003_server_and_dashboards"),
        ("studies", "0003_append_only_audit"),
    ]
    operations = [migrations.RunPython(enqueue_reference_derivation, migrations.RunPython.noop)]
