import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from ddhlab.management.base import SiteCommand, prepare_storage
from ddhlab.processes import WEB, allow_many_files, commands


class Command(SiteCommand):
    help = "Become one of the site's processes, for a container or a service. The web one migrates."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("part", choices=commands(""))

    def handle(self, *args: Any, part: str, **options: Any) -> None:
        if part == WEB:
            prepare_storage()
            allow_many_files()
        command = commands(settings.LISTEN)[part]
        os.execvp(command[0], command)  # noqa: S606
