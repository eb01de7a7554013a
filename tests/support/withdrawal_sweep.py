"""Withdraw a patient at each step of an operation, then search every file for their data.

Run as its own process, in a new data directory, so that the database is a real file. The arguments
are an operation's name and, optionally, `kill`. Prints the step count and the problems as JSON.

A step is the start of a transaction, or the moment before or after a file is opened or saved.
"""

# ruff: noqa: E402
import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from unittest.mock import patch

import django
import numpy as np

os.environ["DJANGO_SETTINGS_MODULE"] = "ddhlab.settings"
django.setup()

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client

from ddhlab.management.base import prepare_storage
from inference.volumes import Volume
from labeling.jobs import registry, runner
from labeling.jobs.file_ownership import get_referenced_names
from labeling.jobs.models import Job, State
from labeling.reports.scope import Scope
from labeling.scans import pixels
from labeling.scans.details import Details
from labeling.scans.models import Scan
from labeling.studies.access import access_to
from labeling.studies.enrolment import enrol
from labeling.studies.models import User
from labeling.studies.services import create_study
from labeling.workflows import exports, review, training, uploads, withdrawal
from labeling.workflows.housekeeping import finish_erasure
from tests.support.scans import as_nifti, as_png, as_zip

OUTPUT_DIRECTORY = settings.DATA_DIR / "output"
INPUT_DIRECTORY = settings.DATA_DIR.parent / "input"
_serial = count()


class MarkedPatient:
    """A patient whose text and pixels can be found by a byte search."""

    def __init__(self, access):
        number = next(_serial)
        self.access = access
        self.row = enrol(study=access.study, code=f"P{number}")
        self.text = f"marker-{number}-text"
        self.markers = [self.text.encode()]
        self.rng = np.random.default_rng(number)
        self.details = Details(
            patient=self.row.code, side="left", exam=self.text, operator=self.text
        )

    def make_frames(self, frame_count):
        frames = self.rng.integers(1, 256, (frame_count, 64, 64), np.uint8)
        self.markers += [frames[0, 30, 16:48].tobytes(), pixels.encode(frames[0])]
        return frames

    def make_volume(self):
        return as_nifti(Volume(self.make_frames(4), (0.5, 0.4, 0.4)))

    def make_zip(self):
        return as_zip({f"{name}.nii": self.make_volume() for name in "abc"})

    def upload(self, content):
        files = [ContentFile(content, "scan")]
        return uploads.upload_scan(access=self.access, files=files, details=self.details)

    def add_scan(self, content=None):
        scan = self.upload(content or self.make_volume())
        run_jobs("intake")
        return Scan.objects.get(pk=scan.pk)

    def add_labelled_scan(self, *, adequate=True):
        client = Client(HTTP_HOST="localhost")
        client.force_login(self.access.user)
        answer = {"first_frame": 1, "last_frame": 2} if adequate else {"reasons": ["other"]}
        response = client.post(
            f"/api/v1/scans/{self.add_scan().pk}/readings/",
            {"adequate": adequate, "comment": self.text, **answer},
            content_type="application/json",
        )
        assert response.status_code == 201, response.text

    def withdraw(self):
        """Use another thread, and so another database connection, as a request would."""

        def withdraw_and_close():
            with closing(connection):
                withdrawal.withdraw(access=self.access, patient=self.row)

        with ThreadPoolExecutor(1) as pool:
            pool.submit(withdraw_and_close).result()


def run_jobs(kind):
    for job in Job.objects.filter(kind=kind, state=State.QUEUED):
        runner.run(job.pk)


def run_command(*arguments):
    call_command(*arguments, stdout=io.StringIO())


def prepare_upload(patient):
    return lambda: patient.upload(patient.make_volume())


def prepare_intake(patient):
    patient.upload(patient.make_zip())
    return lambda: run_jobs("intake")


def prepare_redaction(patient):
    scan = patient.add_scan(as_png(patient.make_frames(1)[0]))
    review.pass_review(access=patient.access, scan=scan, crop=[0, 0, 64, 64], masks=[])
    return lambda: run_jobs("redact")


def prepare_scoring(patient):
    patient.add_scan()
    return lambda: run_jobs("score")


def prepare_training(patient):
    if not patient.access.study.runs.exists():
        for index in range(5):
            MarkedPatient(patient.access).add_labelled_scan(adequate=index % 2 == 0)
    patient.add_labelled_scan()
    training.start_run(access=patient.access, epochs=2)
    return lambda: run_jobs("train")


def prepare_export(patient):
    patient.add_labelled_scan()
    exports.start_export(scope=Scope(patient.access), kind="dataset")
    return lambda: run_jobs("export")


def prepare_export_command(patient):
    patient.add_labelled_scan()
    path = OUTPUT_DIRECTORY / "dataset.zip"
    return lambda: run_command("export", path, "--study", patient.access.study.pk)


def prepare_backup(patient):
    patient.add_labelled_scan()
    patient.upload(patient.make_volume())
    return lambda: run_command("backup", OUTPUT_DIRECTORY / "backup.zip")


