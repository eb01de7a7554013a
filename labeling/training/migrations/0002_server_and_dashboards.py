import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("readings", "0003_server_and_dashboards"),
        ("scans", "0003_server_and_dashboards"),
        ("scoring", "0003_server_and_dashboards"),
        ("training", "0001_initial"),
    ]

    operations = [
        migrations.RenameField(
            model_name="trainingrun",
            old_name="parent",
            new_name="rival",
        ),
        migrations.AddField(
            model_name="snapshotentry",
            name="measurement",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="readings.measurement",
            ),
        ),
        migrations.AddField(
            model_name="snapshotentry",
            name="prediction",
            field=models.JSONField(help_text="The candidate's, on a test patient.", null=True),
        ),
        migrations.AddField(
            model_name="snapshotentry",
            name="scan",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scans.scan",
            ),
        ),
        migrations.AddField(
            model_name="trainingrun",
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
            model_name="trainingrun",
            name="awaiting_approval",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="checkpoint",
            field=models.FileField(blank=True, upload_to=""),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="expected_end",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="frozen_at",
            field=models.DateTimeField(help_text="When its snapshot was taken.", null=True),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="log",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="reader_disagreement",
            field=models.JSONField(
                help_text="In frames, between blind readers of the test patients.", null=True
            ),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="trigger",
            field=models.CharField(
                choices=[
                    ("hand", "by hand"),
                    ("labels", "after new labels"),
                    ("schedule", "on schedule"),
                    ("anatomy", "for a new anatomy model"),
                ],
                default="hand",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="trunk",
            field=models.ForeignKey(
                help_text="The anatomy model that was active when it started.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scoring.modelversion",
            ),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="validation_losses",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="snapshotentry",
            name="label",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="readings.referencelabel",
            ),
        ),
        migrations.AlterField(
            model_name="snapshotentry",
            name="revision",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scans.revision",
            ),
        ),
        migrations.CreateModel(
            name="CachedFeatures",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="The release and the anatomy model.", max_length=150
                    ),
                ),
                ("arrays", models.BinaryField()),
                (
                    "revision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scans.revision",
                    ),
                ),
            ],
        ),
    ]
