from typing import Any

from django.db import migrations, models

HELP_TEXT = "A person or a roster entered it, so it is kept without scans."


def mark_unregistered_records(apps: Any, editor: Any) -> None:
    """Mark the patients that are newer than a scan of theirs and have no details, and their exams."""
    patients = apps.get_model("studies", "Patient").objects
    earlier_scans = apps.get_model("scans", "Scan").objects.filter(
        exam__patient=models.OuterRef("pk"), created_at__lte=models.OuterRef("created_at")
    )
    risk_factors = ("family_history", "first_born", "breech", "caesarean", "genetic_syndrome")
    patients.filter(
        models.Exists(earlier_scans),
        consent="",
        sex="",
        affected_hip="",
        **dict.fromkeys(risk_factors),
    ).update(registered=False)
    scans = apps.get_model("scans", "Scan").objects.filter(exam=models.OuterRef("pk"))
    apps.get_model("studies", "Exam").objects.filter(
        models.Exists(scans),
        patient__registered=False,
        left_finding="",
        right_finding="",
        operator="",
    ).update(registered=False)


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0003_append_only_audit"),
        ("scans", "0003_server_and_dashboards"),
    ]
    operations = [
        migrations.AddField(
            "exam", "registered", models.BooleanField(default=True, help_text=HELP_TEXT)
        ),
        migrations.AddField(
            "patient", "registered", models.BooleanField(default=True, help_text=HELP_TEXT)
        ),
        migrations.RunPython(mark_unregistered_records, migrations.RunPython.noop),
    ]