def prepare_import(patient):
    path = INPUT_DIRECTORY / f"{patient.row.code}.zip"
    path.write_bytes(patient.make_zip())
    options = ["--study", patient.access.study.pk, "--patient", patient.row.code, "--side", "left"]
    return lambda: run_command("import", path, *options)


def prepare_dataset_import(patient):
    patient.add_labelled_scan()
    path = INPUT_DIRECTORY / f"{patient.row.code}.zip"
    run_command("export", path, "--study", patient.access.study.pk)
    target = create_study(name="Copy", creator=patient.access.user)

    def import_and_withdraw_the_copy():
        run_command("import", path, "--study", target.pk)
        withdrawal.withdraw(
            access=access_to(patient.access.user, target.pk),
            patient=target.patients.get(code=patient.row.code),
        )

    return import_and_withdraw_the_copy


@contextmanager
def interrupt_at(step_index, interrupt):
    """Call `interrupt` at that step of the block. Yields a list that is empty until then."""
    steps, calls = count(), []

    def step():
        if not calls and not connection.in_atomic_block and next(steps) == step_index:
            calls.append(step_index)
            interrupt()

    def wrap_query(execute, sql, *arguments):
        if sql.startswith("BEGIN"):
            step()
        return execute(sql, *arguments)

    def wrap_method(method):
        def call(*arguments):
            step()
            result = method(*arguments)
            step()
            return result

        return call

    with ExitStack() as stack:
        stack.enter_context(connection.execute_wrapper(wrap_query))
        for name in ("_open", "_save"):
            method = wrap_method(getattr(FileSystemStorage, name))
            stack.enter_context(patch.object(FileSystemStorage, name, method))
        yield calls


def withdraw_at(step_index, operation, patient):
    with interrupt_at(step_index, patient.withdraw) as calls:
        try:
            operation()
        except ValidationError, CommandError:
            if not calls:
                raise
    return bool(calls)


def kill_at(step_index, operation, patient):
    """End a forked process at that step, without any cleanup. Then withdraw."""
    connection.close()
    if (process_id := os.fork()) == 0:
        try:
            with interrupt_at(step_index, lambda: os._exit(9)):
                operation()
        finally:
            os._exit(0)
    was_killed = os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1]) == 9
    if was_killed:
        patient.withdraw()
    return was_killed


def contains_marker(content, markers):
    if any(marker in content for marker in markers):
        return True
    if content.startswith(b"\x1f\x8b"):
        return contains_marker(gzip.decompress(content), markers)
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return any(contains_marker(archive.read(name), markers) for name in archive.namelist())
    return False


def read_file(path):
    """Read in a child process: closing a database file here would drop SQLite's locks on it."""
    if "sqlite3" in path.name:
        return subprocess.check_output(["cat", path])
    return path.read_bytes()


def find_markers(patient):
    return [
        f"{path.relative_to(settings.DATA_DIR)} holds the patient's data"
        for path in settings.DATA_DIR.rglob("*")
        if path.is_file() and contains_marker(read_file(path), patient.markers)
    ]


def compare_files_with_records():
    root = settings.DATA_DIR / "files"
    names = {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
    names = {name for name in names if not name.startswith("withdrawals/")}
    referenced_names = get_referenced_names()
    return [
        *(f"{name} has no record" for name in names - referenced_names),
        *(f"{name} is lost" for name in referenced_names - names),
        *(f"{path.name} is in quarantine" for path in settings.QUARANTINE_DIR.iterdir()),
    ]


def delete_files_in(directory):
    for path in directory.glob("*"):
        path.unlink()


def sweep(prepare, run_interrupted):
    user = User.objects.create(username="coordinator")
    access = access_to(user, create_study(name="Hips", creator=user).pk)
    MarkedPatient(access).add_labelled_scan()
    for step_index in count():
        registry.cancel(Job.objects.all())
        patient = MarkedPatient(access)
        was_interrupted = run_interrupted(step_index, prepare(patient), patient)
        if not was_interrupted:
            assert find_markers(patient), "The search does not find a patient who is there."
            delete_files_in(OUTPUT_DIRECTORY)
            patient.withdraw()
        finish_erasure()
        problems = find_markers(patient) + compare_files_with_records()
        problems += [f"a job failed: {job.error}" for job in Job.objects.filter(state=State.FAILED)]
        if problems or not was_interrupted:
            break
        delete_files_in(OUTPUT_DIRECTORY)
        delete_files_in(settings.DATA_DIR / "files" / "withdrawals")  # Each would add steps.
    return {"step_count": step_index, "problems": problems}


if __name__ == "__main__":
    prepare_storage()
    OUTPUT_DIRECTORY.mkdir()
    INPUT_DIRECTORY.mkdir()
    mode = kill_at if sys.argv[2:] == ["kill"] else withdraw_at
    print(json.dumps(sweep(globals()[f"prepare_{sys.argv[1]}"], mode)))
