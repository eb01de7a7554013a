from argparse import ArgumentParser
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandError

from ddhlab.management.base import StudyCommand, progress_bar
from ddhlab.management.output_files import write_patient_data
from labeling.datasets.writing import write_dataset
from labeling.reports import spreadsheets
from labeling.reports.exports import TABLES, export_table
from labeling.reports.scope import Scope
from labeling.studies.access import Access
from labeling.studies.models import Study


class Command(StudyCommand):
    help = "Write the labelled data set (.zip), the study report (.pdf) or a table (.csv, .xlsx)."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--table", choices=TABLES)

    def work(self, access: Access, options: dict[str, Any]) -> None:
        path, table = options["file"], options["table"]
        kind = path.suffix.lower().lstrip(".")
        if kind not in (spreadsheets.CONTENT_TYPES if table else ("zip", "pdf")):
            raise CommandError("Name a .zip or a .pdf or, with --table, a .csv or an .xlsx.")

        def write(out: IO[bytes]) -> None:
            if table:
                out.write(
                    spreadsheets.write(export_table(access=access, name=table), kind, on_progress)
                )
            elif kind == "zip":
                access.record("exported", "dataset")
                write_dataset(access=access, out=out, on_progress=on_progress)
            else:
                from labeling.reports.documents.study import study_report  # noqa: PLC0415 - slow

                access.record("exported", "report")
                out.write(study_report(Scope(access), on_progress))

        with progress_bar("Exporting") as on_progress:
            write_patient_data(path, Study.objects.filter(pk=access.study.pk), write)
        self.stdout.write(f"Wrote {path}.")
