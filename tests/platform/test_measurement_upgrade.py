"""Measurements that releases up to 0.3.0 stored, in a database or in a data set."""

import io
import json
import zipfile
from importlib import import_module

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from labeling import archives
from labeling.datasets.loading import load_dataset
from labeling.datasets.records import MANIFEST
from labeling.datasets.writing import write_dataset
from labeling.readings.models import Measurement
from labeling.scans.models import Scan
from labeling.scoring.models import ModelVersion
from labeling.scoring.versions import activate
from labeling.studies.access import access_to
from labeling.studies.services import create_study
from labeling.training.models import TrainingRun
from tests.support.scans import MARKS

MIGRATION = "0005_recompute_measurements"
RADIUS = 64 / 5.5
CORRECT = {"landmarks": MARKS | {"labrum": [56, 32]}, "alpha_deg": 60.9, "beta_deg": 45.0}
# The next three hold the values that release 0.3.0 computes for their landmarks.
MIRRORED = {
    "landmarks": CORRECT["landmarks"] | {"ilium_cranial": [40, 40], "ilium_caudal": [75, 40]},
    "alpha_deg": 119.1,
    "beta_deg": 135.0,
}
NO_HIP = {"landmarks": MARKS | {"rim": [53, 49], "lower_limb": [48, 40]}, "alpha_deg": 119.1}
TEMPLATE = {
    "landmarks": {"frame": 1, "labrum": None}
    | {
        name: [80 * 0.58 + x * RADIUS, 32 + y * RADIUS]
        for name, (x, y) in {
            "head_centre": (0, 0),
            "head_edge": (0, -1),
            "ilium_cranial": (-2.6, 0),
            "ilium_caudal": (1.2, 0),
            "rim": (-1.2, 0.1),
            "lower_limb": (-0.7, 0.9),
        }.items()
    },
    "alpha_deg": 58.0,
    "coverage_pct": 50.0,
    "fhc3d_pct": 50.0,
    "head_diameter_mm": 9.3,
}


@pytest.fixture
def store(cast):
    """Store a measurement's revisions, oldest first, as they are."""
    scan = Scan.objects.get(pk=cast.upload())

    def store(*revisions):
        defaults = {"coverage_pct": 60.0, "fhc3d_pct": 64.8, "head_diameter_mm": 8.0}
        for number, fields in enumerate(revisions, 1):
            measurement = scan.measurements.create(
                revision=scan.revision,
                reader=cast.reader.user,
                current=number == len(revisions),
                saw_model=False,
                **defaults | fields,
            )
        return measurement

    return store


def run_migration():
    """Run the migration's function with historical models, on the test's database."""
    apps = MigrationLoader(connection).project_state().apps
    import_module(f"labeling.training.migrations.{MIGRATION}").correct_measurements(apps, None)


@pytest.fixture(params=["migration", "data set"])
def upgrade(request, cast, tmp_path):
    """Return a function that upgrades the stored rows, and lists fields of the result."""

    def upgrade(*fields):
        study = cast.study
        if request.param == "migration":
            run_migration()
        else:
            study = create_study(name="Imported", creator=cast.owner.user)
            path = write_old_dataset(cast, tmp_path / "dataset.zip")
            access = access_to(cast.owner.user, study.pk)
            load_dataset(access=access, path=path, on_progress=lambda fraction: None)
        rows = Measurement.objects.filter(scan__study=study).order_by("pk")
        return list(rows.values_list(*fields))

    return upgrade


def write_old_dataset(cast, path):
    content = io.BytesIO()
    write_dataset(access=cast.access, out=content, on_progress=lambda fraction: None)
    with zipfile.ZipFile(content) as source, path.open("wb") as out, archives.writing(out) as add:
        manifest = json.loads(source.read(MANIFEST))
        for row in manifest["measurements"]:
            del row["invalid_reason"], row["retracted"]
        add(MANIFEST, [json.dumps(manifest).encode()])
        for name in source.namelist():
            if name.startswith("scans/"):
                add(name, [source.read(name)])
    return path


