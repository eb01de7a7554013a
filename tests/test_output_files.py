"""A command that is stopped leaves no hidden copy of its output."""

import signal
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.site import Site

WRITER_SCRIPT = """
import select, signal, sys
from pathlib import Path
import django
django.setup()
from ddhlab.management.output_files import create_output_file
signal.signal(signal.SIGHUP, signal.Handlers[sys.argv[2]])
with create_output_file(Path(sys.argv[1])) as file:
    file.write(b"pixels")
    print("writing", flush=True)
    # A signal that arrives just before a blocking call is handled only when that call returns.
    while not select.select([sys.stdin], [], [], 0.05)[0]:
        pass
"""


@pytest.fixture
def output_path(tmp_path):
    (tmp_path / "output").mkdir()
    return tmp_path / "output" / "backup.zip"


@contextmanager
def start_writer(output_path, hangup_handler=signal.SIG_DFL):
    """Yield a process that is writing `output_path`. It finishes when the block ends."""
    with subprocess.Popen(
        [sys.executable, "-c", WRITER_SCRIPT, output_path, hangup_handler.name],
        env=Site(output_path.parents[1]).env | {"DJANGO_SETTINGS_MODULE": "ddhlab.settings"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdout.readline() == "writing\n"
        yield process


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_termination_deletes_the_partial_file(output_path, signal_number):
    with start_writer(output_path) as process:
        process.send_signal(signal_number)
        assert process.wait(30) == 128 + signal_number
    assert list(output_path.parent.iterdir()) == []


def test_an_ignored_hangup_lets_the_file_complete(output_path):
    with start_writer(output_path, signal.SIG_IGN) as process:
        process.send_signal(signal.SIGHUP)
    assert list(output_path.parent.iterdir()) == [output_path]
    assert output_path.read_bytes() == b"pixels"


def test_a_killed_writer_leaves_a_private_file_named_after_its_output(output_path):
    with start_writer(output_path) as process:
        process.kill()
    (partial_path,) = output_path.parent.iterdir()
    assert partial_path.match("backup.zip.*.partial")
    assert stat.S_IMODE(partial_path.stat().st_mode) == 0o600
