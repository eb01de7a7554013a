import json
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.site import Site

HERE = Path(__file__).parent
STORED = sorted(path for kind in ("data", "backup") for path in HERE.glob(f"*/{kind}"))


def within(old, new):
    """A later release may say more, but nothing else."""
    if isinstance(old, dict):
        return {key: within(value, new.get(key)) for key, value in old.items()}
    if isinstance(old, list) and len(old) == len(new):
        return list(map(within, old, new, strict=True))
    return new


def apply_intended_changes(answers):
    """Edit, in place, what releases up to 0.3.0 answered wrongly."""
    score = answers["scans"][6]["score"]
    # An inadequate scan has no Graf type. These releases gave this one type I.
    assert not score["adequate"]
    score["graf_band"] = None


def test_this_release_has_its_folder():
    assert HERE / version("ddhlab") / "data" in STORED


@pytest.mark.slow
@pytest.mark.parametrize("stored", STORED, ids=lambda path: f"{path.parent.name} {path.name}")
def test_what_a_release_stored_opens_whole(stored, tmp_path):
    zips = ["", ""]
    if stored.name == "data":
        shutil.copytree(stored, tmp_path / "data")
    else:
        zips = [
            shutil.make_archive(tmp_path / n, "zip", stored.parent / n)
            for n in ("backup", "dataset")
        ]
    command = [sys.executable, "-m", "tests.released.visit", *zips]
    visit = subprocess.run(
        command, env=Site(tmp_path).env, cwd=HERE.parents[1], capture_output=True, text=True
    )
    assert visit.returncode == 0, visit.stderr
    then, now = json.loads((stored.parent / "answers.json").read_text()), json.loads(visit.stdout)
    apply_intended_changes(then)
    assert within(then, now) == then
    assert now["scored_by"].startswith(then["run"]["model_version"] + "+anatomy-starter")
    assert not now["left_to_read"]
    assert now.get("imported", 12) == len(then["readings"])
