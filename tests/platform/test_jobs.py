import errno
import json

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from ddhlab.logs import Scrubbed
from labeling.jobs import recovery, registry
from labeling.jobs.models import Job, Queue, State
from labeling.jobs.registry import KINDS, JobError, job
from labeling.jobs.runner import run
from labeling.scans.models import Scan
from labeling.studies.models import Study
from tests.support.scans import as_nifti, as_zip, coded

pytestmark = pytest.mark.django_db


@pytest.fixture
def declare():
    yield lambda work, **options: job("test", Queue.SCORING, **options)(work).enqueue(1)
    KINDS.pop("test", None)


def fall_silent():
    Job.objects.update(touched_at=timezone.now() - 2 * recovery.SILENCE)


def store():
    Study.objects.create(name="result")


def test_a_message_delivered_twice_stores_one_result(declare, work):
    declare(lambda _: store)
    work()
    assert (Job.objects.get().state, Study.objects.count()) == (State.SUCCEEDED, 1)


def test_a_result_and_the_final_state_are_committed_together(declare, work):
    def commit():
        store()
        raise RuntimeError("a secret")

    declare(lambda _: commit)
    work()
    assert (Job.objects.get().state, Study.objects.count()) == (State.FAILED, 0)
    assert "secret" not in Job.objects.get().error


def test_a_failure_reaches_its_handler_with_its_message(declare, work):
    def fail(_):
        raise JobError("No labels.")

    heard = []
    declare(fail, on_failure=lambda *told: heard.append(told))
    work()
    assert heard == [(1, "No labels.")]


def test_a_worker_that_was_given_up_for_dead_stores_nothing(declare):
    def slow(_):
        if Job.objects.get().attempts == 1:
            fall_silent()
            recovery.recover_jobs()
            run(row.pk)
        return store

    row = declare(slow)
    run(row.pk)
    assert (Job.objects.get().attempts, Study.objects.count()) == (2, 1)


def test_a_job_cancelled_while_it_works_stores_nothing(declare):
    row = declare(lambda _: registry.cancel(Job.objects.all()) or store)
    run(row.pk)
    assert (Job.objects.get().state, Study.objects.count()) == (State.CANCELLED, 0)


def test_a_lost_message_is_sent_again_but_a_fresh_one_is_not(declare, monkeypatch):
    sent = []
    monkeypatch.setattr(recovery, "wake", sent.append)
    row = declare(lambda _: None)
    recovery.recover_jobs()
    assert sent == []
    fall_silent()
    recovery.recover_jobs()
    assert sent == [row]


def test_a_file_that_kills_its_worker_every_time_is_refused_in_the_end(cast, monkeypatch):
    def die(_):
        raise SystemExit

    monkeypatch.setattr("inference.volumes.nifti.read", die)
    cast.post_file(as_nifti(coded()))
    for _ in range(recovery.MAX_ATTEMPTS):
        assert Scan.objects.get().status == "processing"
        with pytest.raises(SystemExit):
            run(Job.objects.get().pk)
        fall_silent()
        recovery.recover_jobs()
    assert Scan.objects.get().status == "refused"
    assert "worker stopped each of the 3 times" in Scan.objects.get().error


def test_a_full_disk_refuses_new_uploads_clearly_and_fails_no_acknowledged_one(cast, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    cast.post_file(as_zip({"hip.nii": as_nifti(coded())}))
    cast.owner.raise_request_exception = False
    for broken in ("zipfile.ZipFile.extractall", "os.fsync"):
        with monkeypatch.context() as patch:
            patch.setattr(broken, full)
            for _ in range(recovery.MAX_ATTEMPTS):
                run(Job.objects.get().pk)
            answer = cast.post_file(b"more") if broken == "os.fsync" else None
    assert (answer.status_code, "disk is full" in answer.json()["detail"]) == (503, True)
    cast.work()
    assert Scan.objects.get().status == "ready"
    assert len(default_storage.listdir(f"scans/{cast.study.pk}")[1]) == 1


def test_a_log_line_quotes_neither_an_exception_nor_a_path(cast, monkeypatch, caplog):
    def fail(*_):
        raise ValueError("Planted name")

    monkeypatch.setattr("labeling.studies.invitations.find_invitation", fail)
    cast.owner.raise_request_exception = False
    with caplog.at_level("INFO", "frontend"):
        assert cast.owner.get("/invitations/Planted-secret/?patient=Planted").status_code == 500
    error, request = (json.loads(Scrubbed(as_json=True).format(one)) for one in caplog.records)
    assert (error["traceback"][0], request["status"]) == ("Traceback of builtins.ValueError", 500)
    assert "Planted" not in str([error, request])
