import pytest
from playwright.sync_api import expect

from tests.support.browser import await_frames, go_to
from tests.support.site import wait_for

FRAME_ON_SCREEN = """async () => {
    await new Promise(requestAnimationFrame);
    const canvas = document.querySelector("#stage canvas");
    const wide = Math.min(canvas.width, canvas.height * 80 / 64);
    let frame = 0;
    for (let bit = 0; bit < 10; bit++) {
        const x = (canvas.width - wide) / 2 + wide * (bit + 0.5) / 10;
        const {data} = canvas.getContext("2d").getImageData(x, canvas.height / 3, 1, 1);
        frame |= (data[0] > 127) << bit;
    }
    return frame;
}"""
CANVAS = "document.querySelector('#stage canvas').toDataURL()"


def seen(page):
    return page.evaluate(FRAME_ON_SCREEN)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@pytest.fixture
def room(site, open_page, coded_study):
    def room(scans=2, page_options=None, **settings):
        study, ids = coded_study(scans, **settings)
        page = open_page(site.admin, f"/studies/{study}/read/", **page_options or {})
        await_frames(page)
        return page, study, ids

    return room


def test_the_frame_seen_is_the_frame_stored_and_exported(site, room):
    page, study, (scan,) = room(1)
    expect(page.locator("#facts")).to_have_text("LEFT hip · neutral · 42 days old")
    assert seen(page) == 20
    requests = []
    page.on("request", lambda sent: "frames" in sent.url and requests.append(sent.url))
    for key, frame in [("Home", 1), ("ArrowLeft", 1), ("End", 40), ("PageUp", 30), ("ArrowUp", 29)]:
        press(page, key)
        assert seen(page) == frame
    page.mouse.move(400, 300)
    page.mouse.wheel(0, 100)
    wait_for(lambda: seen(page) == 30, 30)
    press(page, "l")
    page.mouse.down()
    page.mouse.move(400, 300 - 4 * 23)
    page.mouse.up()
    assert seen(page) == 7
    press(page, "f")
    go_to(page, 12)
    assert seen(page) == 12
    press(page, "b", "Enter")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert not requests, "stepping asks the server for nothing"

    (row,) = site.admin.export(study)
    assert (row["first_frame"], row["last_frame"], row["best_frame"]) == ("7", "30", "12")
    assert (row["saw_model"], float(row["seconds"]) > 0) == ("False", True)
    assert "adequate, frames 7\u201330" in site.admin.send("GET", f"/scans/{scan}/").text


def test_an_empty_or_reversed_range_cannot_be_submitted(site, room):
    page, study, _ = room(1)
    press(page, "Enter", "f", "Enter")
    expect(page.locator("#hint")).to_have_text("Now mark the last frame.")
    press(page, "ArrowLeft", "l", "Enter")
    expect(page.locator("#hint")).to_have_text("The last frame comes before the first.")
    assert site.admin.export(study) == []


def test_nudging_undoing_commenting_skipping_and_going_back_work_by_keyboard(site, room):
    page, study, _ = room(3)
    press(page, "f", "PageDown", "l", "q", "p", "p", "z", "[")
    assert seen(page) == 19
    press(page, "]")
    assert seen(page) == 31
    press(page, "c")
    page.keyboard.type("=half lost")
    press(page, "Escape", "Enter")
    expect(page.locator("#first")).to_have_text("\u2013")
    skipped = page.url
    press(page, "s")
    expect(page).not_to_have_url(skipped)
    press(page, "u")
    expect(page.locator("#task")).to_have_text("Your submitted reading")
    expect(page.locator("#last")).to_have_text("31")
    press(page, "3", "1", "Enter")
    expect(page.locator("#task")).to_have_text("Your reading")

    before, after = site.admin.export(study)
    assert (before["current"], before["first_frame"], before["comment"]) == (
        "False",
        "19",
        "'=half lost",
    )
    assert (after["current"], after["adequate"], after["reasons"]) == (
        "True",
        "False",
        "ilium; labrum",
    )
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Nudge the first frame")


def test_cine_loops_the_range_and_its_ends_can_be_dragged_in_a_section(room):
    page, *_ = room(1)
    press(page, "f", "ArrowRight", "ArrowRight", "l", " ")
    played = set()
    wait_for(lambda: played.add(seen(page)) or len(played) == 3, 30)
    assert played | {seen(page) for _ in range(20)} == {20, 21, 22}
    press(page, " ")
    box = page.locator("#across").bounding_box()
    wide = min(box["width"], box["height"] * 20 / 25.6)

    def at(frame):
        return box["x"] + (box["width"] - wide) / 2 + wide * (frame - 0.5) / 40, box["y"] + 150

    page.mouse.move(*at(22))
    page.mouse.down()
    page.mouse.move(*at(33), steps=4)
    page.mouse.up()
    expect(page.locator("#last")).to_have_text("33")
    assert seen(page) == 33
    press(page, "z")
    expect(page.locator("#last")).to_have_text("22")


