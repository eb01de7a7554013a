from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from tests.support.services import Postgres, Redis
from tests.support.site import Site


@dataclass
class Stack:
    site: Site
    """Not yet started."""
    postgres: Postgres | None = None
    redis: Redis | None = None


@pytest.fixture(params=["sqlite", "postgres"])
def stack(request, tmp_path):
    if request.param == "sqlite":
        yield Stack(Site(tmp_path))
        return
    with ExitStack() as services:
        postgres, redis = services.enter_context(Postgres()), services.enter_context(Redis())
        site = Site(tmp_path, DATABASE_URL=postgres.create("ddhlab"), CELERY_BROKER_URL=redis.url)
        yield Stack(site, postgres, redis)
