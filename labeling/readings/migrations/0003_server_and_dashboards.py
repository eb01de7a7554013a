from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("readings", "0002_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="measurement",
            name="saw_readings",
            field=models.BooleanField(default=False),
        ),
    ]
