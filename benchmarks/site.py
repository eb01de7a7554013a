"""The real server: starting, and an upload from its first byte to its score."""

import gzip
import io
import tempfile
import time
from pathlib import Path

import pydicom

from benchmarks.tables import median_ms, seconds, table
from inference.simulation.scans import PAPER_SHAPE
from inference.volumes import Volume
from tests.support.receiver import Receiver
from tests.support.scans import as_dicom, as_nifti, as_png, simulated, unique
from tests.support.site import Site, wait_for


def _bedside(site, volume, write):
    study, times = site.admin.new_study(), []
    with Receiver(site, study) as receiver:
        for _ in range(7):
            header = pydicom.dcmread(io.BytesIO(write(unique(volume))))
            started = time.perf_counter()
            receiver.send(header)
            wait_for(
                lambda: "Adequate</p>" in site.admin.send("GET", f"/studies/{study}/bedside/").text
            )
            times.append(time.perf_counter() - started)
    return times


def report():
    volume, truth = simulated(100, shape=PAPER_SHAPE)
    files = {
        "NIfTI": as_nifti,
        "gzipped NIfTI": lambda hip: gzip.compress(as_nifti(hip), 1),
        "DICOM": lambda hip: as_dicom(
            hip.pixels, PixelSpacing=[0.1484, 0.1484], SpacingBetweenSlices=0.17
        ),
        "PNG still": lambda hip: as_png(
            unique(Volume(hip.pixels[truth.best_frame - 1][None])).pixels[0]
        ),
    }
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        rows = {
            "`ddhlab serve`, first start to a usable site": median_ms(
                [time.perf_counter() - started]
            )
        }
        person = site.admin
        study = person.new_study()

        def upload(content):
            scan = person.upload(study, content)
            wait_for(lambda: person.call("GET", f"scans/{scan}/")["score"])

        def timed_upload(name):
            content = files[name](unique(volume))
            return seconds(lambda: upload(content))

        timed_upload("PNG still")
        for name in files:
            rows[f"REST upload to score, {name}"] = median_ms(
                [timed_upload(name) for _ in range(7)]
            )
        rows["C-STORE, first byte to the bedside verdict"] = median_ms(
            _bedside(site, volume, files["DICOM"])
        )

    table("The site, with 200x256x256 volumes", ["Work", "Median"], rows.items())
