import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("note", models.CharField(blank=True, help_text="Whom it is for.", max_length=100)),
                ("roles", models.JSONField()),
                ("site", models.CharField(blank=True, max_length=100)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="apitoken",
            name="name",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="demo",
            name="colleagues",
            field=models.ManyToManyField(
                help_text="More simulated readers.", related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="exam",
            name="left_finding",
            field=models.CharField(
                blank=True,
                choices=[
                    ("normal", "Normal"),
                    ("lax", "Lax"),
                    ("dislocatable", "Dislocatable"),
                    ("reducible", "Reducible"),
                    ("not_reducible", "Not reducible"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="exam",
            name="right_finding",
            field=models.CharField(
                blank=True,
                choices=[
                    ("normal", "Normal"),
                    ("lax", "Lax"),
                    ("dislocatable", "Dislocatable"),
                    ("reducible", "Reducible"),
                    ("not_reducible", "Not reducible"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="site",
            field=models.CharField(
                blank=True, help_text="Where an operator works.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="patient",
            name="consent",
            field=models.CharField(
                blank=True,
                choices=[("given", "Given"), ("pending", "Pending"), ("withdrawn", "Withdrawn")],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="patient",
            name="genetic_syndrome",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="enrolment_target",
            field=models.PositiveIntegerField(
                blank=True, null=True, verbose_name="enrolment target, patients"
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="least_sure_first",
            field=models.BooleanField(
                default=False,
                help_text="Active learning. Test patients' scans come at their usual rate.",
                verbose_name="read the least sure scans first",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="locked_at",
            field=models.DateTimeField(help_text="While set, no label can change.", null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="promotion_needs_approval",
            field=models.BooleanField(
                default=False,
                help_text="An anatomy model always needs approval.",
                verbose_name="a coordinator approves each adequacy model",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="train_after_labels",
            field=models.PositiveIntegerField(
                default=50,
                help_text="0 turns this off.",
                verbose_name="retrain after this many new or changed labels",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="train_every_days",
            field=models.PositiveSmallIntegerField(
                default=0,
                help_text="Only if a label has changed. 0 turns this off.",
                verbose_name="retrain every this many days",
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="may_invite",
            field=models.BooleanField(
                default=True,
                help_text="False for someone who was invited, until they are made a coordinator.",
            ),
        ),
        migrations.AlterField(
            model_name="membership",
            name="role",
            field=models.CharField(
                choices=[
                    ("coordinator", "Coordinator"),
                    ("reader", "Reader"),
                    ("adjudicator", "Adjudicator"),
                    ("operator", "Operator"),
                    ("observer", "Observer"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(fields=["study", "action"], name="studies_aud_study_i_7dd30b_idx"),
        ),
        migrations.AddField(
            model_name="invitation",
            name="invited_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="invitations",
                to="studies.study",
            ),
        ),
    ]
