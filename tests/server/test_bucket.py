"""A bucket is private, and keeps no version of an erased file."""

import json

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from ddhlab.management.base import check_storage
from labeling.jobs.models import Job
from labeling.jobs.runner import run
from labeling.scans.details import Details
from labeling.studies.access import access_to
from labeling.studies.models import User
from labeling.studies.services import create_study
from labeling.workflows.uploads import upload_scan
from labeling.workflows.withdrawal import withdraw
from tests.support.scans import as_nifti, coded
from tests.support.services import SeaweedFS


@pytest.fixture(scope="module")
def server():
    with SeaweedFS() as server:
        yield server.bucket()


@pytest.fixture
def bucket(server, settings, monkeypatch):
    """An empty, versioned bucket that is the site's storage."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    bucket, env = server
    bucket.Versioning().enable()
    bucket.object_versions.delete()
    use_bucket(bucket.name, env, settings)
    return bucket


def use_bucket(name, env, settings):
    options = {
        "bucket_name": name,
        "endpoint_url": env["DDHLAB_S3_ENDPOINT"],
        "access_key": env["AWS_ACCESS_KEY_ID"],
        "secret_key": env["AWS_SECRET_ACCESS_KEY"],
    }
    settings.STORAGES = settings.STORAGES | {
        alias: {"BACKEND": "ddhlab.s3.BucketStorage", "OPTIONS": options | {"location": location}}
        for alias, location in (("default", "files"), ("quarantine", "quarantine"))
    }


def list_keys(bucket):
    """Return the key of each version and each delete marker."""
    return sorted(version.key for version in bucket.object_versions.all())


def test_withdrawal_leaves_no_version_of_an_upload_or_its_pixels(
    bucket, db, django_capture_on_commit_callbacks
):
    check_storage()
    user = User.objects.create(username="coordinator")
    access = access_to(user, create_study(name="Hips", creator=user).pk)
    files = [ContentFile(as_nifti(coded()), "scan")]
    upload_scan(access=access, files=files, details=Details(patient="P1", side="left"))
    run(Job.objects.get().pk)
    assert any(key.startswith("files/scans/") for key in list_keys(bucket))
    with django_capture_on_commit_callbacks(execute=True):
        withdraw(access=access, patient=access.study.patients.get())
    assert {key.split("/")[1] for key in list_keys(bucket)} - {"models"} == {"withdrawals"}


def test_deleting_a_file_keeps_one_whose_name_starts_with_its_name(bucket, db):
    for name in ("exports/1/a", "exports/1/ab"):
        default_storage.save(name, ContentFile(b"x"))
    default_storage.delete("exports/1/a")
    assert list_keys(bucket) == ["files/exports/1/ab"]


def test_versions_that_an_earlier_release_left_are_deleted(bucket):
    deleted_keys = ["files/scans/1/withdrawn.zip", "quarantine/a/a", "another-program/file"]
    for key in [*deleted_keys, "files/scans/1/current.zip"]:
        bucket.Object(key).put(Body=b"pixels")
    for key in deleted_keys:
        bucket.Object(key).delete()
    default_storage.delete_old_versions()
    assert set(list_keys(bucket)) == {"another-program/file", "files/scans/1/current.zip"}


def test_a_bucket_whose_versions_cannot_be_deleted_is_refused(bucket, server, settings):
    bucket.meta.client.create_bucket(Bucket="locked", ObjectLockEnabledForBucket=True)
    use_bucket("locked", server[1], settings)
    bucket.meta.client.put_object_lock_configuration(
        Bucket="locked",
        ObjectLockConfiguration={
            "ObjectLockEnabled": "Enabled",
            "Rule": {"DefaultRetention": {"Mode": "COMPLIANCE", "Days": 1}},
        },
    )
    with pytest.raises(ValidationError, match="would keep a withdrawn patient's pixels"):
        check_storage()


def test_a_public_bucket_is_refused(bucket, request):
    statement = {
        "Effect": "Allow",
        "Principal": "*",
        "Action": "s3:GetObject",
        "Resource": f"arn:aws:s3:::{bucket.name}/*",
    }
    bucket.Policy().put(Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]}))
    request.addfinalizer(bucket.Policy().delete)
    with pytest.raises(ValidationError, match="without credentials"):
        check_storage()
