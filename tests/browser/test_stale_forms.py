"""A page that the browser restores or refreshes loses nobody's edit."""

from playwright.sync_api import expect


def test_going_back_shows_what_a_colleague_saved(site, open_page):
    study = site.admin.new_study()
    page = open_page(site.admin, f"/studies/{study}/patients/")
    page.get_by_label("A new patient's study code").fill("P1")
    page.get_by_role("button", name="Enrol").click()
    expect(page.get_by_label("Consent")).to_have_value("")
    patient_url = page.url
    page.get_by_role("link", name="Scans", exact=True).click()
    page.wait_for_url("**/scans/")

    colleague_page = open_page(site.admin, patient_url)
    colleague_page.get_by_label("Consent").select_option("pending")
    colleague_page.get_by_role("button", name="Save the patient").click()
    expect(colleague_page.get_by_text("Saved.")).to_be_visible()

    page.go_back()
    page.get_by_role("button", name="Save the patient").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(page.get_by_label("Consent")).to_have_value("pending")


def test_showing_scores_keeps_an_unsaved_exam_edit(site, open_page, coded_study):
    study, _ = coded_study(1)
    page = open_page(site.admin, f"/studies/{study}/patients/")
    page.get_by_role("link", name="P0").click()
    page.get_by_label("Site").fill("North")
    page.locator("#show-scores").check()
    expect(page.get_by_text("Hidden while you are blind")).to_have_count(0)
    expect(page.get_by_label("Site")).to_have_value("North")
