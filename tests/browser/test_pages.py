from playwright.sync_api import expect

from tests.support.actions import SLOW, follow_links, upload_and_score
from tests.support.browser import assert_accessible, await_frames
from tests.support.formats import as_metaimage
from tests.support.scans import as_nifti, as_png, coded, simulated
from tests.support.site import wait_for


def test_every_page_passes_axe(site, open_page):
    study = site.admin.new_study()
    volume, truth = simulated(20)
    scan = upload_and_score(site, study, as_nifti(volume))
    upload_and_score(site, study, as_png(volume.pixels[truth.best_frame - 1]))
    page = open_page(site.admin, "/", bypass_csp=True)

    parts = ("", "scans/", "upload/", "review/", "models/", "settings/", "tables/", "bedside/")
    for path in ("/sign-in/", "/", "/account/", *(f"/studies/{study}/{part}" for part in parts)):
        page.goto(path)
        assert_accessible(page)
    for path, keys in ((f"/studies/{study}/read/", "1?"), (f"/scans/{scan}/", "m")):
        page.goto(path)
        await_frames(page)
        assert_accessible(page)
        for key in keys:
            page.keyboard.press(key)
            assert_accessible(page)


def test_a_previewed_roster_files_a_dropped_folder(site, open_page, tmp_path):
    for name, content in {
        **{f"export/first/f{n}.png": as_png(frame) for n, frame in enumerate(coded(11).pixels, 1)},
        "export/second.mhd": as_metaimage(coded(5).pixels, (0.5, 0.4, 0.4), data_file="second.raw"),
        "export/second.raw": coded(5).pixels.tobytes(),
        "roster.csv": b"patient,file,side\nA,first,L\nB,second,R",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    study = site.admin.new_study()
    page = open_page(site.admin, f"/studies/{study}/tables/")
    page.get_by_label("CSV or xlsx file").set_input_files(tmp_path / "roster.csv")
    page.get_by_role("button", name="Import 2 rows").click()
    follow_links(page, "Upload scans")
    page.get_by_label("Take what I leave empty").check()
    browser = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(tmp_path / "export")], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 400, "data": dragged})
    expect(page.get_by_role("link", name="View the result")).to_have_count(2, timeout=SLOW)
    scans = site.admin.call("GET", f"studies/{study}/scans/")["results"]
    assert {(s["patient"], s["side"], s["frames"]) for s in scans} == {
        ("A", "left", 11),
        ("B", "right", 5),
    }


def open_upload_page_without_script(site, open_page):
    """Return the upload page of a new study, and the pending route of its script."""
    page, pending_routes = open_page(site.admin, "/"), []
    page.route("**/js/upload*.js", lambda route: pending_routes.append(route))
    with page.expect_request("**/js/upload*.js"):
        page.goto(f"/studies/{site.admin.new_study()}/upload/", wait_until="commit")
    wait_for(lambda: page.locator("#uploads").count() and pending_routes)
    return page, pending_routes[0]


def test_the_score_switch_takes_no_tick_before_it_can_store_it(site, open_page):
    page, script_route = open_upload_page_without_script(site, open_page)
    switch = page.get_by_label("Show scores")
    expect(switch).to_be_disabled()
    script_route.continue_()
    with page.expect_response("**/show-scores/"):
        switch.check()
    page.unroute_all()
    page.reload()
    expect(switch).to_be_checked()


def test_a_file_chosen_before_the_script_loads_is_uploaded(site, open_page):
    page, script_route = open_upload_page_without_script(site, open_page)
    page.get_by_label("Take what I leave empty").check()
    file = {"name": "a.nii", "mimeType": "application/octet-stream", "buffer": as_nifti(coded(4))}
    page.locator("#files").set_input_files(file)
    script_route.continue_()
    expect(page.locator("#uploads")).to_contain_text("In the inbox", timeout=SLOW)
