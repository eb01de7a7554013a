"""Erasing what a crash left behind."""

from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from labeling.jobs.erasure import erase_doomed
from labeling.jobs.file_ownership import delete_abandoned_files
from labeling.jobs.models import Presence
from labeling.jobs.write_ahead_log import truncate_log_if_pending
from labeling.scans.quarantine import erase_strays
from labeling.workflows.orphaned_files import delete_orphans_after_upgrade

PRESENCE_RETENTION = timedelta(hours=6)


def finish_erasure() -> None:
    """Retry the deletions that a crash, an outage or a reader delayed. Cheap if there are none."""
    truncate_log_if_pending()
    delete_abandoned_files()
    erase_doomed()


def tidy() -> None:
    SessionStore.clear_expired()
    Presence.objects.filter(seen_at__lt=timezone.now() - PRESENCE_RETENTION).delete()
    erase_strays()
    finish_erasure()
    delete_orphans_after_upgrade()
