"""Chromium through Playwright."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
CHROMIUM_ARGUMENTS = [
    "--disable-quic",
    # Chromium's background services would otherwise look up their own hosts.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]

expect.set_options(timeout=30_000)  # The default of 5 s is shorter than a page load on a busy host.


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_ARGUMENTS)
        yield browser
        browser.close()


def window_for(browser, person, width=1366, height=768, **options):
    """A browser window in which ``person`` is signed in."""
    context = browser.new_context(
        base_url=person.site.url, viewport={"width": width, "height": height}, **options
    )
    cookies = person.session.cookies.items()
    context.add_cookies([{"name": k, "value": v, "url": person.site.url} for k, v in cookies])
    return context


def await_frames(page):
    page.wait_for_selector("#stage[data-complete=true]")


def go_to(page, frame):
    page.locator("#slider").fill(str(frame))
    page.wait_for_selector(f"#stage[data-frame='{frame}']")


def list_overflows(page):
    """Return a description of each element of `page` that clips its content or is overflowed."""
    return page.evaluate(Path(__file__).with_name("overflow.js").read_text())


def assert_accessible(page):
    results = Axe().run(page)
    assert not results.violations_count, f"{page.url}\n{results.generate_report()}"
