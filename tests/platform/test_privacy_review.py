"""Passing privacy review, and returning to it."""

import numpy as np
import pytest
from django.db import transaction
from django.utils import timezone

from labeling.readings.models import Measurement
from labeling.scans.models import Revision, Scan
from labeling.workflows.review import redact
from tests.support.review import (
    list_pixel_files,
    load_pixels,
    pass_and_redact,
    post_review,
    return_scan,
)
from tests.support.scans import MARKS, as_dicom, as_png, coded

CROP = [8, 10, 64, 80]


@pytest.fixture
def scan(cast):
    """A screen capture that waits for review."""
    return cast.upload(as_dicom(coded().pixels))


def get_review_page(cast):
    return cast.owner.page(cast.at("review/"))


def test_a_screen_capture_is_hidden_from_readers(cast, scan):
    assert cast.owner.api("GET", f"scans/{scan}/").json()["needs_review"]
    assert cast.reader.next_case(cast.study) is None
    for path in ("", "frames/", "thumbnail/", "projection/"):
        assert cast.reader.api("GET", f"scans/{scan}/{path}").status_code == 404


def test_passing_erases_the_cropped_and_masked_pixels(cast, scan, tmp_path):
    (uncropped,) = list_pixel_files(tmp_path)
    pass_and_redact(cast, scan, [8, 0, 64, 40], masks=[[0, 0, 16, 8]])
    expected = coded().pixels[:, 8:, :40]
    expected[:, :8, :8] = 0
    assert np.array_equal(load_pixels(scan), expected)
    assert not uncropped.exists()
    row = Scan.objects.get()
    assert row.scores.get(current=True).revision == row.stored
    assert cast.reader.next_case(cast.study)["picture"]["rows"] == 56


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"crop": [0, 0, 65, 80]}, "outside the picture"),
        ({"crop": CROP, "masks": [[5, 5, 5, 9]]}, "is empty"),
        ({"crop": [0, 0, 3, 80]}, "at least"),
        ({}, "required"),
        ({"crop": CROP, "discard": True}, "Omit crop"),
    ],
)
def test_an_invalid_review_is_refused(cast, scan, body, cause):
    response = cast.owner.api("POST", f"scans/{scan}/review/", **body)
    assert response.status_code == 400
    assert cause in response.text


def test_a_repeated_pass_is_applied_and_audited_once(cast, scan):
    post_review(cast, scan, CROP, version=1)
    pass_and_redact(cast, scan, CROP, version=1)
    pass_and_redact(cast, scan, CROP)
    assert load_pixels(scan).shape == (40, 56, 70)
    assert cast.study.events.filter(action="passed privacy review").count() == 1


def test_a_second_reviewer_is_told_that_their_mask_was_not_applied(cast, scan):
    pass_and_redact(cast, scan, version=1)
    response = post_review(cast, scan, masks=[[0, 0, 9, 9]], version=1)
    assert response.status_code == 409
    assert "not applied" in response.json()["detail"]


def test_a_pass_from_before_a_return_is_refused(cast, scan):
    version = cast.owner.api("GET", f"scans/{scan}/projection/")["Review-Version"]
    pass_and_redact(cast, scan, version=version)
    return_scan(cast, scan)
    response = post_review(cast, scan, version=version)
    assert (response.status_code, response.json()["code"]) == (409, "stale")
    cast.work()
    assert Scan.objects.get().needs_review


def test_the_suggestion_ignores_the_stored_field(cast, shared):
    scan = cast.upload((shared / "hips/radiopaedia/frames/171555_3.png").read_bytes())
    suggestion = cast.owner.api("GET", f"scans/{scan}/projection/")["Suggested-Crop"]
    top, _, bottom, _ = map(int, suggestion.split(","))
    assert Revision.objects.get().crop[2] < 600
    assert top > 40
    assert bottom == 768


def test_a_scan_that_was_cropped_gets_no_further_suggestion(cast):
    screen = np.zeros((200, 300), np.uint8)
    screen[50:150, 100:200] = np.random.default_rng(0).integers(20, 200, (100, 100))
    scan = cast.upload(as_png(screen))
    pass_and_redact(cast, scan, [10, 0, 200, 300])
    return_scan(cast, scan)
    assert cast.owner.api("GET", f"scans/{scan}/projection/")["Suggested-Crop"] == "0,0,190,300"


def test_returning_a_volume_hides_it_from_readers_at_once(cast):
    scan = cast.upload()
    case_url = cast.reader.next_case(cast.study)["picture"]["url"]
    urls = [case_url, *(f"/api/v1/scans/{scan}/{path}/" for path in ("frames", "thumbnail"))]
    assert [cast.reader.get(url).status_code for url in urls] == [200] * 3
    return_scan(cast, scan)
    assert all(cast.reader.get(url).status_code in (404, 409) for url in urls)
    assert f'data-scan="{scan}"' in get_review_page(cast)
    assert cast.study.events.get(action="returned to privacy review").subject == f"scan {scan}"


