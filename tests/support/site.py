"""The real server and workers, driven as a user's script would. Benchmarks use this too."""

import csv
import io
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import psutil
import psycopg
import requests

DDHLAB = [sys.executable, "-m", "ddhlab"]
TRAINING_TIMEOUT_SECONDS = 600
"""A run shares the CPU with the tests that run beside it."""


def wait_for(condition, seconds=300, every=None):
    """By default a long wait asks less often, which leaves the CPU to what it waits for."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "timed out"
        time.sleep(every or max(0.02, waited / 50))
    return value


class Site:
    def __init__(self, folder, *options, **env):
        self.folder, self.options, self.port = folder, options, 0
        self.env = {**os.environ, "DDHLAB_DATA_DIR": str(folder / "data")}
        for name in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "CELERY_BROKER_URL"):
            self.env.pop(name, None)
        self.env |= env

    def __enter__(self):
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*DDHLAB, "serve", "--port", str(self.port), *self.options],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        wait_for(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"http://[\d.:]+", self.log)[0]
        self.port = int(self.url.rpartition(":")[2])
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(30)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def await_ready(self):
        """Until every worker has reported in."""
        wait_for(lambda: self.admin.send("GET", "/readyz").ok, every=0.5)

    def process_of(self, queue):
        """The main process of a worker."""
        children = psutil.Process(self.process.pid).children()
        return next(child for child in children if f"--queues={queue}" in child.cmdline())

    def sql(self, query):
        if url := self.env.get("DATABASE_URL"):
            with psycopg.connect(url) as database:
                return database.execute(query).fetchall()
        path = self.folder / "data" / "ddhlab.sqlite3"
        with closing(sqlite3.connect(path, timeout=20, autocommit=True)) as database:
            return database.execute(query).fetchall()

    def assign_splits(self, *, validation, test):
        """Replace the newest study's random splits. The arguments are patient codes."""
        assert self.sql(
            f"UPDATE studies_patient SET split = CASE code WHEN '{validation}' THEN 'validation' "
            f"WHEN '{test}' THEN 'test' ELSE 'train' END "
            "WHERE study_id = (SELECT MAX(id) FROM studies_study) RETURNING id"
        )

    def command(self, *arguments, **env):
        arguments = [*DDHLAB, *map(str, arguments)]
        return subprocess.run(arguments, env=self.env | env, capture_output=True, text=True)

    def fill(self, study, count, **options):
        """Add simulated scans, readings and scores behind the site's back."""
        code = (
            "import django; django.setup(); from tests.support.large_study import *; "
            "from labeling.studies.models import Study; "
            f"fill(Study.objects.get(pk={study}), {count}, **{options})"
        )
        env = self.env | {"DJANGO_SETTINGS_MODULE": "ddhlab.settings"}
        subprocess.run(
            [sys.executable, "-c", code], env=env, cwd=Path(__file__).parents[2], check=True
        )

    def first_person(self):
        """Whoever the server told to sign in."""
        name, password = (
            re.search(rf"{key}: (\S+)", self.log)[1] for key in ("username", "password")
        )
        return Person(self, name, password)

    def new_person(self, name):
        """An account that the administrator creates on the site."""
        page = self.admin.submit("/account/", action="account", username=name)
        return Person(self, name, re.search(r"again: <code>(\S+)</code>", page.text)[1])

    @property
    def admin(self):
        if not hasattr(self, "_admin"):
            self._admin = self.first_person()
        return self._admin


@dataclass
class Person:
    site: Site
    name: str
    password: str

    def __post_init__(self):
        self.session = requests.Session()
        self.session.trust_env, self.session.verify = False, getattr(self.site, "certificate", True)
        self.session.get(f"{self.site.url}/sign-in/")
        self.submit("/sign-in/", username=self.name, password=self.password)

    def send(self, method, path, **options):
        headers = {"X-CSRFToken": self.session.cookies["csrftoken"], "Origin": self.site.url}
        return self.session.request(method, self.site.url + path, headers=headers, **options)

    def submit(self, path, **fields):
        response = self.send("POST", path, data=fields)
        assert response.ok, response.text
        return response

    def page(self, path):
        response = self.send("GET", path)
        assert response.ok, response.text
        return response.text

    def call(self, method, path, **options):
        response = self.send(method, f"/api/v1/{path}", **options)
        assert response.ok, response.text
        return response.json() if response.content else None

    def new_study(self, name="Hips", **settings):
        study = self.call("POST", "studies/", json={"name": name})["id"]
        defaults = {"readers_per_scan": 1, "tolerance_frames": 5, "repeat_percent": 0}
        self.submit(
            f"/studies/{study}/settings/", name=name, method="learned", **defaults | settings
        )
        return study

    def add_member(self, study, person, *roles):
        self.submit(f"/studies/{study}/members/", username=person.name, roles=roles)

    def upload(self, study, content, patient="P1", side="left", **fields):
        data = {"patient": patient, "side": side, **fields}
        return self.call("POST", f"studies/{study}/scans/", data=data, files={"file": content})[
            "id"
        ]

    def export(self, study):
        text = self.submit(f"/studies/{study}/exports/readings.csv").content.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    def await_scoring(self, scan):
        """Without being shown the score, so that the person stays blind."""
        wait_for(lambda: "load delay" not in self.page(f"/scans/{scan}/outcome/"))
