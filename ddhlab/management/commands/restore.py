from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from ddhlab.management.base import SiteCommand, check_storage, prepare_storage, progress_bar
from ddhlab.secret_key import replace_key
from labeling.backups.replacing import read_later_state, save_audit_trail
from labeling.backups.restoring import check_backup, check_target, restore
from labeling.backups.withdrawals import add_notes, read_later_withdrawals
from labeling.jobs.erasure import erase_doomed
from labeling.scans.quarantine import erase_strays

WITHDRAWALS_UNKNOWN = """\
Nothing was restored: this site has no record of who withdrew consent after the backup. Give
  --withdrawals PATH      the old site's files/withdrawals directory, a newer backup, or the file
                          that `ddhlab backup --withdrawals-only` wrote there; or
  --no-later-withdrawals  to state that nobody has withdrawn since."""
CREDENTIALS_RESET = """\
All passwords and API tokens were revoked, because this site has no record of who lost access after
the backup. Run `ddhlab resetlink NAME` for an administrator. Check each study's People, then issue
the others' reset links."""


class Command(SiteCommand):
    help = "Verify a backup, and restore it into the database and storage that are configured."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("archive", type=Path, metavar="FILE.zip")
        parser.add_argument("--replace", action="store_true", help="erase the site's own studies")
        parser.add_argument("--check", action="store_true", help="only verify the backup")
        withdrawals = parser.add_mutually_exclusive_group()
        withdrawals.add_argument(
            "--withdrawals",
            type=Path,
            metavar="PATH",
            help="the old site's files/withdrawals directory, or a newer backup",
        )
        withdrawals.add_argument(
            "--no-later-withdrawals",
            action="store_true",
            help="state that nobody has withdrawn consent since the backup",
        )
        parser.add_argument(
            "--keep-passwords",
            action="store_true",
            help="state that no role, password or token has been revoked since the backup",
        )

    def handle(self, *args: Any, archive: Path, replace: bool, check: bool, **options: Any) -> None:
        manifest = check_backup(archive)
        self.stdout.write(f"The backup of {manifest['taken_at'][:16]} UTC is intact.")
        if check:
            return
        key = manifest["pseudonym_key"]
        if settings.PSEUDONYM_KEY_FILE is None and key != settings.PSEUDONYM_KEY:
            raise CommandError(
                "DDHLAB_PSEUDONYM_KEY is not the backup's, so no patient ID would match. "
                "Set it to the pseudonym_key in the archive's backup.json."
            )
        check_target(manifest, replace=replace)
        check_storage()
        later_state = read_later_state(archive)
        if options["withdrawals"]:
            add_notes(read_later_withdrawals(options["withdrawals"], archive, manifest))
        elif later_state is None and not options["no_later_withdrawals"]:
            raise CommandError(WITHDRAWALS_UNKNOWN)
        add_notes(later_state.withdrawals if later_state else [])
        revoke_credentials = later_state is None and not options["keep_passwords"]
        trail_path = save_audit_trail()
        with progress_bar("Restoring") as on_progress:
            restore(
                archive, manifest, later_state, on_progress, revoke_credentials=revoke_credentials
            )
        if settings.PSEUDONYM_KEY_FILE:
            replace_key(settings.PSEUDONYM_KEY_FILE, key)
            settings.PSEUDONYM_KEY = key  # Applying a withdrawal hashes its code with it.
        withdrawal_count = prepare_storage()
        erase_doomed()
        erase_strays()
        self.stdout.write(f"Restored. Withdrawals applied again: {withdrawal_count}.")
        if later_state:
            self.stdout.write("Accounts, roles, passwords and tokens are unchanged.")
        if revoke_credentials:
            self.stdout.write(CREDENTIALS_RESET)
        if trail_path:
            self.stdout.write(f"The audit trail that was replaced is in {trail_path}.")
