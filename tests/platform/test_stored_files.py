"""Ownership and cleanup of stored files."""

import os
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.utils import timezone

from labeling.jobs import registry
from labeling.jobs.erasure import erase_doomed, erase_on_commit
from labeling.jobs.file_ownership import (
    WRITER_TIMEOUT,
    FileRevokedError,
    adopt_files,
    allow_unowned_files,
    delete_abandoned_files,
    own_files,
)
from labeling.jobs.models import DoomedFile, Job, PendingFile, PendingOrphanScan, Queue, State
from labeling.jobs.registry import JobError
from labeling.scans import quarantine
from labeling.scans.models import Revision, Scan
from labeling.studies.models import Study
from labeling.workflows.housekeeping import finish_erasure, tidy
from labeling.workflows.withdrawal_notes import Note, save_note

pytestmark = pytest.mark.usefixtures("cast")


def save_file(name="scans/1/pixels.zip"):
    return default_storage.save(name, ContentFile(b"pixels"))


def exists_after_cleanup(name):
    finish_erasure()
    return default_storage.exists(name)


@pytest.fixture
def running_job():
    return Job.objects.create(
        kind="test",
        target=0,
        queue=Queue.CHORES,
        state=State.RUNNING,
        attempts=1,
        touched_at=timezone.now(),
    )


@pytest.mark.parametrize(
    "write", [save_file, lambda: quarantine.hold([ContentFile(b"x")])], ids=["files", "quarantine"]
)
def test_a_row_owns_a_file_before_it_is_written(write, monkeypatch):
    original_save = FileSystemStorage._save
    was_owned = []

    def record_and_save(storage, name, content):
        was_owned.append(PendingFile.objects.filter(name=name).exists())
        return original_save(storage, name, content)

    monkeypatch.setattr(FileSystemStorage, "_save", record_and_save)
    write()
    assert was_owned == [True]


def test_a_file_cannot_be_saved_in_a_transaction_whose_rollback_would_drop_its_row():
    with pytest.raises(RuntimeError, match="durable"), transaction.atomic():
        save_file()
    assert not default_storage.exists("scans/1/pixels.zip")


def test_only_unreferenced_files_are_deleted_when_their_writer_ends(cast):
    cast.upload()
    with own_files():
        referenced_name = save_file("scans/1/referenced.zip")
        unreferenced_name = save_file()
        Revision.objects.update(file=referenced_name)
    assert exists_after_cleanup(referenced_name)
    assert not exists_after_cleanup(unreferenced_name)


@pytest.mark.parametrize(
    "change",
    [{"state": state} for state in (State.FAILED, State.CANCELLED, State.QUEUED)]
    + [{"attempts": 2}],
    ids=str,
)
def test_files_are_deleted_once_their_attempt_is_not_running(running_job, change):
    with own_files(running_job):
        names = [save_file(f"scans/1/{index}.zip") for index in range(30)]
        assert exists_after_cleanup(names[0])
        Job.objects.update(**change)
        finish_erasure()
        assert not any(map(default_storage.exists, names))


def test_a_cancelled_job_cannot_write(running_job):
    registry.cancel(Job.objects.all())
    with own_files(running_job), pytest.raises(JobError):
        save_file()
    assert not default_storage.exists("scans/1/pixels.zip")


def test_a_write_that_ends_after_cleanup_is_deleted_though_its_worker_is_killed(
    running_job, monkeypatch
):
    original_save = FileSystemStorage._save

    def cancel_save_and_exit(storage, name, content):
        registry.cancel(Job.objects.all())
        finish_erasure()
        original_save(storage, name, content)
        raise SystemExit

    monkeypatch.setattr(FileSystemStorage, "_save", cancel_save_and_exit)
    with own_files(running_job):
        with pytest.raises(SystemExit):
            save_file()
        assert not exists_after_cleanup("scans/1/pixels.zip")


def test_a_killed_commands_file_is_deleted_after_the_timeout():
    name = save_file()
    assert exists_after_cleanup(name)
    PendingFile.objects.update(created_at=timezone.now() - WRITER_TIMEOUT)
    assert not exists_after_cleanup(name)


