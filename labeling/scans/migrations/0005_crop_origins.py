"""Record where each passed crop starts, and translate landmarks placed before that crop."""

from typing import Any

from django.db import migrations


def record_origins(apps: Any, _: Any) -> None:
    reviews = apps.get_model("scans", "Review").objects.filter(scan__needs_review=False)
    revisions = apps.get_model("scans", "Revision").objects
    measurements = apps.get_model("readings", "Measurement").objects
    for review in reviews.select_related("scan").iterator():
        top, left = review.crop[:2]
        cropped = revisions.filter(scan=review.scan_id).exclude(file="")
        cropped.update(origin_row=top, origin_column=left)
        for measurement in measurements.filter(scan=review.scan_id, revision__file=""):
            measurement.landmarks = {
                name: [value[0] - left, value[1] - top] if isinstance(value, list) else value
                for name, value in measurement.landmarks.items()
            }
            measurement.revision = cropped.earliest("pk")
            measurement.save(update_fields=["landmarks", "revision"])


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0004_repeatable_review"),
        ("readings", "0005_measurement_invalid_reason"),
    ]

    operations = [migrations.RunPython(record_origins, migrations.RunPython.noop)]
