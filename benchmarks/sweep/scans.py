"""What reads every scan's pixels, or every row of a table."""

import io
from functools import partial

from benchmarks.sweep.costs import command, export, filled, on_the_web


def measure(site, scans):
    study = filled(site, scans, distinct=True, shape=(32, 96, 96))
    person, dataset, backup = site.admin, site.folder / "set.zip", site.folder / "backup.zip"
    empty, other = person.new_study(), person.new_study()

    def importing(into, kind, *lines):
        file = io.BytesIO("\n".join(lines).encode())
        sent = {"data": {"kind": kind, "import": 1}, "files": {"table": file}}
        assert "rows imported" in person.send("POST", f"/studies/{into}/tables/", **sent).text

    patients = (f"R{number},F,2026-03-14" for number in range(scans // 8))
    roster = partial(importing, other, "roster", "patient,sex,exam date", *patients)
    yield "Import a roster of its patients", "page †", on_the_web(site, roster, 1)
    yield "Data set", "page †", export(site, study, "dataset")
    yield "Data set", "command †", command(site, "export", "--study", study, dataset)
    person.submit(f"/studies/{study}/exports/1/", delete="yes")
    yield "Backup", "command †", command(site, "backup", backup)
    ranges = (f"{number + 1},10,20" for number in range(scans // 2))
    labels = partial(importing, study, "labels", "scan,first_frame,last_frame", *ranges)
    yield "Import labels for half of them", "page †", on_the_web(site, labels, 1)

    elsewhere = partial(command, site, DDHLAB_DATA_DIR=str(site.folder / "restored"))
    yield "Restore", "command †", elsewhere("restore", backup, "--no-later-withdrawals")
    # The restored copy has no worker, so the command does the training itself.
    for name in ("Train", "Train again"):
        yield name, "command †", elsewhere("train", "--study", study)
    yield "Import the data set", "command †", elsewhere("import", "--study", empty, dataset)
