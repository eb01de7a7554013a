"""A scan or a study that changes while a reader has its case open."""

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from labeling.readings import queue
from labeling.readings.answers import Answer
from labeling.readings.models import Reading, ReferenceLabel
from labeling.readings.services import submit_reading
from labeling.scans.lookup import open_scan
from labeling.scans.models import Scan
from labeling.studies.access import access_to
from labeling.workflows.scan_deletion import delete_scans
from tests.platform.conftest import ADEQUATE
from tests.support.labels import import_label
from tests.support.routes import list_routes

CASE_REQUESTS = {
    "api:case": ("GET", ""),
    "api:case-frames": ("GET", "frames/"),
    "api:case-draft": ("PUT", "draft/"),
    "api:case-reading": ("POST", "reading/"),
    "api:case-skip": ("POST", "skip/"),
}


def return_to_review(scans):
    scans.update(needs_review=True)


def replace_revision(scans):
    revision = scans.get().stored
    revision.pk = None
    revision.save()
    scans.update(revision=revision)


@pytest.mark.parametrize("remove_scans", [return_to_review, delete_scans])
def test_no_case_route_serves_or_accepts_an_unavailable_scan(cast, remove_scans):
    assert CASE_REQUESTS.keys() == {name for name, keys in list_routes() if "case_id" in keys}
    cast.upload()
    case = cast.reader.next_case(cast.study)
    remove_scans(Scan.objects.all())
    for name, (method, resource) in CASE_REQUESTS.items():
        response = cast.reader.api(method, f"cases/{case['id']}/{resource}", version=0, **ADEQUATE)
        assert response.status_code == 404, name
    assert cast.reader.next_case(cast.study) is None
    assert queue.waiting(access_to(cast.reader.user, cast.study.pk)) == 0


def test_a_draft_returns_with_its_scan_after_privacy_review(cast):
    cast.upload()
    case = cast.reader.next_case(cast.study)
    cast.reader.api("PUT", f"cases/{case['id']}/draft/", version=0, first_frame=7)
    return_to_review(Scan.objects.all())
    assert cast.reader.next_case(cast.study) is None
    Scan.objects.update(needs_review=False)
    assert cast.reader.next_case(cast.study)["draft"]["first_frame"] == 7


def test_a_scan_in_review_is_not_the_previous_case_or_the_next_to_measure(cast):
    cast.upload()
    cast.reader.submit(cast.reader.next_case(cast.study))
    return_to_review(Scan.objects.all())
    cast.upload()
    assert cast.reader.next_case(cast.study)["previous"] is None
    assert queue.next_to_measure(access_to(cast.reader.user, cast.study.pk)) is None


def test_a_new_revision_changes_the_picture_version(cast):
    cast.upload()
    picture_version = cast.reader.next_case(cast.study)["picture_version"]
    replace_revision(Scan.objects.all())
    assert cast.reader.next_case(cast.study)["picture_version"] > picture_version


@pytest.mark.parametrize(
    ("change_scans", "message"),
    [
        (return_to_review, "in privacy review"),
        (delete_scans, "discarded or withdrawn"),
        (replace_revision, "changed during this request"),
    ],
)
def test_a_scan_that_changes_during_a_submission_gives_the_cause(cast, change_scans, message):
    access, scan = open_scan(cast.reader.user, cast.upload())
    change_scans(Scan.objects.all())
    with pytest.raises(ValidationError, match=message):
        submit_reading(access=access, scan=scan, answer=Answer(**ADEQUATE))
    assert not Reading.objects.exists()


def test_a_submission_uses_the_settings_that_are_current_under_the_mutex(cast):
    access, scan = open_scan(cast.reader.user, cast.upload())
    cast.configure(readers_per_scan=2)
    submit_reading(access=access, scan=scan, answer=Answer(**ADEQUATE))
    assert not ReferenceLabel.objects.exists()


def test_a_coordinator_imports_a_label_for_a_scan_in_review(cast):
    scan_id = cast.upload()
    return_to_review(Scan.objects.all())
    import_label(cast, scan_id, "reader")
    assert Reading.objects.get().reader == cast.reader.user


def test_a_locked_study_refuses_the_reading_and_keeps_the_draft(cast):
    cast.upload()
    case = cast.reader.next_case(cast.study)
    cast.configure(locked_at=timezone.now())
    assert cast.reader.submit(case).json()["code"] == "locked"
    cast.reader.api("PUT", f"cases/{case['id']}/draft/", version=0, first_frame=7)
    cast.configure(locked_at=None)
    assert cast.reader.next_case(cast.study)["draft"]["first_frame"] == 7
