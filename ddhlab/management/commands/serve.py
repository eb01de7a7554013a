import secrets
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from ddhlab.management.base import SiteCommand, prepare_storage
from ddhlab.processes import allow_many_files, answers, commands
from ddhlab.supervisor import Supervisor
from labeling.studies.accounts import create_account
from labeling.studies.models import User
from labeling.workflows.demo import open_demo

HOST = "127.0.0.1"


class Command(SiteCommand):
    help = "Migrate, then run the site, the workers and the scheduler on 127.0.0.1."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="add a simulated study")

    def handle(self, *args: Any, port: int, demo: bool, **options: Any) -> None:
        port = _free(port)
        prepare_storage()
        allow_many_files()
        sign_in = _sign_in(demo=demo)
        with Supervisor(commands(f"{HOST}:{port}")) as supervisor:
            while not answers(port) and not supervisor.stopping.wait(0.1):
                supervisor.restart_the_dead()
            self.stdout.write(
                f"ddhlab is at {settings.PUBLIC_URL or f'http://{HOST}:{port}'}/\n{sign_in}\n"
                f"Data is kept in {settings.DATA_DIR}. Ctrl-C stops everything."
            )
            self.stdout.flush()
            while not supervisor.stopping.wait(1):
                supervisor.restart_the_dead()


def _free(port: int) -> int:
    try:
        with socket.create_server((HOST, port)) as server:
            return int(server.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Port {port} cannot be used: {error}. Choose another with --port."
        ) from error


def _sign_in(*, demo: bool) -> str:
    password = secrets.token_urlsafe(12)
    if demo:
        user = open_demo(password=password)
    elif User.objects.exists():
        return "Sign in with your account. `ddhlab adduser NAME` creates one."
    else:
        user = create_account(name="admin", password=password, admin=True)
    return f"Sign in with\n  username: {user.username}\n  password: {password}"
