"""A service that keeps its connections open but does not respond hangs no request."""

from contextlib import contextmanager, suppress

import psutil
import pytest
import requests

from tests.support.parts import Parts
from tests.support.scans import as_nifti, coded, unique
from tests.support.services import Postgres, Redis, SeaweedFS, free_port
from tests.support.site import DDHLAB, wait_for

pytestmark = pytest.mark.fault


@contextmanager
def suspend_service(service):
    parent = psutil.Process(service.process.pid)
    parent.suspend()
    processes = [parent, *parent.children(recursive=True)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
    try:
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


@contextmanager
def start_site(directory, *parts, **env):
    address = f"127.0.0.1:{free_port()}"
    with Parts(directory, f"http://{address}", DDHLAB_LISTEN=address, **env) as site:
        site.start("web", [*DDHLAB, "run", "web"])
        site.await_health(["ddhlab", "ready", "web"])
        for part in parts:
            site.start(part, [*DDHLAB, "run", part])
        site.study = site.invited("admin").new_study()
        yield site


def post_scan(site, timeout):
    return site.admin.send(
        "POST",
        f"/api/v1/studies/{site.study}/scans/",
        data={"patient": "P1", "side": "left"},
        files={"file": as_nifti(unique(coded()))},
        timeout=timeout,
    )


def list_failed_checks(site, timeout):
    with requests.Session() as session:
        session.trust_env = False
        checks = session.get(f"{site.url}/readyz", timeout=timeout).json()
    return [name for name in ("database", "broker", "storage") if not checks[name]]


@pytest.mark.short
def test_uploads_are_accepted_and_later_scored_while_redis_is_suspended(tmp_path):
    with (
        Redis() as redis,
        start_site(tmp_path, "scoring", "scheduler", CELERY_BROKER_URL=redis.url) as site,
    ):
        site.admin.await_scoring(post_scan(site, 60).json()["id"])
        with suspend_service(redis):
            assert [post_scan(site, 15).status_code for _ in range(3)] == [201] * 3
            assert list_failed_checks(site, 10) == ["broker"]
        wait_for(lambda: site.sql("SELECT COUNT(*) FROM scoring_score") == [(4,)])
        assert list_failed_checks(site, 10) == []


def test_requests_get_503_while_postgresql_is_suspended(tmp_path):
    with Postgres() as postgres, start_site(tmp_path, DATABASE_URL=postgres.create("d")) as site:
        for _ in range(16):  # Each of the server's threads opens a connection.
            assert list_failed_checks(site, 60) == []
        with suspend_service(postgres):
            assert post_scan(site, 60).status_code == 503
            assert list_failed_checks(site, 25) == ["database"]
        assert post_scan(site, 60).status_code == 201


def test_uploads_get_503_while_s3_is_suspended(tmp_path):
    with SeaweedFS() as s3:
        _, env = s3.bucket()
        with start_site(tmp_path, DDHLAB_PSEUDONYM_KEY="key", **env) as site:
            wait_for(lambda: not list_failed_checks(site, 10))
            with suspend_service(s3):
                assert list_failed_checks(site, 10) == ["storage"]
                response = post_scan(site, 110)
            assert (response.status_code, "file store" in response.text) == (503, True)
            assert post_scan(site, 60).status_code == 201