def test_a_slow_writer_keeps_its_early_files():
    with own_files():
        name = save_file()
        PendingFile.objects.update(created_at=timezone.now() - 2 * WRITER_TIMEOUT)
        save_file("scans/1/later.zip")
        assert exists_after_cleanup(name)


def test_no_record_can_adopt_a_revoked_file():
    name = save_file()
    PendingFile.objects.update(created_at=timezone.now() - WRITER_TIMEOUT)
    delete_abandoned_files()
    with pytest.raises(FileRevokedError), transaction.atomic():
        adopt_files([name])


def test_a_file_that_cannot_be_deleted_is_retried_and_blocks_no_other():
    save_file("models/keeps-the-directory")
    name = save_file()
    erase_on_commit(["models", name])
    with pytest.raises(OSError, match="not empty"):
        erase_doomed()
    assert not default_storage.exists(name)
    assert DoomedFile.objects.get().name == "models"


def test_only_uploads_that_no_row_owns_are_deleted_from_quarantine(cast, settings):
    cast.post_file(b"waiting")
    waiting = Scan.objects.get().upload.held
    arriving = quarantine.hold([ContentFile(b"x")])
    with allow_unowned_files():
        orphaned = quarantine.hold([ContentFile(b"x")])
    tidy()
    directories = {path.name for path in settings.QUARANTINE_DIR.iterdir()}
    assert directories & {waiting, arriving, orphaned} == {waiting, arriving}


class TestOrphansOfAnEarlierRelease:
    """The study was created 10 days ago, and the earlier release last ran 5 days ago."""

    @pytest.fixture(autouse=True)
    def _upgrade(self, cast):
        self.study = cast.study
        self.scan_file = Scan.objects.get(pk=cast.upload()).stored.file.name
        self.set_age(self.scan_file, 8)
        Study.objects.update(created_at=timezone.now() - timedelta(10))
        last_activity_at = timezone.now() - timedelta(5)
        Job.objects.update(touched_at=last_activity_at, finished_at=last_activity_at)
        migration = import_module("labeling.jobs.migrations.0004_schedule_orphan_scan")
        migration.schedule_orphan_scan(apps, None)

    def set_age(self, name, age_days):
        timestamp = (timezone.now() - timedelta(age_days)).timestamp()
        os.utime(default_storage.path(name), (timestamp, timestamp))

    def save_orphan(self, age_days, directory=None):
        with allow_unowned_files():
            name = save_file(f"{directory or f'scans/{self.study.pk}'}/orphan.zip")
        self.set_age(name, age_days)
        return name

    def list_remaining(self, names):
        tidy()
        erase_doomed()
        return [name for name in names if default_storage.exists(name)]

    def test_all_are_deleted_however_many(self):
        directories = [f"checkpoints/{self.study.pk}", f"exports/{self.study.pk}", "models/run1"]
        names = [self.save_orphan(6, directory) for directory in directories + [None] * 28]
        assert self.list_remaining([*names, self.scan_file]) == [self.scan_file]
        assert not PendingOrphanScan.objects.exists()

    @pytest.mark.parametrize("age_days", [11, 4], ids=["before the study", "after a stale copy"])
    def test_files_from_outside_the_databases_history_are_kept(self, age_days):
        names = [self.save_orphan(age_days)]
        assert self.list_remaining(names) == names

    def test_another_sites_storage_is_untouched(self):
        default_storage.delete(self.scan_file)
        names = [self.save_orphan(6)]
        assert self.list_remaining(names) == names

    def test_they_are_deleted_when_the_only_patient_has_withdrawn(self):
        default_storage.delete(self.scan_file)
        self.study.refresh_from_db()
        save_note(Note(self.study.pk, self.study.created_at.isoformat(), "P1", []))
        assert self.list_remaining([self.save_orphan(6)]) == []

    def test_they_are_deleted_from_a_copied_data_directory(self):
        self.set_age(self.scan_file, 1)
        assert self.list_remaining([self.save_orphan(1)]) == []
