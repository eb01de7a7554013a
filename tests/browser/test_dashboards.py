import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.scans import as_nifti, simulated

DRAWN = "[...document.images].every((image) => image.complete && image.naturalWidth)"


@pytest.fixture(scope="module")
def study(site):
    study = site.admin.new_study()
    site.fill(study, 40)
    site.admin.submit(f"/studies/{study}/show-scores/", shown="on")
    return study


def test_the_coordinators_pages_pass_axe_and_draw_their_pictures(site, open_page, study):
    page = open_page(site.admin, "/", bypass_csp=True)
    for part in (
        "dashboards/quality/",
        "dashboards/agreement/",
        "exports/",
        "members/",
        "patients/",
    ):
        page.goto(f"/studies/{study}/{part}")
        page.wait_for_function(DRAWN)
        assert_accessible(page)
    for link in ("S000000", "Side by side"):
        page.get_by_role("link", name=link).first.click()
        page.wait_for_load_state()
        assert_accessible(page)


def test_a_table_downloads_under_its_name(site, open_page, study):
    page = open_page(site.admin, f"/studies/{study}/exports/")
    with page.expect_download() as download:
        page.get_by_role("form", name="Scores").get_by_role("button", name="xlsx").click()
    assert download.value.suggested_filename == f"study-{study}-scores.xlsx"
    assert download.value.path().read_bytes().startswith(b"PK")


def test_a_pair_steps_together_from_each_heads_centre(site, open_page):
    person, centres = site.admin, []
    study = person.new_study()
    for seed, manoeuvre in ((20, "neutral"), (21, "stressed")):
        scan = person.upload(study, as_nifti(simulated(seed)[0]), manoeuvre=manoeuvre)
        person.await_scoring(scan)
        centres.append(person.call("GET", f"scans/{scan}/")["score"]["best_frame"])
    (pair,) = person.call("GET", f"studies/{study}/dynamic-assessments/")["results"]
    page = open_page(person, f"/exams/{pair['exam']}/left/1/")
    expect(page.locator("#delta")).to_have_text(f"{pair['delta_fhc3d_pct']:.1f}")
    assert centres[0] != centres[1]
    for step in range(3):
        for half, centre in zip(page.locator(".half").all(), centres, strict=True):
            expect(half).to_have_attribute("data-frame", str(centre + step))
        page.keyboard.press("ArrowRight")


def test_all_of_a_pages_scans_are_ticked_at_once(site, open_page, study):
    page = open_page(site.admin, f"/studies/{study}/scans/?patient=S000001")
    page.get_by_label("Select all on this page").check()
    page.get_by_label("With the ticked scans").select_option("dealt")
    page.get_by_role("button", name="Apply").click()
    page.goto(f"/studies/{study}/scans/?show=acknowledged")
    expect(page.get_by_role("heading", level=1)).to_have_text("Scans 8")


def test_show_scores_lifts_a_dashboards_minimum_group_size(site, open_page):
    study = site.admin.new_study()
    site.fill(study, 16)
    page = open_page(site.admin, f"/studies/{study}/dashboards/measurements/")
    expect(page.locator("#summary")).to_contain_text("Too few infants")
    page.get_by_label("Show scores").check()
    expect(page.locator("#summary")).to_contain_text("Model: anatomy-")
