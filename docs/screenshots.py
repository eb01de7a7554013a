"""Regenerates docs/images from the demo study."""

import tempfile
from pathlib import Path

from tests.support.browser import await_frames, chromium, window_for
from tests.support.site import Site, wait_for

IMAGES = Path(__file__).parent / "images"
PAGES = {
    "overview": "/studies/1/",
    "dashboard": "/studies/1/dashboards/dynamic/#delta-fhc3d-scatter",
    "run": "/runs/1/",
    "pair": "/exams/3/left/1/",
    "result": "/scans/5/",
}


def save(page, name):
    page.wait_for_load_state("networkidle")
    page.wait_for_timeout(700)
    page.screenshot(path=IMAGES / f"{name}.png")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder), "--demo") as site,
        chromium() as browser,
    ):
        busy = "SELECT id FROM jobs_job WHERE state IN ('queued', 'running')"
        wait_for(
            lambda: site.sql("SELECT id FROM training_trainingrun") and not site.sql(busy), 600, 2
        )
        page = window_for(browser, site.admin).new_page()
        for name, path in PAGES.items():
            page.goto(path)
            save(page, name)
        page.goto("/studies/1/read/")
        await_frames(page)
        for key in ("PageUp", "PageUp", "f", "PageDown", "PageDown", "PageDown", "l", "PageUp"):
            page.keyboard.press(key)
        save(page, "reading-room")
