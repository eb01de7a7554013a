"""What the sweeps share. A cost is seconds, and the peak MB of the process that does the work."""

import statistics

import psutil
import psycopg

from benchmarks.memory import cold_run, peak_during
from benchmarks.tables import seconds
from tests.support.site import wait_for


def timed(pid, work, repeats=5):
    times, peak = peak_during(pid, lambda: [seconds(work) for _ in range(repeats)])
    return statistics.median(times), peak


def on_the_web(site, work, repeats=5):
    children = psutil.Process(site.process.pid).children()
    return timed(next(one.pid for one in children if "waitress" in one.cmdline()), work, repeats)


def command(site, *arguments, **env):
    return cold_run("-m", "ddhlab", *arguments, env=site.env | env)


def export(site, study, kind, asked_at="exports"):
    page = f"/studies/{study}/exports/"

    def work():
        site.admin.submit(f"/studies/{study}/{asked_at}/", kind=kind)
        wait_for(lambda: "<progress" not in site.admin.page(page), 900, 0.1)
        assert "Failed" not in site.admin.page(page)

    return timed(site.process_of("chores").pid, work, 1)


def filled(site, scans, **options):
    study = site.admin.new_study()
    site.fill(study, scans, **options)
    if url := site.env.get("DATABASE_URL"):
        with psycopg.connect(url, autocommit=True) as database:
            database.execute("VACUUM ANALYZE")  # As the server does by itself, within minutes.
    site.admin.submit(f"/studies/{study}/show-scores/", shown="on")
    return study
