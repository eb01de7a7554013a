"""Editing a submitted reading, and the reading room's handling of interruptions."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_reading_room import press
from tests.support.browser import assert_accessible, await_frames
from tests.support.site import wait_for

pytestmark = pytest.mark.slow

ANSWER = {"adequate": True, "first_frame": 10, "last_frame": 20}


@pytest.fixture
def open_room(site, open_page, coded_study):
    def open_room(scan_count=1):
        study_id, scan_ids = coded_study(scan_count)
        page = open_page(site.admin, f"/studies/{study_id}/read/")
        await_frames(page)
        return page, study_id, scan_ids

    return open_room


def drop_next_response(page, resource):
    """Let the next request for `resource` reach the server, and discard its response."""

    def handle_route(route):
        assert route.fetch().ok
        route.abort()

    page.route(f"**/cases/*/{resource}/", handle_route, times=1)


def list_last_frames(site, study_id):
    return [row["last_frame"] for row in site.admin.export(study_id)]


def return_to_review(site, scan_id):
    site.admin.call("DELETE", f"scans/{scan_id}/review/")


def test_a_reading_is_corrected_from_the_list_after_the_queue_is_empty(site, open_room):
    page, study_id, _ = open_room()
    press(page, "f", "l", "Enter")
    page.get_by_role("link", name="My readings").click()
    assert_accessible(page)
    page.get_by_role("button", name="Edit").click()
    await_frames(page)
    press(page, "End", "l", "Enter")
    expect(page.locator("tbody")).to_contain_text("frames 20\u201340")
    assert list_last_frames(site, study_id) == ["20", "40"]


def test_an_unsubmitted_change_is_labelled_and_can_be_discarded(site, open_page, coded_study):
    _, (scan_id,) = coded_study(1)
    site.admin.call("POST", f"scans/{scan_id}/readings/", json=ANSWER)
    page = open_page(site.admin, f"/scans/{scan_id}/")
    page.get_by_role("button", name="Edit my reading").click()
    await_frames(page)
    press(page, "End", "l")
    expect(page.locator("#saving")).to_have_text("Draft saved")
    page.reload()
    expect(page.locator("#task")).to_have_text("Unsubmitted change")
    expect(page.locator("#unsubmitted")).to_contain_text("remains adequate, frames 10\u201320")
    page.get_by_role("button", name="Discard change").click()
    page.reload()
    expect(page.locator("#task")).to_have_text("Your submitted reading")
    expect(page.locator("#last")).to_have_text("20")


def test_undo_keeps_the_comment(open_room):
    page, *_ = open_room()
    press(page, "f", "c")
    page.keyboard.type("Shadowed")
    press(page, "Escape", "z")
    expect(page.locator("#first")).to_have_text("\u2013")
    expect(page.locator("#comment")).to_have_value("Shadowed")


@pytest.mark.parametrize(
    ("later_keys", "expected"), [([], ["20"]), (["End", "l"], ["20", "40"])], ids=["retry", "edit"]
)
def test_a_submission_whose_response_is_lost_is_stored_once(site, open_room, later_keys, expected):
    page, study_id, _ = open_room()
    drop_next_response(page, "reading")
    press(page, "f", "l", "Enter")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    press(page, *later_keys, "Enter")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert list_last_frames(site, study_id) == expected


def test_a_draft_whose_response_is_lost_is_not_blamed_on_another_tab(open_room):
    page, *_ = open_room()
    drop_next_response(page, "draft")
    press(page, "f")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    press(page, "End", "l")
    page.reload()
    expect(page.locator("#saving")).to_have_text("Draft saved")
    expect(page.locator("#last")).to_have_text("40")


def test_the_room_moves_on_when_its_scan_returns_to_privacy_review(site, open_room):
    page, _, (scan_id,) = open_room()
    return_to_review(site, scan_id)
    press(page, "f")
    expect(page.locator("#finished")).to_contain_text("That scan is no longer available")
    expect(page.locator("#stage")).to_be_hidden()


def test_the_room_moves_on_when_frames_are_refused(site, open_room):
    page, _, (scan_id,) = open_room()

    def handle_route(route):
        return_to_review(site, scan_id)
        route.continue_()

    page.route("**/frames/*", handle_route, times=1)
    page.reload()
    expect(page.locator("#finished")).to_contain_text("That scan is no longer available")


def test_a_prefetched_scan_that_returns_to_privacy_review_is_not_shown(site, open_room):
    page, study_id, scan_ids = open_room(2)
    query = (
        f"SELECT scan_id FROM readings_case WHERE scan_id IN {tuple(scan_ids)} ORDER BY created_at"
    )
    wait_for(lambda: len(site.sql(query)) == 2)
    return_to_review(site, site.sql(query)[1][0])
    press(page, "f", "l", "Enter")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert list_last_frames(site, study_id) == ["20"]


def test_a_lock_is_explained_and_the_draft_reaches_the_server(site, open_room, open_page):
    page, study_id, _ = open_room()
    site.admin.submit(f"/studies/{study_id}/lock/", lock="on")
    press(page, "f", "End", "l", "Enter")
    expect(page.locator("#locked")).to_be_visible()
    expect(page.locator("#saving")).to_have_text("Draft saved")
    site.admin.submit(f"/studies/{study_id}/lock/")
    other_page = open_page(site.admin, f"/studies/{study_id}/read/")
    expect(other_page.locator("#last")).to_have_text("40")
