import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0002_initial"),
        ("studies", "0002_server_and_dashboards"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Barred",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.CharField(max_length=64)),
            ],
        ),
        migrations.AddField(
            model_name="scan",
            name="acknowledged",
            field=models.BooleanField(
                default=False,
                help_text="A coordinator has dealt with whatever it needed attention for.",
            ),
        ),
        migrations.AddField(
            model_name="scan",
            name="readings_done",
            field=models.PositiveSmallIntegerField(
                default=0,
                help_text="How many readers have read it. The queue would be slow to count.",
            ),
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(
                fields=["study", "status", "readings_done", "needs_review", "exam"],
                name="scans_scan_study_i_d6232c_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(
                fields=["exam", "side", "repeat", "manoeuvre", "revision"],
                name="scans_scan_exam_id_be4d5d_idx",
            ),
        ),
        migrations.AddField(
            model_name="barred",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="barred",
                to="studies.study",
            ),
        ),
        migrations.AddConstraint(
            model_name="barred",
            constraint=models.UniqueConstraint(fields=("study", "value"), name="barred_once"),
        ),
    ]
