from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from ddhlab.management.base import SiteCommand
from ddhlab.processes import WEB, answers, commands
from labeling.jobs.presence import absent


class Command(SiteCommand):
    help = "Exit with 0 if one of the site's processes is alive on this host."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("part", choices=commands(""))

    def handle(self, *args: Any, part: str, **options: Any) -> None:
        port = int(settings.LISTEN.rpartition(":")[2])
        if not (answers(port) if part == WEB else part not in absent(here=True)):
            raise CommandError(f"The {part} process gives no sign of life.")
