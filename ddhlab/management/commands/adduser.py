import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command

from labeling.studies.accounts import create_account, issue_token


class Command(BaseCommand):
    help = "Create an account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="may create accounts on the site")
        parser.add_argument("--token", action="store_true", help="ask nothing; print an API token")

    def handle(self, *args: Any, name: str, admin: bool, token: bool, **options: Any) -> None:
        password = None if token else _ask_for_password()
        call_command("migrate", interactive=False, verbosity=0)
        try:
            user = create_account(name=name, password=password, admin=admin)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        self.stdout.write(f"Created {user.username}.")
        if token:
            self.stdout.write(
                "`ddhlab changepassword` gives it a password. Its API token, shown once:"
            )
            self.stdout.write(issue_token(user=user))


def _ask_for_password() -> str:
    if not sys.stdin.isatty():
        raise CommandError("A password must be typed in a terminal. In a script, use --token.")
    password = getpass("Password: ")
    if password != getpass("Password again: "):
        raise CommandError("The two passwords differ.")
    return password
