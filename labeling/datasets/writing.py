"""Writing a data set."""

import gzip
import json
from collections import defaultdict
from collections.abc import Callable
from typing import IO, Any

from inference.volumes import nifti
from labeling import archives
from labeling.datasets import records
from labeling.readings import blinding
from labeling.readings.models import ReferenceLabel
from labeling.reports import spreadsheets
from labeling.reports.exports import TABLES
from labeling.scans import pixels
from labeling.snapshot_reads import one_moment
from labeling.studies.access import Access
from labeling.studies.models import Consent, Role, Study, User


def write_dataset(*, access: Access, out: IO[bytes], on_progress: Callable[[float], None]) -> int:
    """Returns the number of scans."""
    access.require(Role.COORDINATOR)
    # Making a table notes who has seen what, which is a write; its rows are read later.
    tables = {name: one.table(access) for name, one in TABLES.items()}
    with archives.writing(out) as add:
        with one_moment():
            revisions = list(records.revisions_of(access.study).order_by("scan"))
            manifest = _manifest(access.study)
            for name, table in tables.items():
                add(f"tables/{name}.csv", [spreadsheets.as_csv(table)], deflate=True)
                dictionary = spreadsheets.as_csv(spreadsheets.dictionary(table))
                add(f"tables/{name}-dictionary.csv", [dictionary], deflate=True)
        blinding.export_everything(access)  # Again, for a reading that was stored meanwhile.
        for scan, revision in zip(manifest["scans"], revisions, strict=True):
            scan["pixels"] = {name: getattr(revision, name) for name in records.GEOMETRY}
        add(records.MANIFEST, [json.dumps(manifest, indent=1, default=str).encode()], deflate=True)
        for done, revision in enumerate(revisions):
            on_progress(done / len(revisions))
            image = nifti.encode(pixels.load(revision))
            add(records.pixels_path(revision.scan_id), [gzip.compress(image, 1, mtime=0)])
    return len(revisions)


def _manifest(study: Study) -> dict[str, Any]:
    rows = records.rows_of(study)
    rows["patients"] = rows["patients"].exclude(consent=Consent.WITHDRAWN)
    lists = {
        name: list(rows[name].values("id", *fields)) for name, (_, fields) in records.FIELDS.items()
    }
    bases = defaultdict(list)
    links = ReferenceLabel.readings.through.objects.filter(referencelabel__in=rows["labels"])
    for label, reading in links.order_by("reading").values_list("referencelabel", "reading"):
        bases[label].append(reading)
    for one in lists["labels"]:
        one["readings"] = bases[one["id"]]
    readers = {one["reader"] for name in ("readings", "measurements") for one in lists[name]}
    return {
        "format": records.FORMAT,
        "installation": records.installation(),
        "name": study.name,
        "settings": {name: getattr(study, name) for name in records.SETTINGS},
        "readers": list(
            User.objects.filter(pk__in=readers).order_by("pk").values("id", "username")
        ),
        **lists,
    }
