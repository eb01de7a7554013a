"""What readers and coordinators do most, over HTTP, with each tool's default storage."""

import statistics
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from benchmarks.peers.servers import UNREAD_EVERY, LabelStudio, MonaiLabel
from benchmarks.tables import median_ms, seconds, table
from inference.simulation.scans import PAPER_SHAPE
from tests.support.scans import as_nifti, simulated, unique
from tests.support.site import Site

SIZES, REPEATS = (400, 5000), 9
WORK = {
    "list": "The list of scans",
    "next": "The next scan to read",
    "submit": "Submit a reading",
    "export": "Every reading as CSV",
    "upload": "Upload a 200x256x256 volume, until it is acknowledged",
}
ANSWER = {"adequate": True, "first_frame": 20, "last_frame": 40}


def _ours(site, scans):
    person, study = site.admin, site.admin.new_study()
    site.fill(study, scans, unread=1 / UNREAD_EVERY, used=True)
    person.submit(f"/studies/{study}/show-scores/", shown="on")
    site.await_ready()
    return {
        "list": lambda: person.page(f"/studies/{study}/scans/"),
        "next": lambda: person.call("POST", f"studies/{study}/next-case/", json={}),
        "submit": lambda case: person.call(
            "POST", f"cases/{case['id']}/reading/", json=ANSWER | {"version": case["version"]}
        ),
        "export": lambda: person.submit(f"/studies/{study}/exports/readings.csv"),
        "upload": lambda content: person.upload(study, content),
    }


def _times(work):
    times, (volume, _) = defaultdict(list), simulated(100, shape=PAPER_SHAPE)
    for _ in range(REPEATS):
        times["list"].append(seconds(work["list"]))
        started = time.perf_counter()
        case = work["next"]()
        times["next"].append(time.perf_counter() - started)
        times["submit"].append(seconds(partial(work["submit"], case)))
    for _ in range(3 * ("export" in work)):
        times["export"].append(seconds(work["export"]))
    for _ in range(REPEATS * ("upload" in work)):
        times["upload"].append(seconds(partial(work["upload"], as_nifti(unique(volume)))))
        time.sleep(1)  # For whatever goes on in the background.
    return dict(times)


def report():
    rows = []
    for scans in SIZES:
        with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
            ours = _times(_ours(site, scans))
        theirs = []
        for peer in (LabelStudio, MonaiLabel):
            with peer(scans) as server:
                theirs.append(_times(server.work()))
        for name, title in WORK.items():
            best = min(statistics.median(one[name]) for one in theirs if name in one)
            cells = (median_ms(one[name]) if name in one else "" for one in (ours, *theirs))
            rows.append(
                [title, f"{scans:,}", *cells, f"{best / statistics.median(ours[name]):.1f}"]
            )
    header = ["Work", "Scans", "ddhlab", "Label Studio", "MONAI Label", "Times as fast as the best"]
    table("Beside other labelling tools", header, rows)
