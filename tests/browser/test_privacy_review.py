"""Privacy review."""

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.scans import as_png
from tests.support.site import wait_for


def make_still(index=0):
    return as_png(np.full((200, 300), 200 + index, np.uint8))


def upload_stills(site, count):
    study = site.admin.new_study()
    scans = [site.admin.upload(study, make_still(index)) for index in range(count)]
    for scan in scans:
        site.admin.await_scoring(scan)
    return study, scans


def get_card(page, scan):
    return page.locator(f"[data-scan='{scan}']")


def get_pass_button(page, scan):
    return page.get_by_role("button", name=f"Pass scan {scan}", exact=True)


def drag_box(page, scan, left, top, right, bottom):
    expect(get_pass_button(page, scan)).to_be_enabled()
    canvas = get_card(page, scan).locator("canvas")
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + left, box["y"] + top)
    page.mouse.down()
    page.mouse.move(box["x"] + right, box["y"] + bottom)
    page.mouse.up()


def read_passed_pixels(site, scan):
    wait_for(lambda: not site.admin.call("GET", f"scans/{scan}/")["needs_review"])
    png = site.admin.send("GET", f"/api/v1/scans/{scan}/frames/").content[4:]
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)


def test_a_drawn_mask_and_crop_survive_passing_another_scan_and_a_reload(site, open_page):
    study, (scan, other_scan) = upload_stills(site, 2)
    page = open_page(site.admin, f"/studies/{study}/review/")
    drag_box(page, scan, 10, 10, 150, 40)
    page.get_by_label("Drag to crop").check()
    drag_box(page, scan, 0.2, 0.2, 250, 180)
    get_pass_button(page, other_scan).click()
    expect(get_card(page, other_scan)).to_contain_text("Passed.")
    assert_accessible(page)
    page.reload()
    expect(get_card(page, scan)).to_contain_text("at the right, 1 mask")
    get_pass_button(page, scan).click()
    expect(page.get_by_text("No scan is waiting")).to_be_visible()
    pixels = read_passed_pixels(site, scan)
    assert pixels.shape == pytest.approx((180, 250), abs=2)
    assert (pixels[11:39, 11:149].max(), pixels[41:].min()) == (0, 200)


def test_each_scan_needs_a_key_press_of_its_own(site, open_page):
    study, scans = upload_stills(site, 3)
    page = open_page(site.admin, f"/studies/{study}/review/", width=600, height=500)
    for scan in scans:
        expect(get_pass_button(page, scan)).to_be_enabled()
        get_card(page, scan).scroll_into_view_if_needed()
    get_pass_button(page, scans[0]).focus()
    page.keyboard.down("Enter")
    expect(get_pass_button(page, scans[1])).to_be_focused()
    expect(get_card(page, scans[1]).locator("canvas")).to_be_in_viewport(ratio=1)
    page.keyboard.down("Enter")  # The key is still held, so this is an auto-repeat.
    page.keyboard.up("Enter")
    expect(get_pass_button(page, scans[1])).to_be_enabled()
    expect(page.locator("#waiting-count")).to_have_text("2")
    page.keyboard.press("Enter")
    expect(get_pass_button(page, scans[2])).to_be_focused()
    page.reload()
    expect(page.locator("section.review")).to_have_attribute("data-scan", str(scans[2]))


@pytest.mark.slow
def test_a_mask_survives_an_expired_sign_in(site, open_page):
    study, (scan,) = upload_stills(site, 1)
    page = open_page(site.admin, f"/studies/{study}/review/")
    drag_box(page, scan, 10, 10, 150, 40)
    page.context.clear_cookies(name="sessionid")
    get_pass_button(page, scan).click()
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill(site.admin.name)
    page.get_by_label("Password").fill(site.admin.password)
    page.keyboard.press("Enter")
    expect(get_card(page, scan)).to_contain_text("Passing erases 1 mask")


@pytest.mark.slow
def test_a_mask_appears_in_a_second_tab(site, open_page):
    study, (scan,) = upload_stills(site, 1)
    page = open_page(site.admin, f"/studies/{study}/review/")
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    expect(get_card(second_tab, scan)).to_contain_text("Passing erases nothing")
    drag_box(page, scan, 10, 10, 150, 40)
    expect(get_card(second_tab, scan)).to_contain_text("Passing erases 1 mask")


@pytest.mark.slow
def test_a_stale_page_is_refused(site, open_page):
    study, (scan,) = upload_stills(site, 1)
    page = open_page(site.admin, f"/studies/{study}/review/")
    expect(get_pass_button(page, scan)).to_be_enabled()
    site.admin.call("POST", f"scans/{scan}/review/", json={"crop": [0, 0, 200, 300]})
    site.admin.call("DELETE", f"scans/{scan}/review/")
    get_pass_button(page, scan).click()
    expect(page.get_by_role("alert")).to_contain_text("has changed since")


@pytest.mark.slow
def test_the_details_page_returns_restores_and_discards_a_scan(site, open_page):
    _, (scan,) = upload_stills(site, 1)
    site.admin.call("POST", f"scans/{scan}/review/", json={"crop": [0, 0, 40, 40]})
    read_passed_pixels(site, scan)
    page = open_page(site.admin, f"/scans/{scan}/details/")
    assert_accessible(page)
    page.get_by_role("button", name="Return to privacy review").click()
    expect(page.locator("canvas")).to_have_attribute("width", "40")

    page.get_by_role("link", name="Details or discard").click()
    file = {"name": "original.png", "mimeType": "image/png", "buffer": make_still()}
    page.get_by_label("Original file").set_input_files(file)
    page.get_by_role("button", name="Restore the original").click()
    expect(page.locator("canvas")).to_have_attribute("width", "300")

    page.get_by_role("link", name="Details or discard").click()
    page.get_by_label(f"Erase scan #{scan} permanently").check()
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_text(f"Scan #{scan} is erased")).to_be_visible()
