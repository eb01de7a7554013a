"""PostgreSQL and Redis on loopback: fifty readers at once, and what a second worker adds."""

import random
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from benchmarks.tables import seconds, table
from inference.simulation.scans import PAPER_SHAPE
from tests.support.parts import Parts
from tests.support.scans import as_nifti, simulated, unique
from tests.support.services import free_port, postgres_and_redis
from tests.support.site import wait_for

READERS, MINUTES = 50, 3
SECONDS_A_READ = (10, 40)
"""The adequacy paper's radiologist took this long."""
BACKLOG = 120


def _read(person, study, number, done):
    """As the reading room does: every frame, a draft for each end, and the next case ahead."""
    rng, submits = random.Random(number), []
    done.wait(rng.uniform(0, 25))
    case = person.call("POST", f"studies/{study}/next-case/", json={})
    while not done.is_set():
        ends_at = time.monotonic() + rng.uniform(*SECONDS_A_READ)
        ahead = person.call("POST", f"studies/{study}/next-case/", json={"after": case["id"]})
        for first in range(1, PAPER_SHAPE[0], 16):
            assert person.send("GET", f"{case['picture']['url']}?first={first}&count=16").ok
        answer = {"version": case["version"]}
        for name, frame in (("first_frame", 80), ("last_frame", 120)):
            time.sleep(max(0, ends_at - time.monotonic()) / 2)
            answer |= person.call("PUT", f"cases/{case['id']}/draft/", json=answer | {name: frame})
            answer[name] = frame
        time.sleep(max(0, ends_at - time.monotonic()))
        began = time.perf_counter()
        reading = person.call(
            "POST", f"cases/{case['id']}/reading/", json=answer | {"adequate": True}
        )
        submits.append((time.perf_counter() - began, reading["id"]))
        case = ahead
    return submits


def _fifty_readers(site, volume):
    owner, done = site.admin, threading.Event()
    study = owner.new_study()
    site.fill(study, 10_000, unread=0.5, shape=PAPER_SHAPE)
    readers = [site.new_person(f"reader{number}") for number in range(READERS)]
    for reader in readers:
        owner.add_member(study, reader, "reader")
    run, uploads = owner.call("POST", f"studies/{study}/training-runs/")["id"], []

    def upload(content):
        scan = owner.upload(study, content, f"New {len(uploads)}")
        wait_for(lambda: owner.call("GET", f"scans/{scan}/")["score"], every=0.1)

    with ThreadPoolExecutor(READERS) as pool:
        reading = [pool.submit(_read, reader, study, n, done) for n, reader in enumerate(readers)]
        end = time.monotonic() + 60 * MINUTES
        while time.monotonic() < end:
            content = as_nifti(unique(volume))
            uploads.append(seconds(lambda content=content: upload(content)))
            time.sleep(4)
        done.set()
        assert owner.call("GET", f"training-runs/{run}/")["status"] == "running"
        times, ids = zip(*(one for future in reading for one in future.result()), strict=True)
    owner.submit(f"/runs/{run}/")
    lost = set(ids) - {pk for (pk,) in site.sql("SELECT id FROM readings_reading")}
    logged = [line for path in site.folder.glob("*.log") for line in path.read_text().splitlines()]
    errors = [line for line in logged if " ERROR " in line and "/readyz" not in line]
    cuts = statistics.quantiles(times, n=100)
    rows = {
        "Readings submitted, and lost": f"{len(ids)}, {len(lost)}",
        "Failed requests, and errors logged": f"0, {len(errors)}",  # One would have raised.
        "A submit: median, 95%, slowest": ", ".join(
            f"{1000 * t:,.0f} ms" for t in (cuts[49], cuts[94], max(times))
        ),
        "Upload to score, median": f"{1000 * statistics.median(uploads):,.0f} ms",
    }
    table(
        f"{READERS} readers for {MINUTES} minutes",
        ["Measure", "Result"],
        rows.items(),
    )


def _scans_a_second(site, volume, cores):
    """Of a backlog that waits for the workers, from upload to score."""
    study = site.admin.new_study()
    first = min(site.admin.upload(study, as_nifti(unique(volume))) for _ in range(BACKLOG))
    for core in cores:
        site.start(f"core {core}", ["taskset", "-c", str(core), "ddhlab", "run", "scoring"])
    ours = f"FROM jobs_job WHERE target >= {first} AND state = 'succeeded'"
    wait_for(lambda: site.sql(f"SELECT COUNT(*) {ours}") == [(2 * BACKLOG,)], 600, 2)
    ((span,),) = site.sql(f"SELECT MAX(finished_at) - MIN(finished_at) {ours}")
    for core in cores:
        site.stop(f"core {core}")
    return BACKLOG / span.total_seconds()


def report():
    volume, port = simulated(100, shape=PAPER_SHAPE)[0], free_port()
    with ExitStack() as stack:
        env = stack.enter_context(postgres_and_redis()) | {"DDHLAB_LISTEN": f"127.0.0.1:{port}"}
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site = stack.enter_context(Parts(folder, f"http://127.0.0.1:{port}", **env))
        site.start("web", ["ddhlab", "run", "web"])
        site.await_health(["ddhlab", "ready", "web"])
        site.invited("admin")
        one, two = (_scans_a_second(site, volume, cores) for cores in ([0], [0, 1]))
        rows = [["One", f"{one:.1f}"], ["Two", f"{two:.1f} ({two / one:.2f} times)"]]
        table("Intake and scoring", ["One-core workers", "Volumes a second"], rows)
        for part in ("scoring", "training", "chores", "scheduler"):
            site.start(part, ["ddhlab", "run", part])
        site.await_ready()
        _fifty_readers(site, volume)
