"""Schemathesis against the site's own OpenAPI schema."""

import re
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil

from tests.support.scans import as_nifti, simulated
from tests.support.site import TRAINING_TIMEOUT_SECONDS, Site, wait_for

CHECKS = "not_a_server_error," + ",".join(
    f"{part}_conformance" for part in ("status_code", "content_type", "response_schema")
)


def freeze(site, queue):
    """Holding each database's write lock, so that the worker cannot be frozen with one."""
    worker = site.process_of(queue)
    with ExitStack() as held:
        for path in (site.folder / "data").glob("*.sqlite3"):
            database = held.enter_context(closing(sqlite3.connect(path, timeout=20)))
            database.execute("BEGIN EXCLUSIVE")
        worker.suspend()
        wait_for(lambda: worker.status() == psutil.STATUS_STOPPED)


def test_no_request_gets_a_500_or_an_answer_that_breaks_the_schema(tmp_path):
    with Site(tmp_path) as site:
        person = site.admin
        study = person.new_study()
        site.fill(study, 40, unread=0.2)
        scan = person.upload(study, as_nifti(simulated(21)[0]))
        # Its own scan, since a call that hides or discards it would turn later calls into 404s.
        review_scan = person.upload(study, as_nifti(simulated(22)[0]))
        person.await_scoring(scan)
        person.await_scoring(review_scan)
        person.submit(f"/studies/{study}/show-scores/", shown="on")
        case = person.call("POST", f"studies/{study}/next-case/", json={})["id"]
        run = person.call("POST", f"studies/{study}/training-runs/", json={"epochs": 1})["id"]
        wait_for(
            lambda: person.call("GET", f"training-runs/{run}/")["model_version"],
            TRAINING_TIMEOUT_SECONDS,
            every=0.5,
        )
        freeze(site, "training")  # The runs that are asked for below only queue.
        token = re.search(r"again: <code>(\w+)", person.submit("/account/", action="token").text)[1]
        ids = f'study_id = {study}\nscan_id = {scan}\nrun_id = {run}\ncase_id = "{case}"\n'
        review = f'include-path-regex = "/review/$"\nparameters = {{ scan_id = {review_scan} }}\n'
        (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{ids}[[operations]]\n{review}")
        options = [
            f"--checks={CHECKS}",
            "--seed=1",
            "--max-examples=25",
            "--phases=coverage,fuzzing",
        ]
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/v1/schema/"]
        tested = subprocess.run(
            [*command, f"--header=Authorization: Token {token}", *options],
            cwd=tmp_path,
            env=site.env | {"NO_PROXY": "127.0.0.1"},
            capture_output=True,
            text=True,
        )
        assert tested.returncode == 0, tested.stdout + tested.stderr + site.log