def create_run(cast, measurement, split, *, finished=True):
    starter = ModelVersion.objects.get(task="anatomy")
    run = TrainingRun.objects.create(study=cast.study, seed=0, architecture="anatomy")
    run.snapshot.create(scan=measurement.scan, measurement=measurement, split=split)
    if finished:
        run.model_version = ModelVersion.objects.create(
            name="anatomy-run1",
            task="anatomy",
            architecture="anatomy",
            study=cast.study,
            parent=starter,
            onnx=starter.onnx.name,
            weights=starter.weights.name,
            simulated_only=False,
            about={"seed": 0},
        )
        run.save()
    return run


def test_mirrored_angles_are_corrected_in_every_revision(store, upgrade):
    store(MIRRORED, CORRECT, MIRRORED)
    assert upgrade("alpha_deg", "beta_deg", "coverage_pct") == [(60.9, 45.0, 60.0)] * 3


def test_landmarks_that_describe_no_hip_stay_with_a_reason_and_no_values(store, upgrade):
    store(NO_HIP)
    ((landmarks, reason, *values),) = upgrade(
        "landmarks", "invalid_reason", "alpha_deg", "coverage_pct", "fhc3d_pct", "head_diameter_mm"
    )
    assert landmarks == NO_HIP["landmarks"]
    assert "swapped" in reason
    assert values == [None] * 4


def test_an_untouched_template_is_retracted(store, upgrade):
    store(TEMPLATE)
    assert upgrade("current", "retracted") == [(False, True)]


def test_a_measurement_that_a_template_replaced_is_current_again(store, upgrade):
    store(CORRECT, CORRECT, TEMPLATE)
    assert upgrade("current", "retracted") == [(False, False), (True, False), (False, True)]


def test_a_template_whose_roof_was_moved_stays(store, upgrade):
    column, row = TEMPLATE["landmarks"]["lower_limb"]
    store(TEMPLATE | {"landmarks": TEMPLATE["landmarks"] | {"lower_limb": [column, row + 1]}})
    assert upgrade("current", "retracted") == [(True, False)]


@pytest.mark.parametrize(("fields", "event_count"), [(MIRRORED, 1), (CORRECT, 0)])
def test_the_migration_audits_only_what_it_changes(cast, store, fields, event_count):
    store(fields)
    run_migration()
    assert cast.study.events.filter(action="recomputed a measurement").count() == event_count


@pytest.mark.parametrize(
    ("fields", "split", "expected_flags"),
    [
        (MIRRORED, "train", {"trained_on_mirrored_axes": True}),
        (MIRRORED, "test", {"evaluated_on_wrong_measurements": True}),
        (TEMPLATE, "train", {"trained_on_invalid_landmarks": True}),
        (NO_HIP, "train", {"trained_on_invalid_landmarks": True}),
        (CORRECT, "train", {}),
    ],
)
def test_a_model_is_flagged_for_its_wrong_measurements(cast, store, fields, split, expected_flags):
    run = create_run(cast, store(fields), split)
    run_migration()
    assert ModelVersion.objects.get(run=run).about == {"seed": 0} | expected_flags


def test_a_flag_shows_on_the_pages_and_in_the_card(cast, store):
    run = create_run(cast, store(MIRRORED), "train")
    activate(study=cast.study, version=run.model_version, user=None)
    run_migration()
    warning = "whose axes an earlier release mirrored"
    assert cast.owner.page(cast.at("models/")).count(warning) == 2
    assert warning in cast.owner.page(f"/runs/{run.pk}/")
    content = cast.owner.get(cast.at(f"models/{run.model_version.pk}/")).content
    card = zipfile.ZipFile(io.BytesIO(content)).read("anatomy-run1/anatomy/card.json")
    assert warning in json.loads(card)["about"]["warnings"][0]


def test_an_interrupted_run_drops_a_checkpoint_that_learned_mirrored_axes(
    cast, store, django_capture_on_commit_callbacks
):
    run = create_run(cast, store(MIRRORED), "train", finished=False)
    run.checkpoint.save("checkpoint.npz", ContentFile(b"weights"))
    with django_capture_on_commit_callbacks(execute=True):
        run_migration()
    assert not TrainingRun.objects.get().checkpoint
    assert not run.checkpoint.storage.exists(run.checkpoint.name)
