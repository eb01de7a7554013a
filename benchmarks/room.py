"""The reading room in Chromium, timed to the animation frame after the right slice is drawn."""

import statistics
import tempfile
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.tables import table
from inference.simulation.scans import PAPER_SHAPE
from inference.volumes import Volume
from tests.support.browser import CHROMIUM, await_frames, chromium, window_for
from tests.support.scans import as_nifti, simulated, unique
from tests.support.site import Site

# The stage names its source and frame in the animation frame in which it draws them. A message
# posted from there arrives once that frame has been rendered.
STOPWATCH = """
window.drawn = [];
let pressed = 0, last = "";
addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
new MutationObserver(() => {
    const {source, frame} = document.querySelector("#stage").dataset;
    if (!frame || source + frame === last) return;
    last = source + frame;
    const since = pressed, {port1, port2} = new MessageChannel();
    port1.onmessage = () => drawn.push({source, frame: +frame, after: performance.now() - since});
    port2.postMessage(0);
}).observe(document, {subtree: true, attributeFilter: ["data-frame"]});
"""
KEY_REPEAT_MS = 33
HELD_STEPS = 90


def ms(times):
    return f"{statistics.median(times):,.0f} ms"


def after(page, action):
    """Milliseconds from the last key, or from the start of navigation, to the next slice."""
    page.evaluate("window.drawn = []")
    action()
    page.wait_for_function("() => drawn.length", polling=100)
    return page.evaluate("drawn[0].after")


def _steps(page, count=40):
    def step():
        page.wait_for_timeout(np.random.default_rng(len(times)).uniform(20, 40))
        page.keyboard.press("ArrowRight")

    times = []
    while len(times) < count:
        times.append(after(page, step))
    return times


def _held_key(page):
    after(page, lambda: page.keyboard.press("Home"))
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.evaluate("window.drawn = []")
    for _ in range(HELD_STEPS):
        page.keyboard.down("ArrowRight")
        page.wait_for_timeout(KEY_REPEAT_MS - 3)
    page.keyboard.up("ArrowRight")
    dropped = HELD_STEPS - page.evaluate("drawn.length")
    return f"{dropped} of {HELD_STEPS} dropped, {len(requests)} requests"


def _submit(page):
    await_frames(page)
    for key in ("f", "PageDown", "l"):
        page.keyboard.press(key)
    page.wait_for_timeout(700)
    return after(page, lambda: page.keyboard.press("Enter"))


def _tab_megabytes():
    family = psutil.Process().children(recursive=True)
    return (
        max(p.memory_info().rss for p in family if "--type=renderer" in " ".join(p.cmdline()))
        / 1024**2
    )


def report():
    if CHROMIUM is None:
        print("The reading room is skipped: Chromium is not on PATH.")
        return
    volume, _ = simulated(100, shape=PAPER_SHAPE)
    cine = np.stack([cv2.resize(volume.pixels[frame % 200], (800, 600)) for frame in range(900)])
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site, chromium() as browser:
        person = site.admin
        volumes, cines = person.new_study(), person.new_study()
        for study, content in [(volumes, as_nifti(unique(volume))) for _ in range(12)] + [
            (cines, as_nifti(Volume(cine)))
        ]:
            person.await_scoring(person.upload(study, content))
        page = window_for(browser, person).new_page()
        page.add_init_script(STOPWATCH)

        def openings(study, count=7):
            times = []
            for _ in range(count):
                page.goto("/")
                page.wait_for_timeout(300)
                times.append(after(page, lambda: page.goto(f"/studies/{study}/read/")))
            return times

        openings(volumes, 1)
        rows = {"Open a scan, to its first slice": ms(openings(volumes))}
        await_frames(page)
        page.wait_for_timeout(500)
        rows["Step one slice"] = ms(_steps(page))
        rows["A key held, at 30 steps a second"] = _held_key(page)
        rows["Submit, to the next scan's first slice"] = ms([_submit(page) for _ in range(9)])

        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        slow = {
            "offline": False,
            "latency": 50,
            "downloadThroughput": 2.5e6,
            "uploadThroughput": 2.5e6,
        }
        network.send("Network.emulateNetworkConditions", slow)
        rows["At 20 Mbit/s and 50 ms: first slice"] = ms(openings(volumes))
        rows["At 20 Mbit/s and 50 ms: a step while the rest loads"] = ms(_steps(page, 10))
        network.detach()

        rows["A 900-frame 800x600 cine: first slice"] = ms(openings(cines))
        page.wait_for_selector("#stage[data-complete=true]", timeout=120_000)
        rows["The cine: step one slice"] = ms(_steps(page))
        rows["The cine: the tab's memory, all frames loaded"] = f"{_tab_megabytes():,.0f} MB"
    table("The reading room, with 200x256x256 volumes", ["Action", "Median"], rows.items())
