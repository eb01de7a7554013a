"""Real faults on a real site. Nothing acknowledged is lost, and work goes on by itself."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest
from celery import Celery

from inference.volumes import Volume
from labeling.jobs.recovery import SILENCE
from tests.support.scans import as_nifti, coded, unique
from tests.support.site import TRAINING_TIMEOUT_SECONDS, wait_for

pytestmark = pytest.mark.fault

RESUMES_WITHIN = 60
ADEQUATE = {"adequate": True, "first_frame": 3, "last_frame": 9}
INADEQUATE = {"adequate": False, "reasons": ["other"]}
REVISED = ADEQUATE | {"last_frame": 10}  # An identical answer would add no revision.


class Study:
    """Keeps a record of whatever the site has acknowledged."""

    def __init__(self, site):
        self.site, self.person, self.scans, self.readings = site, site.admin, [], []
        self.id = self.person.new_study()
        for number in range(5):
            self.person.await_scoring(scan := self.upload(patient=f"P{number}"))
            self.read(scan, INADEQUATE if number % 2 else ADEQUATE)

    def upload(self, volume=None, patient="P0"):
        self.scans.append(self.person.upload(self.id, as_nifti(unique(volume or coded())), patient))
        return self.scans[-1]

    def read(self, scan, answer=ADEQUATE):
        self.readings.append(self.person.call("POST", f"scans/{scan}/readings/", json=answer)["id"])

    def train(self):
        """Returns once the run has a checkpoint."""
        run = self.person.call("POST", f"studies/{self.id}/training-runs/", json={"epochs": 60})
        wait_for(
            lambda: self.person.call("GET", f"training-runs/{run['id']}/")["losses"],
            TRAINING_TIMEOUT_SECONDS,
        )

    def job(self, kind, target):
        asked = f"SELECT state, attempts FROM jobs_job WHERE kind = '{kind}' AND target = {target}"
        return next(iter(self.site.sql(asked)), (None, 0))

    def interrupt(self, kind, fault):
        """Upload a scan that is slow to work on, and let ``fault`` strike during that work."""
        scan = self.upload(slow())
        wait_for(lambda: self.job(kind, scan)[0] == "running", every=0.002)
        fault()
        return scan

    def unfinished(self):
        return self.site.sql(
            "SELECT id, state, attempts FROM jobs_job WHERE state IN ('queued', 'running')"
        )

    def assert_it_resumes(self):
        """Each job that the fault left behind is taken up again in time, and then ends well."""
        stuck = set(self.unfinished())

        def moved_on():
            now = {(job, attempts) for job, _, attempts in self.unfinished()}
            return now.isdisjoint((job, attempts) for job, _, attempts in stuck)

        wait_for(moved_on, RESUMES_WITHIN, 0.5)
        self.assert_nothing_is_lost()

    def assert_nothing_is_lost(self):
        wait_for(lambda: not self.unfinished(), TRAINING_TIMEOUT_SECONDS, 0.5)
        sql = self.site.sql
        scored = sql("SELECT scan_id FROM scoring_score ORDER BY scan_id")
        assert scored == [(scan,) for scan in self.scans]
        assert sql("SELECT id FROM readings_reading ORDER BY id") == [
            (one,) for one in self.readings
        ]
        for scan in self.scans:
            assert self.person.send("GET", f"/api/v1/scans/{scan}/frames/").ok
        for run in self.person.call("GET", f"studies/{self.id}/training-runs/")["results"]:
            assert (run["status"], len(run["losses"])) == ("succeeded", 60)
        assert {
            kind for (kind,) in sql("SELECT kind FROM jobs_job WHERE state <> 'succeeded'")
        } <= {"intake"}


def slow():
    return Volume(
        np.random.default_rng(0).integers(0, 256, (500, 400, 400), np.uint8), (0.1, 0.1, 0.1)
    )


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def killer(site, queue):
    """Kills the process that is doing the work, and leaves the worker's own alive."""
    children = [
        one for one in site.process_of(queue).children() if "spawn_main" in " ".join(one.cmdline())
    ]
    assert children
    return lambda: kill(*children)


def wake(stack, job):
    url = (
        stack.redis.url
        if stack.redis
        else f"sqla+sqlite:///{stack.site.folder}/data/broker.sqlite3"
    )
    with Celery(broker=url, set_as_current=False) as app:
        app.send_task("ddhlab.run_job", [job], queue="scoring")


@pytest.fixture
def study(stack):
    with stack.site as site:
        yield Study(site)


@pytest.mark.parametrize("kind", ["intake", "score"])
def test_the_scoring_worker_is_killed(study, kind):
    scan = study.interrupt(kind, killer(study.site, "scoring"))
    study.assert_it_resumes()
    assert study.job(kind, scan) == ("succeeded", 2)


