"""A permanent storage error does not destroy an upload that was acknowledged."""

import errno
from contextlib import contextmanager
from pathlib import Path

from django.test import override_settings

from labeling.jobs.recovery import resume_failed_jobs
from tests.support.s3_mock import S3Mock
from tests.support.scans import as_nifti, coded


@contextmanager
def deny_s3_access(settings, alias):
    storages = settings.STORAGES
    with S3Mock(403, "AccessDenied") as s3:
        settings.STORAGES = storages | {alias: s3.storage_settings}
        yield
    settings.STORAGES = storages


def get_scan(cast, scan_id):
    return cast.owner.api("GET", f"scans/{scan_id}/").json()


def assert_upload_is_kept(cast, scan_id, expected_error):
    scan = get_scan(cast, scan_id)
    assert scan["status"] == "processing"
    assert expected_error in scan["error"]
    assert expected_error in cast.owner.page(f"/scans/{scan_id}/outcome/")
    resume_failed_jobs()
    cast.work()
    assert get_scan(cast, scan_id)["status"] == "ready"


def test_an_upload_survives_an_s3_403_on_storing_its_pixels(cast, settings):
    scan_id = cast.post_file(as_nifti(coded())).json()["id"]
    with deny_s3_access(settings, "default"):
        cast.work()
    assert_upload_is_kept(cast, scan_id, "The file store rejected a request")


def test_an_upload_survives_an_s3_403_on_reading_it(cast, settings, tmp_path):
    scan_id = cast.post_file(as_nifti(coded())).json()["id"]
    # The worker downloads to its own directory, not to the one that stands in for the bucket.
    with deny_s3_access(settings, "quarantine"), override_settings(QUARANTINE_DIR=tmp_path):
        cast.work()
    assert_upload_is_kept(cast, scan_id, "The file store rejected a request")


def test_an_upload_survives_a_file_permission_error(cast, settings, monkeypatch):
    open_path = Path.open

    def open_outside_quarantine(path, *args, **kwargs):
        if path.is_relative_to(settings.QUARANTINE_DIR):
            raise PermissionError(errno.EACCES, "Permission denied")
        return open_path(path, *args, **kwargs)

    scan_id = cast.post_file(as_nifti(coded())).json()["id"]
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_outside_quarantine)
        cast.work()
    assert_upload_is_kept(cast, scan_id, "no permission to access its data directory")


def test_a_new_upload_is_rejected_with_the_cause(cast, settings):
    cast.owner.raise_request_exception = False
    with deny_s3_access(settings, "quarantine"):
        response = cast.post_file(as_nifti(coded()))
    assert response.status_code == 500
    assert "The file store rejected a request" in response.json()["detail"]
    assert not cast.study.scans.exists()
