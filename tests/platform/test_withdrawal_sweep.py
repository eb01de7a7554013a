"""Withdrawal at each step of every operation leaves nothing of the patient in any file."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.site import Site

QUICK_OPERATIONS = ["intake"]
SLOW_OPERATIONS = [
    "upload",
    "redaction",
    "scoring",
    "training",
    "export",
    "export_command",
    "import",
    "dataset_import",
    "backup",
    "intake kill",
    "redaction kill",
    "export kill",
]


@pytest.mark.parametrize(
    "operation",
    QUICK_OPERATIONS + [pytest.param(name, marks=pytest.mark.slow) for name in SLOW_OPERATIONS],
)
def test_withdrawal_at_any_step_leaves_nothing(operation, tmp_path):
    process = subprocess.run(
        [sys.executable, "-m", "tests.support.withdrawal_sweep", *operation.split()],
        env=Site(tmp_path).env,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    result = json.loads(process.stdout.splitlines()[-1])
    assert result["problems"] == []
    assert result["step_count"] >= 3
