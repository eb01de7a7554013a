"""The landmark editor."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.actions import upload_and_score
from tests.support.browser import await_frames, go_to, list_overflows
from tests.support.scans import LANDMARK_NAMES, MARKS, as_nifti, simulated
from tests.support.site import wait_for

GLOBE = "document.querySelector('#globe').toDataURL()"
ALPHA = "[data-value=alpha_deg]"
ARROW_KEYS = (("ArrowLeft", "ArrowRight"), ("ArrowUp", "ArrowDown"))


@pytest.fixture
def blind_page(site, open_page, coded_study):
    """The page that measures blind, and the id of the one scan on it."""
    study, (scan,) = coded_study(1)
    reading = {"adequate": True, "first_frame": 10, "last_frame": 20}
    site.admin.call("POST", f"scans/{scan}/readings/", json=reading)
    page = open_page(site.admin, f"/studies/{study}/measure/0/")
    await_frames(page)
    return page, scan


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def get_page_data(page):
    return page.evaluate("JSON.parse(document.querySelector('#data').textContent)")


def to_screen(page, point):
    """Return where the column and row `point` of an image with square pixels is on the page."""
    picture = get_page_data(page)["picture"]
    size = np.array([picture["columns"], picture["rows"]])
    box = page.locator("#stage").bounding_box()
    extent = np.array([box["width"], box["height"]])
    return [box["x"], box["y"]] + extent / 2 + (point - (size - 1) / 2) * min(extent / size)


def click_landmarks(page, names):
    for name in names:
        page.mouse.click(*to_screen(page, MARKS[name]))


def list_stored(site, scan):
    """Return `alpha_deg`, `current` and `saw_model` of each of the scan's measurements."""
    return site.sql(
        'SELECT alpha_deg, "current", saw_model FROM readings_measurement '
        f"WHERE scan_id = {scan} ORDER BY id"
    )


def read_number(locator):
    return float(locator.inner_text().split()[0].rstrip("°"))


def test_a_readers_landmarks_start_at_the_models_values_follow_a_drag_and_are_stored(
    site, open_page
):
    scan = upload_and_score(site, site.admin.new_study(), as_nifti(simulated(20)[0]))
    page = open_page(site.admin, f"/scans/{scan}/")
    await_frames(page)
    before = page.evaluate(GLOBE)
    page.locator("#globe").press("ArrowDown")
    assert page.evaluate(GLOBE) != before

    page.get_by_role("button", name="Measure M").click()
    reader_coverage = page.locator("[data-value=coverage_pct]")
    expect(reader_coverage).to_contain_text("%")
    for name in ("coverage_pct", "alpha_deg", "beta_deg"):
        assert (
            abs(
                read_number(page.locator(f"[data-value={name}]"))
                - read_number(page.locator(f"#{name} b"))
            )
            <= 0.2
        )
    start = read_number(reader_coverage)
    data = get_page_data(page)
    (outline,) = (one for one in data["outlines"] if one["frame"] == data["result"]["best_frame"])
    centre = np.array(outline["head_centre"])
    page.mouse.move(*to_screen(page, centre))
    page.mouse.down()
    page.mouse.move(*to_screen(page, np.add(centre, (0, 0.2 * outline["head_radii"][1]))), steps=3)
    page.mouse.up()
    wait_for(lambda: abs(read_number(reader_coverage) - (start + 10)) < 0.6, 30)
    dragged = read_number(reader_coverage)
    page.get_by_role("button", name="Save my measurement").click()
    expect(page.locator("aside li")).to_contain_text(f"coverage {dragged} %")
    assert abs(read_number(page.locator("#coverage_pct b")) - start) <= 0.2, (
        "the model's value stays"
    )


def test_the_models_untouched_landmarks_are_not_saved(site, open_page):
    scan = upload_and_score(site, site.admin.new_study(), as_nifti(simulated(20)[0]))
    page = open_page(site.admin, f"/scans/{scan}/")
    await_frames(page)
    press_keys(page, "m", "ArrowUp", "ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#editor-problem")).to_contain_text("these are the model's landmarks")
    assert list_stored(site, scan) == []


