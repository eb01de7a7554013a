"""Whether everything that background work needs is there."""

import secrets
import threading
import time
from collections.abc import Callable

from celery import current_app
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.db import Error

from labeling.jobs.file_ownership import allow_unowned_files
from labeling.jobs.presence import PARTS, absent

PROBE_TIMEOUT_SECONDS = 5


class _Probe(threading.Thread):
    """Runs `check` in a thread, so that a service that does not respond delays no request."""

    def __init__(self, check: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self._check = check
        self._deadline = time.monotonic() + PROBE_TIMEOUT_SECONDS
        self._succeeded = False

    def run(self) -> None:
        try:
            self._check()
        except Exception:  # noqa: BLE001 - each broker and storage has its own exceptions
            return
        self._succeeded = True

    def wait_for_result(self) -> bool:
        self.join(max(0, self._deadline - time.monotonic()))
        return self._succeeded


_probes: dict[Callable[[], None], _Probe] = {}
_probes_lock = threading.Lock()


def readiness() -> dict[str, bool]:
    probes = {"broker": _start_probe(_check_broker), "storage": _start_probe(_check_storage)}
    try:
        database, down = True, absent()
    except Error:
        database, down = False, list(PARTS)
    return {
        "database": database,
        **{name: probe.wait_for_result() for name, probe in probes.items()},
        **{part: part not in down for part in PARTS},
    }


def _start_probe(check: Callable[[], None]) -> _Probe:
    """Start `check`, or return its running probe, so that blocked threads do not accumulate."""
    with _probes_lock:
        if check not in _probes or not _probes[check].is_alive():
            _probes[check] = _Probe(check)
            _probes[check].start()
        return _probes[check]


def _check_broker() -> None:
    with current_app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)


def _check_storage() -> None:
    """Write, read and delete a file. A read alone would miss a full disk or a read-only key."""
    for alias in ("default", "quarantine"):
        storage = storages[alias]
        with allow_unowned_files():
            name = storage.save(f"readyz-{secrets.token_hex(8)}", ContentFile(b"ok"))
        try:
            with storage.open(name) as file:
                file.read()
        finally:
            storage.delete(name)
