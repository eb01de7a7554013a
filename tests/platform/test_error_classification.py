"""Transient errors are retried, and permanent ones fail the job."""

import sqlite3
from contextlib import closing

import boto3
import pytest
from botocore.config import Config
from django.core.files.storage import default_storage
from django.db import Error, connection, transaction
from django.db.utils import DatabaseErrorWrapper

from labeling.jobs import recovery
from labeling.jobs.models import Job, Queue, State
from labeling.jobs.outages import describe_permanent_error, outage
from labeling.jobs.registry import KINDS, job
from labeling.jobs.runner import run
from tests.support.s3_mock import S3Mock
from tests.support.services import free_port

pytestmark = pytest.mark.django_db


@pytest.fixture
def enqueue_job():
    yield lambda work, **options: job("test", Queue.SCORING, **options)(work).enqueue(1)
    KINDS.pop("test", None)


def execute_sql(query):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(query)


def put_s3_object(url):
    boto3.client(
        "s3",
        endpoint_url=url,
        region_name="us-east-1",
        aws_access_key_id="test",
        aws_secret_access_key="test",
        config=Config(retries={"total_max_attempts": 1}),
    ).put_object(Bucket="scans", Key="scan", Body=b"")


@pytest.mark.parametrize(
    "query", ["SELECT planted FROM jobs_job", "SELECT * FROM planted", "SELEC"]
)
def test_bad_sql_fails_the_job_at_its_first_attempt(enqueue_job, query):
    row = enqueue_job(lambda _: execute_sql(query))
    run(row.pk)
    row.refresh_from_db()
    assert row.state == State.FAILED
    assert row.error.startswith("The database rejected a query (")
    assert "planted" not in row.error


@pytest.mark.parametrize(
    ("setup", "query"),
    [("BEGIN IMMEDIATE", "INSERT INTO t VALUES (1)"), ("", "INSERT INTO t VALUES (zeroblob(1e6))")],
    ids=["locked", "full"],
)
def test_a_locked_or_full_sqlite_database_is_transient(tmp_path, setup, query):
    class SqliteBackend:
        Database = sqlite3

    with (
        closing(sqlite3.connect(tmp_path / "db", timeout=0)) as database,
        closing(sqlite3.connect(tmp_path / "db")) as other,
    ):
        database.executescript("CREATE TABLE t (x); PRAGMA max_page_count=3")
        other.execute(setup)
        with pytest.raises(Error) as raised, DatabaseErrorWrapper(SqliteBackend()):
            database.execute(query)
    assert outage(raised.value) == "The database is unavailable or full."


@pytest.mark.parametrize(
    ("status", "code", "expected_state"),
    [
        (403, "AccessDenied", State.FAILED),
        (403, "InvalidAccessKeyId", State.FAILED),
        (404, "NoSuchBucket", State.FAILED),
        (501, "NotImplemented", State.FAILED),
        (400, "RequestTimeout", State.QUEUED),
        (500, "InternalError", State.QUEUED),
        (503, "SlowDown", State.QUEUED),
        (507, "XMinioStorageFull", State.QUEUED),
    ],
)
def test_an_s3_error_is_classified_by_its_code(enqueue_job, status, code, expected_state):
    with S3Mock(status, code) as s3:
        row = enqueue_job(lambda _: put_s3_object(s3.url))
        run(row.pk)
    row.refresh_from_db()
    assert row.state == expected_state
    assert (code in row.error) == (expected_state == State.FAILED)


def test_a_refused_s3_connection_is_transient(enqueue_job):
    row = enqueue_job(lambda _: put_s3_object(f"http://127.0.0.1:{free_port()}"))
    run(row.pk)
    assert Job.objects.get().state == State.QUEUED


def test_a_missing_bucket_is_not_mistaken_for_a_missing_file():
    with S3Mock(404, "NoSuchBucket") as s3, pytest.raises(FileNotFoundError) as raised:
        s3.create_storage().open("scan")
    assert (
        describe_permanent_error(raised.value) == "The file store rejected a request (error 404)."
    )


def test_a_resumable_job_keeps_its_input_and_runs_at_the_next_start(enqueue_job, work):
    queries = ["SELECT 1", "SELECT * FROM missing"]
    failures = []
    row = enqueue_job(
        lambda _: execute_sql(queries.pop()),
        on_failure=lambda *arguments: failures.append(arguments),
        resumable=True,
    )
    work()
    row.refresh_from_db()
    assert (row.state, failures) == (State.FAILED, [])
    assert row.error.endswith("the job runs again when ddhlab is restarted.")
    recovery.resume_failed_jobs()
    work()
    row.refresh_from_db()
    assert (row.state, row.error) == (State.SUCCEEDED, "")


def test_a_job_that_failed_for_its_own_reason_is_not_resumed(enqueue_job, work):
    enqueue_job(lambda _: 1 / 0, resumable=True)
    work()
    recovery.resume_failed_jobs()
    assert Job.objects.get().state == State.FAILED


def test_a_job_fails_even_if_its_failure_handler_raises(enqueue_job, work):
    enqueue_job(lambda _: 1 / 0, on_failure=lambda *_: execute_sql("SELEC"))
    work()
    assert Job.objects.get().state == State.FAILED


def test_readyz_reports_a_writable_storage_and_leaves_no_file(cast):
    assert cast.owner.get("/readyz").json()["storage"] is True
    assert default_storage.listdir("") == ([], [])


@pytest.mark.parametrize("alias", ["default", "quarantine"])
def test_readyz_reports_a_storage_that_denies_access(client, settings, alias):
    with S3Mock(403, "AccessDenied") as s3:
        settings.STORAGES = settings.STORAGES | {alias: s3.storage_settings}
        response = client.get("/readyz")
    assert (response.status_code, response.json()["storage"]) == (503, False)