def test_zoom_pan_window_and_touch_change_the_view_and_reset_restores_it(room):
    page, *_ = room(1, {"has_touch": True})
    touch = page.context.new_cdp_session(page)

    def swipe(*steps):
        for kind, points in zip(["touchStart", *["touchMove"] * 9], steps, strict=False):
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def right_drag():
        page.mouse.move(400, 300)
        page.mouse.down(button="right")
        page.mouse.move(400, 480)
        page.mouse.up(button="right")

    seen(page)
    plain = page.evaluate(CANVAS)
    for change in (
        right_drag,
        lambda: press(page, "+"),
        lambda: press(page, "Shift+ArrowLeft"),
        lambda: page.locator("#level").fill("220"),
        lambda: swipe(*([(300 - n, 300), (400 + n, 300)] for n in (0, 30, 60, 90))),
    ):
        change()
        wait_for(lambda: page.evaluate(CANVAS) != plain, 30)
        press(page, "r")
        wait_for(lambda: page.evaluate(CANVAS) == plain, 30)
    swipe([(300, 300)], [(300, 320)], [(300, 340)])
    wait_for(lambda: seen(page) == 30, 30)


def test_a_draft_survives_a_reload_a_lost_connection_and_an_expired_sign_in(site, room):
    page, study, _ = room(1)
    press(page, "f")
    expect(page.locator("#saving")).to_have_text("Draft saved")
    page.reload()
    await_frames(page)
    expect(page.locator("#first")).to_have_text("20")

    page.context.set_offline(True)
    press(page, "PageDown", "l", "Enter")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached. Your marks are kept.")
    expect(page.locator("#saving")).to_have_text("Kept in this browser")
    page.context.clear_cookies(name="sessionid")
    page.context.set_offline(False)
    expect(page.locator("#trouble")).to_contain_text("Your sign-in has expired")

    page.reload()
    page.get_by_label("Username").fill(site.admin.name)
    page.get_by_label("Password").fill(site.admin.password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#last")).to_have_text("30")
    press(page, "Enter")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert [(r["first_frame"], r["last_frame"]) for r in site.admin.export(study)] == [("20", "30")]


def test_two_tabs_cannot_silently_overwrite_each_other(site, room):
    page, study, _ = room(1)
    other = page.context.new_page()
    other.goto(page.url)
    await_frames(other)
    press(other, "Home", "f", "End", "l")
    expect(other.locator("#saving")).to_have_text("Draft saved")

    press(page, "2", "Enter")
    expect(page.locator("#trouble")).to_contain_text("changed in another tab")
    assert site.admin.export(study) == []
    page.get_by_role("button", name="Load that version").click()
    expect(page.locator("#last")).to_have_text("40")
    press(page, "z")
    expect(page.locator("#saving")).to_have_text("Draft saved")

    press(other, "o")
    other.get_by_role("button", name="Keep mine").click()
    expect(other.locator("#saving")).to_have_text("Draft saved")
    page.reload()
    expect(page.locator("#last")).to_have_text("39")


def test_an_adjudicator_opens_on_the_disputed_frames_with_every_range_shown(
    site, open_page, coded_study
):
    study, (scan,) = coded_study(1, readers_per_scan=2)
    second, judge = site.new_person("second"), site.new_person("judge")
    site.admin.add_member(study, second, "reader")
    site.admin.add_member(study, judge, "adjudicator")
    for person, last in ((site.admin, 26), (second, 38)):
        answer = {"adequate": True, "first_frame": 5, "last_frame": last}
        person.call("POST", f"scans/{scan}/readings/", json=answer)
    page = open_page(judge, f"/studies/{study}/read/")
    await_frames(page)
    assert seen(page) == 32
    expect(page.locator("#disputed li")).to_contain_text(["frames 5\u201326", "frames 5\u201338"])
    press(page, "l", "Home", "f", "Enter")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert "from an adjudicator&#x27;s decision" in site.admin.send("GET", f"/scans/{scan}/").text


def test_in_assisted_reading_one_key_accepts_the_suggestion_but_test_patients_get_none(site, room):
    page, study, _ = room(5, assisted="on")
    for _ in range(5):
        await_frames(page)
        case = page.url
        press(page, "a" if page.locator("#suggestion").is_visible() else "6", "Enter")
        expect(page).not_to_have_url(case)
    rows = site.admin.export(study)
    assert sorted((row["split"] == "test", row["saw_model"], row["reasons"]) for row in rows) == [
        *[(False, "True", "other")] * 4,
        (True, "False", "artefact"),
    ]
