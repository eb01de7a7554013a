"""What grows with the size of one volume."""

import os
from functools import partial

from benchmarks.sweep.costs import command, on_the_web, timed
from inference.models import starter_models
from inference.scoring import analyse
from inference.volumes import read_volume
from tests.support.scans import as_nifti, unique
from tests.support.site import wait_for


def measure(site, volume):
    person, path, worker = site.admin, site.folder / "hip.nii", site.process_of("scoring")
    study, models, scans = person.new_study(), starter_models(), []
    child = next(one.pid for one in worker.children() if "spawn_main" in " ".join(one.cmdline()))
    files = [as_nifti(unique(volume)) for _ in range(3)]
    path.write_bytes(as_nifti(unique(volume)))

    def upload():
        scans.append(person.upload(study, files.pop()))
        wait_for(lambda: person.call("GET", f"scans/{scans[-1]}/")["score"])

    yield "Upload to score", "page †, REST", timed(child, upload, 3)
    for name, address in (("Sixteen frames", "frames/?count=16"), ("Thumbnail", "thumbnail/")):
        fetch = partial(person.send, "GET", f"/api/v1/scans/{scans[0]}/{address}")
        yield name, "REST", on_the_web(site, fetch)
    yield "Result", "page", on_the_web(site, lambda: person.page(f"/scans/{scans[0]}/"))
    for name in ("inspect", "score"):
        yield name.capitalize(), "command", command(site, name, path)
    hip = ("--study", study, "--patient=A", "--side=left")
    yield "Import", "command †", command(site, "import", *hip, path)
    analysed = timed(os.getpid(), lambda: analyse(read_volume(path), models))
    yield "Read and analyse", "Python", analysed
