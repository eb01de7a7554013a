"""Sign in, upload, label, train and score, against the real server and workers."""

import re

from playwright.sync_api import expect

from inference.simulation.scenes import Fault
from tests.support.actions import SLOW, drop, follow_links, mark
from tests.support.browser import await_frames
from tests.support.scans import as_nifti, as_png, simulated

COLOUR_COUNT = """([red, green, blue]) => {
    const canvas = document.querySelector("#stage canvas");
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new Uint32Array(data.buffer);
    return pixels.filter((pixel) => (pixel & 0xffffff) == (red | green << 8 | blue << 16)).length;
}"""
HEAD, ILIUM = [86, 180, 233], [240, 228, 66]


def test_a_model_trained_on_labels_made_in_the_browser_scores_the_next_upload(site, open_page):
    person = site.new_person("loop")
    page = open_page(person, "/")
    page.context.clear_cookies()
    page.reload()
    page.get_by_label("Username").fill(person.name)
    page.get_by_label("Password").fill(person.password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Name of a new study").fill("Hips <b>2027</b>")
    page.get_by_role("button", name="Create study").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Hips <b>2027</b>")

    follow_links(page, "Upload")
    expect(drop(page, "notes.txt", b"not a scan", "P9")).to_contain_text("no format", timeout=SLOW)
    # The viewer names no scan, so each gets an age by which this test knows it.
    truths = {}
    for age in range(10):
        volume, truths[age] = simulated(age, Fault.NO_HIP if age % 2 else None)
        entry = drop(page, f"hip{age}.nii", as_nifti(volume), f"P{age // 2}", age)
    expect(entry).to_contain_text("Hidden, so that your reading stays blind", timeout=SLOW)

    page.get_by_role("link", name="Read", exact=True).click()
    for _ in truths:
        await_frames(page)
        mark(page, truths[int(re.search(r"(\d+) days", page.locator("#facts").inner_text())[1])], 3)
    page.get_by_role("main").get_by_role("link", name="Overview").click()
    expect(page.locator(".tile", has_text="Labelled")).to_contain_text("10 of 10")
    expect(page.locator("#attention")).to_contain_text("1 refused upload")

    site.assign_splits(validation="P3", test="P4")
    follow_links(page, "Models")
    page.get_by_role("button", name="Start a training run").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Succeeded", timeout=SLOW)
    expect(page.locator("#scans")).to_contain_text("Validation")
    trained = page.locator("h2.model").inner_text()
    # One validation patient cannot show that a model is above chance, so a person decides.
    page.get_by_role("button", name="Make active").click()
    expect(page.get_by_role("row", name=trained)).to_contain_text("Active")

    follow_links(page, "Upload")
    page.get_by_label("Show scores").check()
    volume, truth = simulated(20)
    still = drop(page, "still.png", as_png(volume.pixels[truth.best_frame - 1]), "P7")
    expect(still).to_contain_text(re.compile(r"Coverage \d+.*Alpha \d+", re.S), timeout=SLOW)
    entry = drop(page, "next.nii", as_nifti(volume), "P6")
    expect(entry).to_contain_text(
        f"Research use only. Model {trained}+anatomy-starter", timeout=SLOW
    )
    expect(entry).to_contain_text(re.compile(r"Adequate.*FHC3D \d+.*Alpha3D \d+", re.S))
    first, last = map(int, re.search(r"Frames (\d+).(\d+)", entry.inner_text()).groups())
    assert abs(first - (truth.first_frame + 3)) <= 2, "it learned the reader's narrower range"
    assert abs(last - (truth.last_frame - 3)) <= 2

    entry.get_by_role("link", name="View the result").click()
    await_frames(page)
    assert abs(float(page.locator("#fhc3d_pct b").inner_text().split()[0]) - truth.fhc3d_pct) < 6
    assert page.evaluate(COLOUR_COUNT, HEAD) > 200
    assert page.evaluate(COLOUR_COUNT, ILIUM) > 100
    assert "Traceback" not in site.log
