"""A fixed cast in one study, who use the site over HTTP."""

import io
import random
from dataclasses import dataclass
from functools import cached_property

import pytest
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection
from django.test import Client

from labeling.jobs.models import Job, State
from labeling.jobs.runner import run
from labeling.studies.access import access_to
from labeling.studies.models import Study, User
from labeling.studies.services import create_study
from tests.support.memoized_model import MemoizedModel
from tests.support.scans import as_nifti, coded, unique

ADEQUATE = {"adequate": True, "first_frame": 10, "last_frame": 20}
INADEQUATE = {"adequate": False, "first_frame": None, "last_frame": None, "reasons": ["ilium"]}


class Member(Client):
    def __init__(self, name, study=None, *roles, site=""):
        super().__init__()
        self.user, _ = User.objects.get_or_create(username=name)
        self.force_login(self.user)
        for role in roles:
            study.memberships.create(user=self.user, role=role, site=site)

    def api(self, method, path, **body):
        if method == "GET":
            return self.get(f"/api/v1/{path}")
        return getattr(self, method.lower())(
            f"/api/v1/{path}", body, content_type="application/json"
        )

    def page(self, path):
        response = self.get(path)
        assert response.status_code == 200, path
        return response.content.decode()

    def read(self, scan, **answer):
        response = self.api("POST", f"scans/{scan}/readings/", **ADEQUATE | answer)
        assert response.status_code == 201, response.json()
        return response.json()

    def next_case(self, study, **body):
        response = self.api("POST", f"studies/{study.pk}/next-case/", **body)
        return response.json() if response.status_code != 204 else None

    def submit(self, case, **answer):
        return self.api(
            "POST", f"cases/{case['id']}/reading/", version=case["version"], **ADEQUATE | answer
        )


@pytest.fixture(autouse=True)
def _seeded(monkeypatch):
    """Patients' splits, runs' seeds and the queue's chances are the same each time."""
    rng = random.Random(0)
    monkeypatch.setattr("secrets.choice", rng.choice)
    monkeypatch.setattr("secrets.randbelow", rng.randrange)


@pytest.fixture
def work(db, django_capture_on_commit_callbacks):
    """Run every queued job as a worker would, each message delivered twice."""

    def work():
        while row := Job.objects.filter(state=State.QUEUED).order_by("pk").first():
            with django_capture_on_commit_callbacks(execute=True):
                run(row.pk)
                run(row.pk)

    return work


@dataclass
class Cast:
    study: Study
    owner: Member
    reader: Member
    second: Member
    judge: Member
    outsider: Member
    work: object

    @cached_property
    def operator(self):
        return Member("operator", self.study, "operator", site="North")

    @cached_property
    def elsewhere(self):
        return Member("elsewhere", self.study, "operator", site="South")

    @cached_property
    def observer(self):
        return Member("observer", self.study, "observer")

    @property
    def access(self):
        return access_to(self.owner.user, self.study.pk)

    def at(self, path):
        return f"/studies/{self.study.pk}/{path}"

    def configure(self, **settings):
        Study.objects.filter(pk=self.study.pk).update(**settings)

    def post_file(self, content, name="scan", by=None, **fields):
        file = io.BytesIO(content)
        file.name = name
        fields = {"file": file, "patient": "P1", "side": "left", "name": name} | fields
        return (by or self.owner).post(f"/api/v1/studies/{self.study.pk}/scans/", fields)

    def upload(self, content=None, **fields):
        response = self.post_file(content or as_nifti(unique(coded())), **fields)
        assert response.status_code == 201, response.json()
        self.work()
        return response.json()["id"]


def reset_sequences():
    """Make ids independent of earlier tests. A rollback does not reset PostgreSQL's sequences."""
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), apps.get_models()):
            cursor.execute(statement)


@pytest.fixture
def cast(db, work, settings, tmp_path, monkeypatch):
    reset_sequences()
    monkeypatch.setattr("labeling.scoring.versions.Model", MemoizedModel)
    options = {"location": tmp_path / "files"}
    settings.STORAGES = settings.STORAGES | {
        "default": settings.STORAGES["default"] | {"OPTIONS": options}
    }
    owner = Member("owner")
    study = create_study(name="Hips", creator=owner.user)
    readers = (Member(name, study, "reader") for name in ("reader", "second"))
    outsider = Member("outsider")
    create_study(name="Another study", creator=outsider.user)
    return Cast(study, owner, *readers, Member("judge", study, "adjudicator"), outsider, work)


@pytest.fixture
def labelled(cast):
    """The least that a study can train on."""
    for number in range(5):
        scan = cast.upload(as_nifti(coded(30 + number)), patient=f"P{number}")
        cast.reader.read(scan, **INADEQUATE if number % 2 else {})
