"""Each person's whole job, in a browser, on PostgreSQL and Redis."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from inference.simulation.scenes import Fault
from tests.support.actions import SLOW, drop, follow_links, mark
from tests.support.browser import await_frames, chromium
from tests.support.marked_study import extract_text
from tests.support.scans import as_nifti, simulated

PASSWORD = "a long way round"
VOLUMES, DISPUTED_AGE = 40, 2


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=False).first.fill(password)
    page.get_by_role("button", name="Sign in").click()


def joined(browser, coordinator, name, role, site=""):
    inviting = coordinator.get_by_role("region", name="Invite someone")
    inviting.get_by_label(role, exact=True).check()
    inviting.get_by_label("An operator's site").fill(site)
    inviting.get_by_role("button", name="Make a link").click()
    page = browser.new_page()
    page.goto(coordinator.locator("#link").inner_text())
    page.get_by_label("Username").fill(name)
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create account and join").click()
    sign_in(page, name)
    return page


def read_all(page, truths, cases, *, slip=0):
    """Each scan's age in days tells this test which it is. The stills have none."""
    follow_links(page, "Start reading")
    for _ in range(cases):
        await_frames(page)
        age = re.search(r"(\d+) days", page.locator("#facts").inner_text())
        truth = truths[int(age[1])] if age else SimpleNamespace(adequate=True, first_frame=None)
        mark(page, truth, 3 - slip * (bool(age) and int(age[1]) == DISPUTED_AGE))
    expect(page.get_by_role("heading", name="Nothing is waiting for you")).to_be_visible()


@pytest.mark.parametrize("stack", ["postgres"], indirect=True)
def test_from_an_empty_site_to_a_promoted_model_and_a_report(stack, shared, tmp_path):
    folder, truths, roster = tmp_path / "scans", {}, ["File;Patient;Exam date;Age (days);Side;Site"]
    folder.mkdir()
    for age in range(VOLUMES):
        volume, truths[age] = simulated(age, Fault.NO_HIP if age % 2 else None, shape=(48, 96, 96))
        (folder / f"{age}.nii").write_bytes(as_nifti(volume))
        roster.append(f"{age}.nii;P{age // 8};14.03.2026;{age};L;North")
    (tmp_path / "roster.csv").write_text("\r\n".join(roster))

    with stack.site as site, chromium() as browser:
        page = browser.new_page()
        page.goto(site.url)
        sign_in(page, "admin", site.admin.password)
        page.get_by_label("Name of a new study").fill("Hips")
        page.get_by_role("button", name="Create study").click()
        follow_links(page, "the settings")
        page.get_by_label("Readers per scan").fill("2")
        page.get_by_role("button", name="Save settings").click()
        follow_links(page, "Models")
        page.get_by_label("Retrain after this many").fill(str(VOLUMES + 4))
        page.get_by_role("button", name="Save").click()
        follow_links(page, "Settings", "People")
        first, second = (joined(browser, page, name, "Reader") for name in ("first", "second"))
        judge = joined(browser, page, "judge", "Adjudicator")
        operator = joined(browser, page, "operator", "Operator", "North")

        follow_links(page, "Overview", "Import a roster")
        page.get_by_label("CSV or xlsx file").set_input_files(tmp_path / "roster.csv")
        page.get_by_role("button", name=f"Import {VOLUMES} rows").click()
        follow_links(page, "Upload scans")
        page.get_by_label("Take what I leave empty").check()
        page.locator("#files").set_input_files(sorted(folder.iterdir()))
        expect(page.get_by_text("View the result")).to_have_count(VOLUMES, timeout=SLOW)

        follow_links(operator, "Upload")
        for age, fault, told in (
            (50, Fault.TILTED, "Scan again. The ilium"),
            (51, None, "Adequate"),
        ):
            volume, truths[age] = simulated(20, fault)
            entry = drop(operator, f"{age}.nii", as_nifti(volume), "P0", age)
            expect(entry).to_contain_text(told, timeout=SLOW)
        for name in ("standard_0.png", "standard_5.png"):
            entry = drop(operator, name, (shared / "hips/spj/images" / name).read_bytes(), "Real")
            expect(entry).to_contain_text(re.compile(r"Alpha \d\d"), timeout=SLOW)

        follow_links(page, "Overview", "2 scans awaiting privacy review")
        cards = page.locator("section.review")
        expect(cards).to_have_count(2)
        for card in cards.all():
            card.get_by_role("button", name="Pass scan").click()
        expect(page.get_by_text("No scan is waiting")).to_be_visible()
        follow_links(page, "Overview")
        expect(page.locator("#attention")).not_to_contain_text("privacy", timeout=SLOW)

        operator.close()
        site.assign_splits(validation="P3", test="P4")
        for reader, slip in ((first, 0), (second, 7)):
            reader.reload()
            read_all(reader, truths, VOLUMES + 4, slip=slip)
            reader.close()
        expect(page.locator("#attention")).to_contain_text("1 scan to adjudicate", timeout=SLOW)
        judge.reload()
        read_all(judge, truths, 1)
        judge.close()

        run_row = page.get_by_role("row", name="Run 1")
        expect(run_row).to_contain_text("Succeeded", timeout=SLOW)
        expect(run_row).to_contain_text(re.compile("after new labels.*Promoted", re.S))
        follow_links(page, "Dashboards", "Agreement")
        expect(page.get_by_role("row", name="Between readers")).to_contain_text(str(VOLUMES + 4))
        page.get_by_role("button", name="All of these as a PDF report").click()
        with page.expect_download(timeout=SLOW) as download:
            page.get_by_role("button", name="Download").click(timeout=SLOW)
        report = "".join(extract_text(download.value.path().read_bytes()).split())
        assert "adequacy-run1-" in report
        assert "adequacy-starter-" in report  # It gave the scores from before the promotion.
        assert "Traceback" not in site.log
