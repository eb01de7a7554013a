"""Retraining through the real site, on simulated studies that no starter model has seen."""

import contextlib
import random
import re
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.cohorts import EACH_PATIENT, VOLUMES, in_parallel, labelled_volume, measured_volume
from benchmarks.tables import median_ms, seconds, table
from inference.anatomy.evaluation import COMPARED, Comparison, evaluate
from inference.simulation.scans import PAPER_SHAPE
from tests.support.scans import as_nifti, simulated, unique
from tests.support.site import Site, wait_for

STARTER = 2
"""The adequacy starter's number on a new site."""
SHORTENED = {"epochs": 20, "learning_rate": 3e-4}
"""The published 50 epochs take half an hour on 2 cores, and make only 250 updates here."""


def _train(site, study, meanwhile=lambda: time.sleep(0.25), **options):
    """The finished run, with its wall time and the training worker's peak resident memory."""
    started, peak = time.perf_counter(), 0
    run = site.admin.call("POST", f"studies/{study}/training-runs/", json=options)
    worker = site.process_of("training")
    while run["status"] in ("queued", "running"):
        meanwhile()
        for child in worker.children():
            with contextlib.suppress(psutil.Error):
                peak = max(peak, child.memory_info().rss)
        run = site.admin.call("GET", f"training-runs/{run['id']}/")
    assert run["status"] == "succeeded", run
    return run | {"seconds": time.perf_counter() - started, "gigabytes": peak / 1e9}


def _fill(person, study, make, count, each_patient):
    person.submit(f"/studies/{study}/retraining/", train_after_labels=0, train_every_days=0)
    made = {
        person.upload(study, content, f"P{number // each_patient}"): answer
        for number, (content, answer) in enumerate(in_parallel(make, count))
    }
    for scan in made:
        person.await_scoring(scan)
    return made


def _row(name, figures, run=None):
    scans = figures["adequate"] + figures["inadequate"]
    return [
        name,
        f"{round(figures['accuracy'] * scans)} of {scans} ({figures['accuracy']:.1%})",
        f"{figures['auc']:.2f}",
        f"{figures['sequences']['accuracy']:.0%}",
        f"{figures['sequences']['auc']:.2f}",
        f"{figures['first_frame_error']:.1f}, {figures['last_frame_error']:.1f}",
        f"{run['losses'][0]:.2f} to {run['losses'][-1]:.2f}" if run else "",
        f"{run['seconds']:,.0f} s, {run['gigabytes']:.1f} GB" if run else "",
        ("yes" if run["promoted"] else "no") if run else "",
    ]


def _adequacy(site):
    person = site.admin
    study = person.new_study()
    answers = _fill(person, study, labelled_volume, VOLUMES, EACH_PATIENT)

    def read(scans):
        for scan, answer in zip(scans, answers.values(), strict=True):
            person.call("POST", f"scans/{scan}/readings/", json=answer)

    read(answers)
    default = _train(site, study)
    rows = [
        _row("The starter", default["evaluation"]["test"]["active"]),
        _row("The default", default["evaluation"]["test"]["candidate"], default),
        _row(
            "The same, on the validation patients", default["evaluation"]["validation"]["candidate"]
        ),
    ]
    upload = _uploader(person)
    usual, during = [upload() for _ in range(9)], []
    _train(site, study, lambda: during.append(upload()), architecture="slice_cnn", epochs=2)
    ratio = statistics.median(during) / statistics.median(usual)
    times = {
        "No run": median_ms(usual),
        "While a run trains": f"{median_ms(during)} ({ratio:.2f} times)",
    }
    table("Upload to score", ["When", "Median"], times.items())

    def compete(name, **options):
        """Against the starter."""
        person.submit(f"/studies/{study}/models/{STARTER}/")
        run = _train(site, study, **options)
        rows.append(_row(name, run["evaluation"]["test"]["candidate"], run))

    read(random.Random(0).sample(list(answers), len(answers)))
    compete("The default, on shuffled labels")
    read(answers)
    compete("Slice by slice", architecture="slice_cnn", **SHORTENED)
    compete("CNN-LSTM", architecture="cnn_lstm", **SHORTENED)
    header = ["Model", "Volumes right", "AUC", "Sequences right", "AUC", "First, last frame error"]
    table("Adequacy, on the test patients", [*header, "Loss", "Run", "Promoted"], rows)


def _uploader(person):
    study, (volume, _) = person.new_study("Meanwhile"), simulated(100, shape=PAPER_SHAPE)

    def upload(content):
        scan = person.upload(study, content)
        wait_for(lambda: person.call("GET", f"scans/{scan}/")["score"])

    def timed():
        time.sleep(1)
        content = as_nifti(unique(volume))
        return seconds(lambda: upload(content))

    return timed


def _anatomy(site):
    """Of 30 measured scans 18 train and 12 are held out. 40 more, never marked, are the test."""
    person = site.admin
    study = person.new_study("Landmarks")
    marks = list(_fill(person, study, measured_volume, 70, 2).items())
    for scan, landmarks in marks[:30]:
        person.call("POST", f"scans/{scan}/measurements/", json=landmarks)
    truths = {
        scan: person.call("POST", f"scans/{scan}/measurements/preview/", json=landmarks)
        for scan, landmarks in marks[30:]
    }

    def errors():
        scores = {scan: person.call("GET", f"scans/{scan}/")["score"] for scan in truths}
        found = evaluate([Comparison(scan, scan, truths[scan], scores[scan]) for scan in truths])
        return [f"{found.errors[name]:.1f} ({found.measured[name]} measured)" for name in COMPARED]

    before, run = errors(), _train(site, study, architecture="anatomy")
    assert run["awaiting_approval"], run
    person.submit(
        re.search(r'action="(/studies/\d+/models/\d+/)"', person.page(f"/runs/{run['id']}/"))[1]
    )
    person.submit(f"/studies/{study}/rescoring/")
    wait_for(lambda: "other models" not in person.page(f"/studies/{study}/models/"), every=1)
    rows = [
        ["The starter", *before],
        [f"After a run of {run['seconds']:.0f} s, {run['gigabytes']:.1f} GB", *errors()],
    ]
    header = ["Model", "FHC3D", "Coverage", "Alpha", "Beta"]
    table(f"Anatomy: mean absolute error on {len(truths)} other scans", header, rows)


def report():
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        _anatomy(site)
        _adequacy(site)
