"""Light work that must not wait behind a queue, or for the broker."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable

from django.db import connection

from labeling.jobs.outages import outage

logger = logging.getLogger(__name__)

EVERY_SECONDS = 5


def keep_doing(work: Callable[[], object], *, until_success: bool = False) -> None:
    """In a thread, for as long as this process lives, or until `work` raises no exception."""

    def loop() -> None:
        while True:
            try:
                with contextlib.closing(connection):
                    work()
                if until_success:
                    return
            except Exception as error:
                if not outage(error):
                    logger.exception("Periodic work failed.")
            time.sleep(EVERY_SECONDS)

    threading.Thread(target=loop, daemon=True).start()
