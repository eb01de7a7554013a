"""What a real site writes on its host: private files in the data directory, and library caches."""

import socket
import stat
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from inference.volumes import Volume
from tests.support.formats import as_video
from tests.support.scans import as_nifti, as_zip, coded
from tests.support.site import TRAINING_TIMEOUT_SECONDS, Site, wait_for

# Keras's default settings and Matplotlib's list of fonts. Neither holds an identifier.
EXPECTED_HOME_FILES = (".keras/keras.json", ".cache/matplotlib/fontlist-*.json")


@pytest.fixture(scope="module")
def used_site(tmp_path_factory):
    """A site that has ingested, scored, trained and exported, with empty HOME and TMPDIR."""
    directory = tmp_path_factory.mktemp("host")
    for name in ("home", "system-temp", "data"):
        (directory / name).mkdir()
        (directory / name).chmod(0o755)
    site = Site(directory, HOME=str(directory / "home"), TMPDIR=str(directory / "system-temp"))
    for name in list(site.env):
        if name.startswith(("ORT_", "XDG_", "OPENCV_TEMP", "SQLITE_")):
            del site.env[name]
    # Creating a named file changes this time, even if the file is deleted at once.
    site.system_temp_mtime = (directory / "system-temp").stat().st_mtime_ns
    noise = np.random.default_rng(0).integers(0, 256, (40, 256, 256), np.uint8)
    uploads = [
        as_nifti(Volume(noise, (0.1, 0.1, 0.1))),
        as_zip({"hip.nii": as_nifti(coded(31))}),
        *(as_nifti(coded(frame_count)) for frame_count in (32, 33, 34)),
    ]
    with site:
        user = site.admin
        study = user.new_study()
        user.await_scoring(user.upload(study, as_video(coded().pixels), "video"))
        for index, content in enumerate(uploads):
            user.await_scoring(scan := user.upload(study, content, f"P{index}"))
            adequate = {"adequate": True, "first_frame": 3, "last_frame": 9}
            answer = {"adequate": False, "reasons": ["other"]} if index % 2 else adequate
            user.call("POST", f"scans/{scan}/readings/", json=answer)
        user.call("POST", f"studies/{study}/training-runs/", json={"epochs": 1})
        for kind in ("report", "dataset"):
            user.submit(f"/studies/{study}/exports/", kind=kind)
        wait_for(
            lambda: not site.sql("SELECT id FROM jobs_job WHERE finished_at IS NULL"),
            TRAINING_TIMEOUT_SECONDS,
        )
        assert site.sql("SELECT DISTINCT state FROM jobs_job") == [("succeeded",)]
        yield site


def test_the_home_directory_holds_only_library_caches(used_site):
    home_directory = used_site.folder / "home"
    files = {path for path in home_directory.rglob("*") if path.is_file()}
    expected = {path for pattern in EXPECTED_HOME_FILES for path in home_directory.glob(pattern)}
    assert files == expected


def test_the_system_temporary_directory_is_never_written(used_site):
    assert (used_site.folder / "system-temp").stat().st_mtime_ns == used_site.system_temp_mtime


def test_everything_in_the_data_directory_is_private(used_site):
    data_directory = used_site.folder / "data"
    for path in (data_directory, *data_directory.rglob("*")):
        with suppress(FileNotFoundError):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_request_body_is_buffered_in_the_data_directory(used_site):
    children = psutil.Process(used_site.process.pid).children()
    web_process = next(child for child in children if "waitress" in child.cmdline())

    def list_unlinked_files():
        paths = []
        for descriptor in Path(f"/proc/{web_process.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                paths.append(descriptor.readlink())
        return [path for path in paths if path.name.endswith("(deleted)")]

    with socket.create_connection(("127.0.0.1", used_site.port)) as client:
        client.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n")
        client.sendall(bytes(2**21))
        (buffer_path,) = wait_for(list_unlinked_files, 30)
    assert buffer_path.is_relative_to(used_site.folder / "data/ddhlab.tmp")
