"""Every feature through every interface, on a small input and on one ten times the usual size."""

import tempfile
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from pathlib import Path

from benchmarks.sweep import records, scans, volumes
from benchmarks.tables import table
from inference.volumes import Volume
from tests.support.scans import simulated
from tests.support.services import postgres_and_redis
from tests.support.site import Site


@contextmanager
def _site(*, on_postgres):
    services = postgres_and_redis() if on_postgres else nullcontext({})
    with (
        tempfile.TemporaryDirectory() as folder,
        services as env,
        Site(Path(folder), **env) as site,
    ):
        site.await_ready()
        yield site


def _sweep(title, measure, inputs):
    rows = defaultdict(list)
    for name, given in inputs.items():
        with _site(on_postgres="PostgreSQL" in name) as site:
            for feature, interface, (time, megabytes) in measure(site, given):
                took = f"{1000 * time:,.0f} ms" if time < 10 else f"{time:,.0f} s"
                rows[feature, interface].append(f"{took}, {megabytes:,.0f} MB")
    table(title, ["Feature", "Through", *inputs], ([*key, *cells] for key, cells in rows.items()))


def report():
    sizes = {"400 scans": 400, "50,000 scans": 50_000, "50,000 on PostgreSQL": 50_000}
    _sweep("By the size of the study", records.measure, sizes)
    _sweep("Work on every scan", scans.measure, {"200 scans": 200, "2,000 scans": 2000})
    small, half = (simulated(101, shape=shape)[0] for shape in ((64, 128, 128), (215, 550, 550)))
    large = Volume(half.pixels.repeat(2, 0), (half.steps[0] / 2, *half.steps[1:]))
    _sweep(
        "By the size of the volume", volumes.measure, {"64x128x128": small, "430x550x550": large}
    )
