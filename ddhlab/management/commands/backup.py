from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.template.defaultfilters import filesizeformat

from ddhlab.management.base import SiteCommand, progress_bar
from ddhlab.management.output_files import create_output_file, write_patient_data
from labeling.backups.withdrawals import write_withdrawals
from labeling.backups.writing import write_backup
from labeling.studies.models import Study


class Command(SiteCommand):
    help = "Write a consistent archive of the whole site, which may go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("archive", type=Path, metavar="FILE.zip")
        parser.add_argument(
            "--withdrawals-only",
            action="store_true",
            help="write only the withdrawal notes, for `ddhlab restore --withdrawals`",
        )

    def handle(self, *args: Any, archive: Path, **options: Any) -> None:
        if options["withdrawals_only"]:
            with create_output_file(archive) as out:
                note_count = write_withdrawals(out)
            self.stdout.write(f"Wrote {archive}. Withdrawal notes: {note_count}.")
            return
        executor = MigrationExecutor(connection)
        if not executor.loader.applied_migrations:
            raise CommandError("There is no site here. Check DDHLAB_DATA_DIR and DATABASE_URL.")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            raise CommandError("This database is from an earlier release. Run `ddhlab serve` once.")
        with progress_bar("Copying") as on_progress:
            lost = write_patient_data(
                archive, Study.objects.all(), lambda out: write_backup(out, on_progress)
            )
        self.stdout.write(f"Wrote {archive}, {filesizeformat(archive.stat().st_size)}.")
        if lost:
            raise CommandError("\n".join(["It lacks these files, which storage has lost:", *lost]))
