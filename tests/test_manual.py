"""The examples in docs/api.md, run as they stand."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from inference.volumes import nifti
from tests.support.scans import simulated

ROOT = Path(__file__).parents[1]


def test_the_examples_run(site, tmp_path):
    volume, truth = simulated(20)
    nifti.write(tmp_path / "hip.nii.gz", volume)
    manual = (ROOT / "docs" / "api.md").read_text().replace("http://127.0.0.1:8000", site.url)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = site.env | {"PATH": path, "no_proxy": "127.0.0.1"}
    rest, files, python = (
        subprocess.check_output(
            ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code],
            cwd=tmp_path,
            env=env,
            text=True,
        ).splitlines()
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", manual, re.S)
    )
    assert json.loads(rest[-1])["last_frame"] == 40
    assert json.loads(files[-1])["kind"] == "volume"
    assert len(list(tmp_path.glob("pictures/*.png"))) == 2
    assert abs(float(python[0].split()[1]) - truth.fhc3d_pct) < 6


def test_every_link_within_the_manual_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [one.lower().replace(" ", "-") for one in headings], (
                page.name,
                anchor,
            )
