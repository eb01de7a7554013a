import pytest

from tests.support.browser import CHROMIUM, chromium, window_for
from tests.support.scans import as_nifti, coded, unique


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser, site):
    """Opens pages, and fails the test if one throws, breaks its CSP or calls another host."""
    contexts, faults = [], []

    def open_page(person, path, **options):
        context = window_for(browser, person, **options)
        contexts.append(context)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "console", lambda line: "Security Policy" in line.text and faults.append(line.text)
        )
        context.on("request", lambda sent: sent.url.startswith(site.url) or faults.append(sent.url))
        page = context.new_page()
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def coded_study(site):
    """Makes a study of 40-frame scans whose pixels spell each frame's number."""

    def coded_study(scans=2, **settings):
        study = site.admin.new_study(**settings)
        ids = [
            site.admin.upload(study, as_nifti(unique(coded())), f"P{n}", age_days=42)
            for n in range(scans)
        ]
        for scan in ids:
            site.admin.await_scoring(scan)
        return study, ids

    return coded_study
