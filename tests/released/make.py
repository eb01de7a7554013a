"""Write this release's folder: `python -m tests.released.make VERSION`."""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from inference.models import STARTER_FOLDER
from inference.simulation.scenes import Fault
from tests.released.answers import answers
from tests.support.scans import MARKS, as_nifti, as_png, simulated
from tests.support.site import Site, wait_for

SHAPE = (20, 48, 48)


def populate(site):
    owner, reader = site.admin, site.new_person("reader")
    study = owner.new_study()
    owner.add_member(study, reader, "reader")
    for number in range(6):
        volume, _ = simulated(number, Fault.NO_HIP if number == 2 else None, shape=SHAPE)
        held = {"manoeuvre": "stressed"} if number == 5 else {"age_days": 30 + number}
        scan = owner.upload(study, as_nifti(volume), f"P{number % 5}", operator="Simulated", **held)
        owner.await_scoring(scan)
        for first in (5, 7):
            answer = {"adequate": True, "first_frame": first, "last_frame": 13}
            answer = {"adequate": False, "reasons": ["ilium"]} if number == 2 else answer
            reader.call("POST", f"scans/{scan}/readings/", json=answer)
    reader.call("POST", "scans/1/measurements/", json=MARKS)
    for content in (as_png(volume.pixels[9]), b"not a scan"):
        owner.await_scoring(owner.upload(study, content))
    owner.call("POST", f"studies/{study}/training-runs/")
    wait_for(lambda: owner.call("GET", "training-runs/1/")["model_version"], every=0.5)
    owner.submit(f"/studies/{study}/models/3/")


def link_starters(folder):
    """The starters are in the repository once. Whoever replaces them must keep these targets."""
    for path in folder.glob("**/models/*-starter-*/*"):
        shipped = STARTER_FOLDER / path.parent.name.partition("-")[0] / path.name
        path.unlink()
        path.symlink_to(os.path.relpath(shipped, path.parent))


def make(folder):
    with tempfile.TemporaryDirectory() as scratch:
        with Site(Path(scratch)) as site:
            populate(site)
            said = answers(lambda method, path: site.admin.send(method, path).content)
            for name, command in (("dataset", ["export", "--study=1"]), ("backup", ["backup"])):
                if site.command(*command, f"{scratch}/{name}.zip").returncode == 0:
                    zipfile.ZipFile(f"{scratch}/{name}.zip").extractall(folder / name)
        with closing(sqlite3.connect(f"{scratch}/data/ddhlab.sqlite3")) as database:
            database.executescript("DELETE FROM django_session; DELETE FROM jobs_presence; VACUUM")
        passing = shutil.ignore_patterns("broker.*", "secret_key", "quarantine", "ddhlab.tmp")
        shutil.copytree(f"{scratch}/data", folder / "data", ignore=passing)
    link_starters(folder)
    (folder / "answers.json").write_text(json.dumps(said, indent=1) + "\n")


if __name__ == "__main__":
    make(Path(__file__).parent / sys.argv[1])
