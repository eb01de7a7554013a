import signal
import tempfile
import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from ddhlab.management.base import IntakeCommand
from labeling.jobs.presence import keep_announcing
from labeling.studies.access import Access
from labeling.workflows.receiver import start_receiver


class Command(IntakeCommand):
    help = "Receive scans over DICOM into a study. `ddhlab serve` takes them in and scores them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--allow",
            action="append",
            required=True,
            metavar="AE_TITLE",
            help="who may send; repeat for each",
        )
        parser.add_argument("--title", default="DDHLAB", help="this receiver's AE title")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--port", type=int, default=11112)

    def work(self, access: Access, options: dict[str, Any]) -> None:
        # pynetdicom writes what is arriving to the temporary folder.
        tempfile.tempdir = str(settings.QUARANTINE_DIR)
        try:
            server = start_receiver(
                access=access,
                address=(options["host"], options["port"]),
                title=options["title"],
                allowed=options["allow"],
                details=self.details(access, options),
            )
        except (ValueError, OverflowError) as error:
            raise CommandError(str(error)) from error
        keep_announcing(["receiver"])
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stopping.set())
        host, port = server.server_address[:2]
        self.stdout.write(
            f"{options['title']} is listening on {host!s}:{port} for {', '.join(options['allow'])}."
        )
        self.stdout.flush()
        stopping.wait()
        server.ae.shutdown()
