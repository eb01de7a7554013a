import os
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import settings

from inference.models import starter_models
from tests.support.services import postgres_and_redis
from tests.support.site import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("DDHLAB_TESTS_MUST_RUN"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared, with the real stills and sample files, is not here")
    return folder


@pytest.fixture(scope="session")
def models():
    return starter_models()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    on_postgres = os.environ.get("DDHLAB_TEST_ON_POSTGRES")
    services = postgres_and_redis() if on_postgres else nullcontext({})
    with services as env, Site(tmp_path_factory.mktemp("site"), **env) as site:
        yield site
