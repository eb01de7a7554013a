"""Writing a command's output file, which may hold patient data."""

import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from django.core.exceptions import ObjectDoesNotExist
from django.core.management import CommandError
from django.db import transaction
from django.db.models import QuerySet

from labeling.studies.models import Study
from labeling.workflows.withdrawal import count_withdrawals


@contextmanager
def create_output_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that only its owner can read, and rename it to `path` when the block succeeds.

    SIGKILL and a power failure allow no cleanup, so the partial file is named after `path` and is
    not hidden: whoever looks for the output finds it.
    """
    if path.exists():
        raise CommandError(f"{path} exists. Choose a new name.")
    if not path.parent.is_dir():
        raise CommandError(f"There is no directory {path.parent}.")
    with (
        _exit_on_termination_signals(),
        tempfile.NamedTemporaryFile(
            dir=path.parent, prefix=f"{path.name}.", suffix=".partial", delete_on_close=False
        ) as partial_file,
    ):
        yield partial_file
        partial_file.flush()
        os.fsync(partial_file.fileno())
        partial_file.close()
        Path(partial_file.name).rename(path)


@contextmanager
def _exit_on_termination_signals() -> Iterator[None]:
    """Raise `SystemExit` on SIGTERM and SIGHUP, whose default action skips all cleanup."""
    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` sets SIGHUP to be ignored.
                stack.callback(signal.signal, number, signal.SIG_DFL)
                signal.signal(number, lambda received, _: sys.exit(128 + received))
        yield


class _PatientWithdrewError(Exception):
    """Discards a partial file that may hold a patient who has withdrawn."""


def write_patient_data[T](
    path: Path, studies: QuerySet[Study], write: Callable[[IO[bytes]], T]
) -> T:
    """Create `path` with `write`, starting again if a patient of `studies` withdraws meanwhile."""
    while True:
        with transaction.atomic():
            withdrawal_count = count_withdrawals(studies)
        # The transaction ends last, so no withdrawal falls between the check and the rename.
        with suppress(_PatientWithdrewError), ExitStack() as stack, create_output_file(path) as out:
            try:
                result = write(out)
            except FileNotFoundError, ObjectDoesNotExist:
                with transaction.atomic():
                    _require_withdrawal_count(studies, withdrawal_count)
                raise
            out.flush()
            os.fsync(out.fileno())  # Slow, so it precedes the transaction, which blocks writers.
            stack.enter_context(transaction.atomic())
            _require_withdrawal_count(studies, withdrawal_count)
            return result


def _require_withdrawal_count(studies: QuerySet[Study], expected_count: int) -> None:
    if count_withdrawals(studies) != expected_count:
        raise _PatientWithdrewError
