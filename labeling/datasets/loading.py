"""Loading a data set into an empty study."""

import json
import secrets
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model

from inference.volumes import Volume, read_volume
from labeling import archives
from labeling.datasets import records
from labeling.datasets.upgrades import upgrade_measurements
from labeling.jobs.file_ownership import adopt_files, own_files
from labeling.readings.models import ReferenceLabel
from labeling.scans import pixels
from labeling.scans.models import Barred, Revision, Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.accounts import create_account
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Role, Study, User

_BATCH = 500
_LINKS = ("patient", "exam", "scan", "reader")


def is_dataset(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, records.MANIFEST).exists()


def load_dataset(*, access: Access, path: Path, on_progress: Callable[[float], None]) -> list[int]:
    """All or nothing. Returns the new scans' ids."""
    access.require(Role.COORDINATOR)
    _require_empty(access.study)
    revisions: dict[int, Revision] = {}
    with own_files():
        with archives.verified(path, records.MANIFEST, "a data set") as archive:
            manifest = json.loads(archive.read(records.MANIFEST))
            if manifest["format"] > records.FORMAT:
                raise ValidationError("A newer ddhlab wrote this data set. Upgrade to import it.")
            _require_consent(manifest)
            for scan in manifest["scans"]:
                on_progress(len(revisions) / len(manifest["scans"]))
                revisions[scan["id"]] = pixels.store(access.study.pk, _volume(archive, scan))
        return _store(access, manifest, revisions)


def _require_consent(manifest: dict[str, Any]) -> None:
    """Refuse a data set that was exported before one of its patients withdrew from any study."""
    digests = {scan.get("source_digest") for scan in manifest["scans"]}
    if not digests.isdisjoint(Barred.objects.values_list("value", flat=True)):
        raise ValidationError(
            "This data set holds scans of a patient who has since withdrawn consent. "
            "Delete it, and export the data set again."
        )


def _require_empty(study: Study) -> None:
    if study.patients.exists() or study.scans.exclude(status=ScanStatus.REFUSED).exists():
        raise ValidationError("A data set goes into an empty study, so that its splits stand.")


def _volume(archive: zipfile.ZipFile, scan: dict[str, Any]) -> Volume:
    """NIfTI cannot say that a size is unknown, so the spacing comes from the manifest."""
    with tempfile.TemporaryDirectory(dir=settings.QUARANTINE_DIR) as folder:
        read = read_volume(Path(archive.extract(records.pixels_path(scan["id"]), folder)))
    known = scan["pixels"]
    spacing = known["frame_mm"], known["row_mm"], known["column_mm"]
    volume = Volume(read.pixels, spacing, known["aspect"], freehand=known["freehand"])
    if volume.digest != known["digest"]:
        raise ValidationError(f"The pixels of scan {scan['id']} are not those that were labelled.")
    return volume


@transaction.atomic
def _store(access: Access, manifest: dict[str, Any], revisions: dict[int, Revision]) -> list[int]:
    study = access.study
    get_writable_study(study)
    _require_empty(study)
    _require_consent(manifest)
    adopt_files([revision.file.name for revision in revisions.values()])
    Study.objects.filter(pk=study.pk).update(
        **{n: manifest["settings"][n] for n in records.SETTINGS}
    )
    made: dict[str, dict[int, Any]] = defaultdict(dict)
    made["readers"] = {
        one["id"]: _reader(study, manifest, one["username"]) for one in manifest["readers"]
    }
    context = {"study": study, "uploaded_by": access.user}
    upgrade_measurements(manifest["measurements"], revisions)
    for name, (model, fields) in records.FIELDS.items():
        own = {field.name for field in model._meta.fields}
        for row in manifest[name]:
            values = {key: row[key] for key in fields if key in row}
            values |= {key: made[f"{key}s"][row[key]] for key in _LINKS if key in values}
            values |= {key: value for key, value in context.items() if key in own}
            if "revision" in own and "scan" in own:
                values["revision"] = revisions[row["scan"]]
            made[name][row["id"]] = model(**values)
        _create(model, list(made[name].values()))
        if model is Scan:
            _attach(made[name], revisions)
    link = ReferenceLabel.readings.through
    link.objects.bulk_create(
        link(referencelabel=made["labels"][label["id"]], reading=made["readings"][reading])
        for label in manifest["labels"]
        for reading in label["readings"]
    )
    access.record("imported a data set", f"{len(revisions)} scans")
    return [scan.pk for scan in made["scans"].values()]


def _create(model: type[Model], rows: list[Any]) -> None:
    """Django stamps a new row with the present, so its own time is put back afterwards."""
    times = [getattr(row, "created_at", None) for row in rows]
    model._default_manager.bulk_create(rows, _BATCH)
    if any(times):
        for row, time in zip(rows, times, strict=True):
            row.created_at = time
        model._default_manager.bulk_update(rows, ["created_at"], _BATCH)


def _attach(scans: dict[int, Scan], revisions: dict[int, Revision]) -> None:
    for old, scan in scans.items():
        revisions[old].scan = scan
    Revision.objects.bulk_create(revisions.values(), _BATCH)
    for old, scan in scans.items():
        scan.revision, scan.status = revisions[old], ScanStatus.READY
    Scan.objects.bulk_update(scans.values(), ["revision", "status"], _BATCH)


def _reader(study: Study, manifest: dict[str, Any], name: str) -> User:
    """At another site the name may be someone else's, unless they have been added to the study."""
    named = User.objects.filter(username=name)
    ours = manifest["installation"] == records.installation()
    if known := (named if ours else named.filter(memberships__study=study)).first():
        return known
    user = create_account(
        name=f"{name[:140]}-{secrets.token_hex(2)}" if named else name, password=None
    )
    User.objects.filter(pk=user.pk).update(is_active=False)
    return user