def test_sliding_an_ilium_point_along_its_line_keeps_the_angles(site, open_page, shared):
    still = shared / "hips/radiopaedia/frames/167854_1.png"
    scan = upload_and_score(site, site.admin.new_study(), still.read_bytes())
    columns, rows = Image.open(still).size
    crop = [0, 0, rows, columns]
    site.admin.call("POST", f"scans/{scan}/review/", json={"crop": crop, "masks": []})
    wait_for(
        lambda: 'data-value="alpha_deg" data-unit="°" hidden' in site.admin.page(f"/scans/{scan}/")
    )
    page = open_page(site.admin, f"/scans/{scan}/")
    await_frames(page)
    page.keyboard.press("m")
    start, end = np.array(get_page_data(page)["outlines"][0]["ilium"])
    page.mouse.move(*to_screen(page, start))
    page.mouse.down()
    page.mouse.move(*to_screen(page, start + 0.8 * (end - start)), steps=3)
    page.mouse.up()
    assert not list_overflows(page)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    ((alpha_deg, *_),) = list_stored(site, scan)
    assert alpha_deg == pytest.approx(read_number(page.locator("#alpha_deg b")), abs=0.5)


def test_landmarks_can_be_placed_by_keyboard_where_the_model_abstained(
    site, open_page, coded_study
):
    _, (scan,) = coded_study(1)
    page = open_page(site.admin, f"/scans/{scan}/")
    await_frames(page)
    expect(page.locator("#alpha_deg")).to_have_text("No coronal view of a hip was found.")
    go_to(page, 9)
    page.keyboard.press("m")
    cursor = np.array([40, 32])
    for name in LANDMARK_NAMES:
        for offset, keys in zip(MARKS[name] - cursor, ARROW_KEYS, strict=True):
            large_steps, small_steps = divmod(abs(int(offset)), 10)
            key = keys[int(offset > 0)]
            press_keys(page, *[f"Alt+{key}"] * large_steps, *[key] * small_steps)
        page.keyboard.press("p")
        cursor = np.array(MARKS[name])
    expect(page.locator(ALPHA)).to_have_text("—")
    page.get_by_label("The labrum is visible").press("Space")
    expect(page.locator(ALPHA)).to_have_text("60.9°")
    page.keyboard.press("Enter")
    expect(page.locator("aside li")).to_contain_text("frame 9: FHC3D 64.8 %, coverage 60.0 %")


def test_nothing_shows_or_saves_before_each_landmark_is_placed(site, blind_page):
    page, scan = blind_page
    press_keys(page, "m", "Enter")
    expect(page.locator("#editor-problem")).to_contain_text('"Head centre" is not placed')
    click_landmarks(page, LANDMARK_NAMES[:-1])
    page.keyboard.press("Enter")
    expect(page.locator("#editor-problem")).to_contain_text('"Lower limb" is not placed')
    expect(page.locator(ALPHA)).to_have_text("—")
    assert list_stored(site, scan) == []


def test_placed_landmarks_survive_m_escape_a_reload_and_signing_in_again(site, blind_page):
    page, scan = blind_page
    page.keyboard.press("m")
    click_landmarks(page, LANDMARK_NAMES[:3])
    press_keys(page, "m", "Escape", "PageDown", "m")
    page.reload()
    await_frames(page)
    click_landmarks(page, LANDMARK_NAMES[3:])
    page.context.clear_cookies(name="sessionid")
    page.get_by_label("The labrum is visible").uncheck()
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill(site.admin.name)
    page.get_by_label("Password").fill(site.admin.password)
    page.get_by_role("button", name="Sign in").click()
    await_frames(page)
    page.keyboard.press("Enter")
    expect(page.locator("#own-measurements")).to_contain_text("frame 15")
    assert list_stored(site, scan) == [(pytest.approx(60.9, abs=0.5), True, False)]


def test_a_blind_measurement_is_corrected_and_retracted_without_unblinding(site, blind_page):
    page, scan = blind_page
    page.keyboard.press("m")
    click_landmarks(page, LANDMARK_NAMES)
    page.get_by_label("The labrum is visible").uncheck()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing to measure blind")
    page.get_by_role("link", name=f"#{scan}").click()
    await_frames(page)
    with page.expect_navigation():
        press_keys(page, "m", "ArrowUp", "Enter")
    assert [row[1:] for row in list_stored(site, scan)] == [(False, False), (True, False)]
    await_frames(page)
    page.get_by_text("Retract my measurement").click()
    page.get_by_role("button", name="Retract it").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Measure blind")
    assert [row[1:] for row in list_stored(site, scan)] == [(False, False)] * 2
