"""The upload page stops polling only on the final outcome, whenever the worker commits."""

import itertools
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.scans import as_nifti, as_zip, coded, unique


def create_volume_file():
    return as_nifti(unique(coded(4)))


def create_zip_file():
    return as_zip({"a.nii": create_volume_file(), "b.nii": create_volume_file()})


def upload_file(cast, content):
    """Return the path of the upload's outcome. No job has run."""
    return f"/scans/{cast.post_file(content, by=cast.operator).json()['id']}/outcome/"


def get_page_with_jobs_before_query(cast, path, query_index):
    """Return the page at `path`, and whether it made the query `query_index` that runs the jobs."""
    query_indices = itertools.count()

    def run_jobs(execute, *arguments):
        if next(query_indices) == query_index:
            cast.work()
        return execute(*arguments)

    with connection.execute_wrapper(run_jobs):
        page = cast.operator.page(path)
    return page, next(query_indices) > query_index


@pytest.mark.parametrize("create_file", [create_volume_file, create_zip_file])
def test_a_commit_between_two_queries_does_not_end_polling_on_a_partial_outcome(cast, create_file):
    for query_index in itertools.count():
        path = upload_file(cast, create_file())
        page, has_run_jobs = get_page_with_jobs_before_query(cast, path, query_index)
        if not has_run_jobs:
            break
        assert "Hidden" not in page, query_index
        assert "load delay" in page or page == cast.operator.page(path), query_index
    assert query_index > 5


@pytest.mark.parametrize(("age_seconds", "expected_ms"), [(0, 300), (20, 2000), (3600, 5000)])
def test_the_poll_delay_grows_with_the_uploads_age(cast, monkeypatch, age_seconds, expected_ms):
    path = upload_file(cast, create_volume_file())
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    cast.study.scans.update(created_at=now - timedelta(seconds=age_seconds))
    assert f"load delay:{expected_ms}ms" in cast.operator.page(path)
