from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("readings", "0003_server_and_dashboards"),
        ("scans", "0003_server_and_dashboards"),
        ("training", "0003_upgrade_records"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="snapshotentry",
            index=models.Index(
                fields=["run", "scan", "split"], name="training_sn_run_id_c0091d_idx"
            ),
        ),
    ]
