from argparse import ArgumentParser
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from tqdm import tqdm

from ddhlab.management.base import IntakeCommand, progress_bar
from inference.volumes import RefusedError, find_scans
from inference.volumes.batches import check_one_patient
from labeling.datasets.loading import is_dataset
from labeling.scans import intake
from labeling.scans.details import Details
from labeling.scans.models import Manoeuvre, ScanStatus, Side
from labeling.studies.access import Access
from labeling.tables.cells import text
from labeling.tables.sheets import MAX_BYTES
from labeling.workflows.imports import import_dataset, import_scan, import_table


class Command(IntakeCommand):
    help = "Import a roster, then a folder of scans, then labels. It is safe to run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "folder", nargs="?", type=Path, help="a folder, a zip, one file, or a data set"
        )
        parser.add_argument("--roster", type=Path, metavar="TABLE")
        parser.add_argument("--labels", type=Path, metavar="TABLE")
        parser.add_argument("--preview", action="store_true", help="show the tables; store nothing")
        parser.add_argument("--patient", type=text, help="the study code for every scan")
        parser.add_argument("--side", choices=Side.values, default="")
        parser.add_argument("--manoeuvre", choices=Manoeuvre.values, default="")

    def work(self, access: Access, options: dict[str, Any]) -> None:
        if not any(options[name] for name in ("folder", "roster", "labels")):
            raise CommandError("Give a folder, --roster or --labels.")
        if options["folder"] and options["preview"]:
            raise CommandError("--preview is for tables. `ddhlab inspect` shows what a file holds.")
        refused, details = 0, self.details(access, options, "patient", "side", "manoeuvre")
        if options["roster"]:
            self._table(access, "roster", options)
        if options["folder"] and is_dataset(options["folder"]):
            with progress_bar("Importing") as on_progress:
                scans = import_dataset(
                    access=access, path=options["folder"], on_progress=on_progress
                )
            self.stdout.write(f"The data set's {scans} scans were imported, with their labels.")
        elif options["folder"]:
            try:
                refused = self._scans(access, options["folder"], details)
            except RefusedError as error:
                raise CommandError(str(error)) from error
        if options["labels"]:
            self._table(access, "labels", options)
        if refused:
            raise CommandError(f"{refused} of the scans could not be imported.")

    def _table(self, access: Access, kind: str, options: dict[str, Any]) -> None:
        with options[kind].open("rb") as file:
            table = import_table(
                access=access,
                kind=kind,
                content=file.read(MAX_BYTES + 1),
                preview=options["preview"],
            )
        if table.problems:
            raise CommandError(
                "\n".join([f"Nothing of the {kind} was imported.", *map(str, table.problems)])
            )
        if table.ignored:
            self.stderr.write(f"Columns not read: {', '.join(table.ignored)}")
        if options["preview"]:
            for row, cells in table.shown_rows():
                shown = (
                    f"{name}={cell}"
                    for name, cell in zip(table.shown_columns, cells, strict=True)
                    if cell != ""
                )
                self.stdout.write(f"{row.outcome}: {', '.join(shown)}")
        done = "can be" if options["preview"] else "were"
        self.stdout.write(f"{len(table.rows)} rows of {kind} {done} imported.")

    def _scans(self, access: Access, folder: Path, details: Details) -> int:
        """Returns how many were refused."""
        counts: Counter[str] = Counter()
        apart = partial(intake.listed_singly, access.study)
        with find_scans(folder, scratch=settings.QUARANTINE_DIR, apart=apart) as found:
            if details.patient:
                check_one_patient(found)
            for one in tqdm(found, unit="scan", disable=None):
                try:
                    scan = import_scan(access=access, found=one, details=details)
                except intake.DuplicateError:
                    counts["already there"] += 1
                except RefusedError as error:
                    counts["refused"] += 1
                    tqdm.write(f"{one.name}: refused. {error}")
                else:
                    counts["imported" if scan.status == ScanStatus.READY else "in the inbox"] += 1
        self.stdout.write(
            "Scans: " + ", ".join(f"{count} {word}" for word, count in counts.items()) + "."
        )
        return counts["refused"]