def test_the_training_worker_is_killed(study):
    study.train()
    worker = study.site.process_of("training")
    kill(*worker.children(), worker)
    study.assert_it_resumes()
    assert "Resuming from the checkpoint" in study.person.page("/runs/1/")


def test_a_run_that_gets_no_cpu_is_not_taken_for_dead_until_it_dies(study):
    study.train()
    children = study.site.process_of("training").children()
    for child in children:
        child.suspend()
    time.sleep(SILENCE.total_seconds() + 15)
    assert study.job("train", 1) == ("running", 1)
    killer(study.site, "training")()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.resume()
    study.assert_it_resumes()
    assert study.job("train", 1) == ("succeeded", 2)


@pytest.mark.short
def test_the_whole_site_is_killed_during_intake_and_training(study):
    study.train()
    parent = psutil.Process(study.site.process.pid)
    family = [parent, *parent.children(recursive=True)]
    study.read(study.scans[0], REVISED)
    scan = study.interrupt("intake", lambda: kill(*family))
    study.site.process.wait()
    study.site.__enter__()
    study.assert_it_resumes()
    assert (study.job("intake", scan), study.job("train", 1)) == (("succeeded", 2),) * 2


@pytest.mark.short
def test_the_broker_goes_down_and_comes_back_empty_then_delivers_twice(stack, study):
    if stack.redis:
        stack.redis.stop()
        assert study.person.send("GET", "/readyz").json()["broker"] is False
    else:
        broker = sqlite3.connect(stack.site.folder / "data" / "broker.sqlite3", timeout=20)
        broker.executescript(
            "CREATE TRIGGER down BEFORE INSERT ON kombu_message BEGIN SELECT RAISE(FAIL, ''); END"
        )
    scans = [study.upload() for _ in range(3)]
    study.read(study.scans[0], REVISED)
    time.sleep(8)
    assert study.job("intake", scans[0]) == ("queued", 0)
    if stack.redis:
        stack.redis.start()
    else:
        with closing(broker):
            broker.executescript("DROP TRIGGER down; DELETE FROM kombu_message")
    study.assert_it_resumes()
    for (job,) in study.site.sql("SELECT id FROM jobs_job") * 2:
        wake(stack, job)
    study.person.await_scoring(study.upload())
    study.assert_nothing_is_lost()
    assert study.site.sql("SELECT MAX(attempts) FROM jobs_job") == [(1,)]


def test_the_database_goes_away_in_the_middle_of_work(stack, study):
    """SQLite has no server to restart, so another program holds its lock past the timeout."""

    def outage():
        if stack.postgres:
            stack.postgres.stop()
            assert study.person.send("GET", "/api/v1/studies/").status_code == 503
            time.sleep(10)
            stack.postgres.start()
        else:
            with closing(sqlite3.connect(stack.site.folder / "data" / "ddhlab.sqlite3")) as other:
                other.execute("BEGIN IMMEDIATE")
                time.sleep(30)

    study.train()
    study.interrupt("intake", outage)
    study.read(study.scans[0], REVISED)
    study.assert_it_resumes()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a small disk")
def test_the_disk_fills_up(stack, request):
    data = stack.site.folder / "data"
    data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", data], check=True)
    request.addfinalizer(lambda: subprocess.run(["umount", "--lazy", data], check=True))

    def fill():
        with suppress(OSError), (data / "ballast").open("wb", 0) as ballast:
            while ballast.write(bytes(2**20)):
                pass

    with stack.site as site:
        study = Study(site)
        scan = study.interrupt("intake", fill)
        refused = study.person.send(
            "POST",
            f"/api/v1/studies/{study.id}/scans/",
            data={"patient": "P0", "side": "left"},
            files={"file": as_nifti(slow())},
        )
        assert (refused.status_code, "full" in refused.json()["detail"]) == (503, True)
        time.sleep(100)  # Longer than three attempts would take.
        assert study.job("intake", scan)[0] in ("queued", "running")
        (data / "ballast").unlink()
        study.assert_it_resumes()


def test_a_file_that_kills_its_worker_every_time_fails_alone(study):
    poison = study.interrupt("intake", killer(study.site, "scoring"))
    study.scans.remove(poison)
    for attempt in (2, 3):
        study.person.await_scoring(study.upload())
        strike = killer(study.site, "scoring")
        wait_for(
            lambda n=attempt: study.job("intake", poison) == ("running", n), RESUMES_WITHIN, 0.005
        )
        strike()
    study.upload()
    study.assert_nothing_is_lost()
    refused = study.person.call("GET", f"scans/{poison}/")
    assert (refused["status"], study.job("intake", poison)) == ("refused", ("failed", 3))
    assert "stopped each of the 3 times" in refused["error"]
