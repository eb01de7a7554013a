"""Which of the site's processes are alive."""

import socket
import time
from collections.abc import Collection
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from labeling.jobs.models import Presence, Queue
from labeling.jobs.periodic import EVERY_SECONDS, keep_doing

SCHEDULER = "scheduler"
PARTS = (*Queue.values, SCHEDULER)
ABSENT_AFTER = timedelta(seconds=20)


def keep_announcing(parts: Collection[str]) -> None:
    def announce() -> None:
        for part in parts:
            Presence.objects.update_or_create(
                part=part, host=socket.gethostname(), defaults={"seen_at": timezone.now()}
            )

    keep_doing(announce)


def absent(*, here: bool = False) -> list[str]:
    """The parts that no host runs or, with ``here``, that this one does not."""
    alive = Presence.objects.filter(seen_at__gt=timezone.now() - ABSENT_AFTER)
    alive = alive.filter(host=socket.gethostname()) if here else alive
    present = set(alive.values_list("part", flat=True))
    return [part for part in PARTS if part not in present]


def anything_running() -> bool:
    """What has just stopped still looks present, so this may wait for a fresh sign of life."""
    if Presence._meta.db_table not in connection.introspection.table_names():
        return False
    began = timezone.now()
    if Presence.objects.filter(seen_at__gt=began - ABSENT_AFTER).exists():
        time.sleep(EVERY_SECONDS + 2)
    return Presence.objects.filter(seen_at__gt=began).exists()
