from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.urls import reverse

from ddhlab.management.base import SiteCommand, prepare_storage
from labeling.studies.accounts import begin_reset
from labeling.studies.models import User


class Command(SiteCommand):
    help = "Print a link at which a person chooses a new password. It also lifts a lockout."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--lost-phone", action="store_true", help="also remove their TOTP")

    def handle(self, *args: Any, name: str, lost_phone: bool, **options: Any) -> None:
        prepare_storage()
        user = User.objects.filter(username=name).first()
        if user is None:
            raise CommandError(f"No account has the username {name}.")
        path = reverse("reset", args=begin_reset(user=user, without_code=lost_phone))
        self.stdout.write(f"{settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{path}")
