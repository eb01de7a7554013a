"""The data directory is private, and holds every process's temporary files."""

import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from ddhlab.data_directory import create_private_data_directory
from tests.support.site import Site

TEMPORARY_FILE_SCRIPT = """
import sys, tempfile
import ddhlab.settings
print(tempfile.mkstemp()[1], flush=True)
sys.stdin.read()
"""


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def list_exposed_paths(directory):
    return [path for path in (directory, *directory.rglob("*")) if get_mode(path) & 0o077]


@pytest.fixture
def start_process(tmp_path):
    """Return a function that starts a process with the site's settings and one temporary file."""
    processes = []

    def start_process():
        process = subprocess.Popen(
            [sys.executable, "-c", TEMPORARY_FILE_SCRIPT],
            env=Site(tmp_path).env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            umask=0o022,
        )
        processes.append(process)
        return process, Path(process.stdout.readline().strip())

    yield start_process
    for process in processes:
        process.kill()
        process.wait()


def test_an_existing_data_directory_becomes_private(tmp_path, start_process):
    data_directory = tmp_path / "data"
    (data_directory / "files/scans").mkdir(parents=True)
    for name in ("ddhlab.sqlite3", "ddhlab.sqlite3-wal", "broker.sqlite3", "files/scans/1.zip"):
        (data_directory / name).touch()
    for path in (data_directory, *data_directory.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    start_process()
    assert list_exposed_paths(data_directory) == []


def test_a_shared_directory_and_foreign_files_keep_their_modes(tmp_path):
    for name in ("notes.txt", "ddhlab.sqlite3"):
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o644)
    tmp_path.chmod(0o1777)
    create_private_data_directory(tmp_path)
    modes = [get_mode(tmp_path / name) for name in (".", "notes.txt", "ddhlab.sqlite3")]
    assert modes == [0o1777, 0o644, 0o600]


def test_only_a_killed_process_loses_its_temporary_files(tmp_path, start_process):
    _, live_file = start_process()
    killed_process, abandoned_file = start_process()
    assert abandoned_file.is_relative_to(tmp_path / "data")
    killed_process.send_signal(signal.SIGKILL)
    killed_process.wait()
    assert abandoned_file.exists()
    start_process()
    assert (live_file.exists(), abandoned_file.exists()) == (True, False)


def test_a_process_deletes_its_temporary_files_when_it_exits(start_process):
    process, temporary_file = start_process()
    process.communicate()
    assert not temporary_file.parent.exists()
