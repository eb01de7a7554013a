"""What the site's commands share."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError
from tqdm import tqdm

from ddhlab.broker import create_broker
from labeling.jobs.file_ownership import own_files
from labeling.scans.details import Details
from labeling.studies.access import Access, access_to
from labeling.studies.models import Membership, Role
from labeling.tables.cells import text
from labeling.workflows.withdrawal import apply_withdrawals


def check_storage() -> None:
    """Refuse a bucket that is public, or that would keep what ddhlab erases."""
    if check_bucket := getattr(default_storage, "check_bucket", None):
        check_bucket()


def prepare_storage() -> int:
    """Returns how many withdrawals had to be applied again, as they do to a restored database."""
    check_storage()
    call_command("migrate", interactive=False, verbosity=0)
    if settings.EMBEDDED_BROKER:
        create_broker()
    return apply_withdrawals()


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done. Only a terminal is shown it."""
    shape = "{l_bar}{bar}| {remaining} left"
    with tqdm(desc=title, total=1.0, bar_format=shape, disable=None, leave=False) as bar:

        def show(share: float) -> None:
            bar.update(share - bar.n)

        yield show


class SiteCommand(BaseCommand):
    """Reports what a person can put right as a message, not as a traceback."""

    requires_system_checks = []  # They would load every page first.

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except (OSError, OperationalError) as error:
            raise CommandError(str(error)) from error


class StudyCommand(SiteCommand):
    """Acts as one of the study's coordinators, so that the audit trail names a person."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--study", type=int, required=True, metavar="ID")
        parser.add_argument("--user", metavar="NAME", help="a coordinator; by default the first")

    def handle(self, *args: Any, study: int, user: str | None, **options: Any) -> None:
        prepare_storage()
        coordinators = Membership.objects.filter(study=study, role=Role.COORDINATOR).order_by("pk")
        member = (coordinators.filter(user__username=user) if user else coordinators).first()
        if member is None:
            raise CommandError(
                f"There is no study {study}{f' that {user} coordinates' if user else ''}."
            )
        with own_files():
            self.work(access_to(member.user, study), options)

    def work(self, access: Access, options: dict[str, Any]) -> None:
        raise NotImplementedError


class IntakeCommand(StudyCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--scanner", metavar="NAME", help="a scanner profile")
        parser.add_argument("--site", type=text, help="where the scans are taken")

    def details(self, access: Access, options: dict[str, Any], *more: str) -> Details:
        given = {name: options[name] for name in ("scanner", "site", *more) if options[name]}
        if options["scanner"] and not access.study.scanners.filter(name=options["scanner"]):
            raise CommandError("The study has no scanner profile of that name.")
        return Details(**given)
