"""Keeping a set of child processes alive, and leaving none behind."""

import contextlib
import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from types import TracebackType

logger = logging.getLogger(__name__)

GRACE_SECONDS = 4

# Each child runs beside a watchman that reads a pipe from the supervisor. If the supervisor is
# killed outright the pipe closes, and the watchman ends the child's whole process group.
_WATCHED = 'exec 3<&0; (trap "" TERM; read _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-'


class Supervisor:
    def __init__(self, commands: Mapping[str, Sequence[str]]) -> None:
        self._commands = commands
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self.stopping = threading.Event()

    def __enter__(self) -> Supervisor:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self.stopping.set())
        for name in self._commands:
            self._start(name)
        return self

    def restart_the_dead(self) -> None:
        for name, child in self._children.items():
            if child.poll() is not None:
                logger.warning(
                    "The %s process ended with status %s; restarting.", name, child.returncode
                )
                _end(child)
                self._start(name)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        for child in self._children.values():
            child.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self._children.values():
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(max(0, deadline - time.monotonic()))
            _end(child)

    def _start(self, name: str) -> None:
        self._children[name] = subprocess.Popen(  # noqa: S603
            ["/bin/sh", "-c", _WATCHED, name, *self._commands[name]],
            stdin=subprocess.PIPE,
            process_group=0,
        )


def _end(child: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.communicate()
