import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0003_server_and_dashboards"),
        ("scoring", "0002_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="activemodel",
            name="previous",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scoring.modelversion",
            ),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="about",
            field=models.JSONField(default=dict, help_text="The rest of its model card."),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="architecture",
            field=models.CharField(
                choices=[
                    ("default", "Adequacy: the default"),
                    ("cnn_lstm", "Adequacy: the paper's CNN-LSTM"),
                    ("slice_cnn", "Adequacy: the slice-by-slice CNN"),
                    ("anatomy", "Anatomy, from readers' landmarks"),
                ],
                default="default",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="consent_withdrawn",
            field=models.BooleanField(
                default=False, help_text="It learned from a patient who has since withdrawn."
            ),
        ),
        migrations.AddIndex(
            model_name="score",
            index=models.Index(
                condition=models.Q(("current", True), ("decentred", True)),
                fields=["scan"],
                name="decentred",
            ),
        ),
        migrations.AddIndex(
            model_name="score",
            index=models.Index(
                condition=models.Q(("current", True), ("fhc3d_pct", None)),
                fields=["scan"],
                name="no_fhc3d",
            ),
        ),
    ]