def test_a_passed_scan_can_be_masked_again(cast, scan, tmp_path):
    pass_and_redact(cast, scan, CROP)
    return_scan(cast, scan)
    pass_and_redact(cast, scan, [0, 0, 56, 70], masks=[[0, 0, 10, 70]])
    expected = coded().pixels[:, 8:, 10:]
    expected[:, :10] = 0
    assert np.array_equal(load_pixels(scan), expected)
    assert len(list_pixel_files(tmp_path)) == 1


def test_returning_drops_a_pass_that_is_not_applied_yet(cast, scan):
    post_review(cast, scan, CROP)
    return_scan(cast, scan)
    cast.work()
    assert Scan.objects.get().needs_review
    assert np.array_equal(load_pixels(scan), coded().pixels)


def test_readings_and_labels_survive_a_second_review(cast):
    scan = cast.upload()
    cast.reader.read(scan)
    row = Scan.objects.get()
    before = list(row.readings.values()), list(row.references.values())
    return_scan(cast, scan)
    pass_and_redact(cast, scan, CROP)
    assert all(before)
    assert (list(row.readings.values()), list(row.references.values())) == before


def test_a_crop_translates_current_and_superseded_landmarks(cast):
    scan = cast.upload()
    cast.reader.read(scan)
    for rim in ([47, 40], [48, 40]):
        cast.reader.api("POST", f"scans/{scan}/measurements/", **MARKS | {"rim": rim})
    measurements = Measurement.objects.order_by("pk")
    values = list(measurements.values_list("alpha_deg", "coverage_pct", "current"))
    return_scan(cast, scan)
    pass_and_redact(cast, scan, CROP)
    assert [row.landmarks["rim"] for row in measurements] == [[37, 32], [38, 32]]
    assert {row.landmarks["frame"] for row in measurements} == {1}
    assert {row.revision for row in measurements} == {Scan.objects.get().stored}
    assert list(measurements.values_list("alpha_deg", "coverage_pct", "current")) == values


def test_returning_deletes_the_stored_data_sets(cast, tmp_path, django_capture_on_commit_callbacks):
    scan = cast.upload()
    cast.owner.post(cast.at("exports/"), {"kind": "dataset"})
    cast.work()
    (dataset,) = (tmp_path / f"files/exports/{cast.study.pk}").iterdir()
    with django_capture_on_commit_callbacks(execute=True):
        return_scan(cast, scan)
    assert not dataset.exists()
    assert not cast.study.exports.exists()


def test_a_locked_study_refuses_a_pass_and_a_return(cast, scan):
    volume = cast.upload()
    cast.configure(locked_at=timezone.now())
    assert "locked" in post_review(cast, scan).text
    assert "locked" in cast.owner.api("DELETE", f"scans/{volume}/review/").text
    assert not Scan.objects.get(pk=volume).needs_review


def test_a_lock_before_the_commit_puts_the_scan_back_on_the_list(cast, scan, tmp_path):
    files = list_pixel_files(tmp_path)
    post_review(cast, scan, CROP)
    cast.configure(locked_at=timezone.now())
    cast.work()
    assert Scan.objects.get().needs_review
    assert list_pixel_files(tmp_path) == files
    assert f'data-scan="{scan}"' in get_review_page(cast)


def test_a_failed_redaction_puts_the_scan_back_on_the_list_with_its_error(cast, scan, tmp_path):
    list_pixel_files(tmp_path)[0].write_bytes(b"damaged")
    pass_and_redact(cast, scan)
    assert "The last pass was not applied" in get_review_page(cast)


def test_the_handler_crops_once_if_it_runs_twice(cast, scan):
    post_review(cast, scan, CROP)
    first_commit, second_commit = redact.work(scan), redact.work(scan)
    for commit in (first_commit, second_commit, first_commit):
        with transaction.atomic():
            commit()
    assert redact.work(scan) is None
    cast.work()
    assert np.array_equal(load_pixels(scan), coded().pixels[:, 8:, 10:])
    assert Revision.objects.count() == 2


def test_the_handler_stores_nothing_for_a_scan_deleted_meanwhile(cast, scan):
    post_review(cast, scan, CROP)
    commit = redact.work(scan)
    cast.owner.api("POST", f"scans/{scan}/review/", discard=True)
    with transaction.atomic():
        commit()
    assert not Revision.objects.exists()
    assert redact.work(scan) is None


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_only_a_coordinator_returns_or_restores_a_scan(cast, method):
    scan = cast.upload()
    assert cast.reader.api(method, f"scans/{scan}/review/").status_code == 403


def test_the_form_cannot_reach_a_scan_of_another_study(cast):
    scan = cast.upload()
    other_study = cast.outsider.user.memberships.first().study_id
    fields = {"scan": scan, "action": "discard", "confirmed": "on"}
    assert cast.outsider.post(f"/studies/{other_study}/review/", fields).status_code == 404
