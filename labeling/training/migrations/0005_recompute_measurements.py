"""Correct the measurements of releases up to 0.3.0, and flag the models that used wrong ones."""

from collections import defaultdict
from functools import partial
from typing import Any

from django.db import migrations, transaction

from labeling.readings.recomputing import compute_stored_values, had_mirrored_axes, is_default_roof

MIRRORED = "trained_on_mirrored_axes"
INVALID = "trained_on_invalid_landmarks"
EVALUATED = "evaluated_on_wrong_measurements"


def correct_measurements(apps: Any, editor: Any) -> None:
    flag_runs(apps, recompute_measurements(apps))


def recompute_measurements(apps: Any) -> dict[int, str]:
    """Return the fault of each measurement that had one, by id."""
    measurements = apps.get_model("readings.Measurement").objects
    revisions = defaultdict(list)
    for revision in apps.get_model("scans.Revision").objects.filter(
        scan__in=measurements.values("scan")
    ):
        revisions[revision.scan_id].append(revision)
    faults = {}
    events = set()
    displaced = set()
    for row in list(measurements.select_related("revision", "scan").order_by("-pk")):
        key = row.scan_id, row.reader_id
        values = compute_stored_values(row.landmarks, row.revision)
        action = "recomputed a measurement"
        if is_default_roof(row.landmarks, revisions[row.scan_id]):
            faults[row.pk] = INVALID
            action = "retracted a measurement"
            values |= {"current": False, "retracted": True}
            if row.current:
                displaced.add(key)
        else:
            if values["invalid_reason"]:
                faults[row.pk] = INVALID
            elif had_mirrored_axes(row.landmarks, row.revision):
                faults[row.pk] = MIRRORED
            # The reader's own measurement is current again if a default one had replaced it.
            if key in displaced and not row.retracted:
                displaced.remove(key)
                values["current"] = True
        if any(getattr(row, name) != value for name, value in values.items()):
            measurements.filter(pk=row.pk).update(**values)
            events.add((row.scan.study_id, row.scan_id, action))
    for study_id, scan_id, action in sorted(events):
        apps.get_model("studies.AuditEvent").objects.create(
            study_id=study_id, action=action, subject=f"scan {scan_id}"
        )
    return faults


def flag_runs(apps: Any, faults: dict[int, str]) -> None:
    flags = defaultdict(set)
    entries = apps.get_model("training.SnapshotEntry").objects.exclude(measurement=None)
    for run_id, measurement_id, split in entries.values_list("run", "measurement", "split"):
        if measurement_id in faults:
            flags[run_id].add(faults[measurement_id] if split == "train" else EVALUATED)
    for run in list(apps.get_model("training.TrainingRun").objects.filter(pk__in=flags)):
        if version := run.model_version:
            version.about |= dict.fromkeys(sorted(flags[run.pk]), True)
            version.save(update_fields=["about"])
        elif run.checkpoint:
            # An interrupted run starts again, since its checkpoint holds what it learned wrongly.
            transaction.on_commit(partial(run.checkpoint.storage.delete, run.checkpoint.name))
            run.checkpoint = ""
            run.save(update_fields=["checkpoint"])


class Migration(migrations.Migration):
    dependencies = [
        ("training", "0004_index_snapshots_by_scan"),
        ("readings", "0005_measurement_invalid_reason"),
    ]
    operations = [migrations.RunPython(correct_measurements, migrations.RunPython.noop)]
