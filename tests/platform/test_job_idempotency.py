"""Each job's handler, run twice, leaves the tables and stored files as one run does.

The runner's claim normally prevents a second commit, so these tests call the handlers directly.
"""

import hashlib
import random
import shutil
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.storage import storages
from django.core.management.color import no_style
from django.db import connection, models, transaction

from labeling.jobs.file_ownership import own_files
from labeling.jobs.models import Job, State
from labeling.jobs.registry import KINDS
from labeling.reports.audit import AuditSearch
from labeling.scoring.models import Score
from labeling.workflows import demo, demo_scans
from labeling.workflows.exports import start_audit_export
from labeling.workflows.housekeeping import finish_erasure
from labeling.workflows.scoring import start_rescoring
from labeling.workflows.studies import change_settings
from tests.support.scans import as_nifti, as_png, as_zip, coded

STORAGE_ALIASES = ("default", "quarantine")
# These record when or how long, or that a run resumed from its checkpoint.
VOLATILE_FIELDS = {"seconds", "log"}
SLOW_JOB_KINDS = {"train", "demo patient"}


def enqueue_intake(cast, request):
    cast.post_file(as_zip({"a.nii": as_nifti(coded(30)), "b.nii": as_nifti(coded(31))}))


def enqueue_score(cast, request):
    KINDS["score"].enqueue(cast.upload())


def enqueue_rescore(cast, request):
    cast.upload()
    Score.objects.update(model_version="earlier")
    start_rescoring(access=cast.access)


def enqueue_redact(cast, request):
    scan = cast.upload(as_png(coded().pixels[0]))
    review = {"crop": [2, 2, 60, 70], "masks": [[4, 4, 9, 9]]}
    assert cast.owner.api("POST", f"scans/{scan}/review/", **review).status_code < 300


def enqueue_reference_derivation(cast, request):
    cast.configure(readers_per_scan=2)
    cast.reader.read(cast.upload())
    change_settings(access=cast.access, changes={"readers_per_scan": 1})


def enqueue_export(cast, request):
    cast.upload()
    start_audit_export(access=cast.access, search=AuditSearch(action="uploaded"), kind="csv")


def enqueue_training(cast, request):
    request.getfixturevalue("labelled")
    cast.owner.api("POST", f"studies/{cast.study.pk}/training-runs/", epochs=1)


def enqueue_last_demo_patient(cast, request):
    monkeypatch = request.getfixturevalue("monkeypatch")
    monkeypatch.setattr(demo_scans, "PATIENTS", 1)
    monkeypatch.setattr(demo_scans, "SHAPE", (48, 80, 80))
    demo.open_demo(password="a long way round")


ENQUEUE_BY_JOB_KIND = {
    "demo patient": enqueue_last_demo_patient,
    "derive references": enqueue_reference_derivation,
    "export": enqueue_export,
    "intake": enqueue_intake,
    "redact": enqueue_redact,
    "rescore": enqueue_rescore,
    "score": enqueue_score,
    "train": enqueue_training,
}


def hash_file(path):
    """Hash the part of the content that two separate runs must reproduce."""
    if path.suffix == ".onnx":  # Keras numbers its node names per process. weights.npz is hashed.
        return path.name
    return hashlib.sha256(path.read_bytes()).hexdigest()


def normalize_value(field, value):
    """Replace a time or a random file name by what must not vary."""
    if isinstance(field, models.DateTimeField):
        return value is not None
    if isinstance(field, models.FileField) and value:
        return hash_file(Path(storages["default"].path(value)))
    if isinstance(value, dict):
        return {key: item for key, item in value.items() if key not in VOLATILE_FIELDS}
    return value


def snapshot_state():
    state = {}
    for model in apps.get_models(include_auto_created=True):
        fields = [f for f in model._meta.concrete_fields if f.name not in VOLATILE_FIELDS]
        rows = model._base_manager.order_by("pk").values_list(*(f.attname for f in fields))
        state[model._meta.label] = [
            {f.name: normalize_value(f, value) for f, value in zip(fields, row, strict=True)}
            for row in rows
        ]
    # A duplicate follow-up job is one more run of a handler that is tested here.
    state[Job._meta.label] = set(Job.objects.values_list("kind", "target", "state"))
    for alias in STORAGE_ALIASES:
        paths = Path(storages[alias].location).rglob("*")
        state[alias] = Counter(str(hash_file(path)) for path in paths if path.is_file())
    return state


@contextmanager
def roll_back_state(backup_directory, monkeypatch):
    """Start from the same ids and random choices, then restore the tables and stored files."""
    rng = random.Random(0)
    monkeypatch.setattr("secrets.choice", random.Random(0).choice)
    monkeypatch.setattr("secrets.token_hex", lambda size: rng.randbytes(size).hex())
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(
            no_style(), apps.get_models(include_auto_created=True)
        ):
            cursor.execute(statement)
    for alias in STORAGE_ALIASES:
        Path(storages[alias].location).mkdir(exist_ok=True)
        shutil.copytree(storages[alias].location, backup_directory / alias)
    savepoint = transaction.savepoint_create()  # `atomic` would forbid durable blocks inside it.
    yield
    transaction.savepoint_rollback(savepoint)
    for alias in STORAGE_ALIASES:
        shutil.rmtree(storages[alias].location)
        shutil.move(backup_directory / alias, storages[alias].location)


def test_every_job_kind_has_a_case():
    assert ENQUEUE_BY_JOB_KIND.keys() == KINDS.keys()


@pytest.mark.parametrize(
    "job_kind",
    [pytest.param(k, marks=[pytest.mark.slow] * (k in SLOW_JOB_KINDS)) for k in sorted(KINDS)],
)
def test_two_runs_leave_the_same_state_as_one(
    job_kind, cast, request, tmp_path, monkeypatch, django_capture_on_commit_callbacks
):
    ENQUEUE_BY_JOB_KIND[job_kind](cast, request)
    assert Job.objects.filter(kind=job_kind, state=State.QUEUED).update(
        state=State.RUNNING, attempts=1
    )
    row = Job.objects.get(state=State.RUNNING)

    def run_steps(steps):
        commits = []
        with roll_back_state(tmp_path / "backup", monkeypatch):
            with own_files(row):
                for step in steps.split():
                    with django_capture_on_commit_callbacks(execute=True):
                        if step == "work":
                            commits.append(KINDS[job_kind].work(row.target))
                        elif commit := commits.pop(0):
                            commit()
            finish_erasure()
            return snapshot_state()

    initial_state = run_steps("")
    expected_state = run_steps("work commit")
    assert expected_state != initial_state
    for steps in ("work commit work commit", "work work commit commit"):
        state = run_steps(steps)
        for name, expected in expected_state.items():
            assert state[name] == expected, f"{name} differs after: {steps}"
