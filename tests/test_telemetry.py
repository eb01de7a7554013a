"""Scoring stores no telemetry. tests/server/test_host_files.py checks the site and training."""

import os
import subprocess
import sys

import pytest

from tests.support.scans import as_nifti, coded

COMMANDS = {
    "command": ["-m", "ddhlab", "score", "hip.nii"],
    "library": ["-c", "import inference.models; inference.models.starter_models()"],
}


@pytest.mark.parametrize("arguments", COMMANDS.values(), ids=COMMANDS)
def test_scoring_writes_nothing_to_the_home_directory(tmp_path, arguments):
    home_directory = tmp_path / "home"
    home_directory.mkdir()
    (tmp_path / "hip.nii").write_bytes(as_nifti(coded()))
    # A minimal environment: this process has set ORT_DISABLE_TELEMETRY in its own.
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    subprocess.run(
        [sys.executable, *arguments],
        env=env | {"HOME": str(home_directory)},
        cwd=tmp_path,
        check=True,
    )
    assert list(home_directory.iterdir()) == []


def test_importing_inference_turns_off_tensorflows_uptime_telemetry():
    code = "import inference, os; print(os.environ['ENABLE_RUNTIME_UPTIME_TELEMETRY'])"
    env = os.environ | {"ENABLE_RUNTIME_UPTIME_TELEMETRY": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env) == b"0\n"
