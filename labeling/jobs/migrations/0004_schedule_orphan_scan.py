from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Max
from django.utils import timezone


def schedule_orphan_scan(apps: Apps, schema_editor: object) -> None:
    """Record when the earlier release last ran. A new database has no jobs, and needs no scan."""
    jobs = apps.get_model("jobs", "Job").objects.aggregate(Max("touched_at"), Max("finished_at"))
    presence = apps.get_model("jobs", "Presence").objects.aggregate(Max("seen_at"))
    if times := [time for time in (jobs | presence).values() if time]:
        apps.get_model("jobs", "PendingOrphanScan").objects.create(
            last_activity_at=max(times), upgraded_at=timezone.now()
        )


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_file_ownership")]

    operations = [migrations.RunPython(schedule_orphan_scan, migrations.RunPython.noop)]
