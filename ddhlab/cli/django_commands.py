"""The commands that need the database."""

import os

from django.core.management import execute_from_command_line


def run_django_command(arguments: list[str]) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ddhlab.settings")
    execute_from_command_line(arguments)
