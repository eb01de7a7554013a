"""Importing a folder of scans, and tables of patients and labels."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from django.db import transaction

from inference.volumes import Found, RefusedError
from labeling.datasets.loading import load_dataset
from labeling.readings import blinding
from labeling.scans import identity, intake, placing
from labeling.scans.details import Details
from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Role
from labeling.tables import labels, roster
from labeling.tables.table import Table, read_table
from labeling.workflows.corrections import match_inbox
from labeling.workflows.scoring import score, score_again

TABLE_KINDS = {"roster": roster, "labels": labels}


def import_scan(*, access: Access, found: Found, details: Details) -> Scan:
    """Take in one scan without a worker. Raises ``RefusedError``, and then stores nothing.

    A patient whom only the header names is enrolled under their pseudonym.
    """
    access.require(Role.COORDINATOR)
    with transaction.atomic():
        study = get_writable_study(access.study)
    decoded = intake.decode(study, found, details, identity.file_keys(study, found.name))
    with transaction.atomic():
        scan = Scan(study=study, uploaded_by=access.user)
        known = placing.known_details(intake.keep(scan, decoded))
        placing.place(scan, replace(known, patient=known.patient or decoded.pseudonym))
        if not known.patient:
            placing.link(scan)
        score.enqueue(scan.pk)
    if scan.status == ScanStatus.REFUSED:
        scan.delete()
        raise RefusedError(scan.error)
    return scan


def import_table(*, access: Access, kind: str, content: bytes, preview: bool = False) -> Table:
    """All or nothing. The table comes back with each row's outcome, or with its problems."""
    access.require(Role.COORDINATOR)
    importer = TABLE_KINDS[kind]
    table = read_table(content, importer.COLUMNS)
    with transaction.atomic():
        get_writable_study(access.study)
        table.apply(importer.row_importer(access, table))
        if preview or table.problems:
            transaction.set_rollback(True)
        else:
            access.record(f"imported {kind}", f"{len(table.rows)} rows")
            match_inbox(access=access)
    return table


def import_dataset(*, access: Access, path: Path, on_progress: Callable[[float], None]) -> int:
    """The study's own models score the scans afresh. Returns how many there are."""
    scans = load_dataset(access=access, path=path, on_progress=on_progress)
    blinding.export_readings(access)
    score_again(access=access, scans=access.study.scans.all())
    return len(scans)
