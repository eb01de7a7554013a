"""The ddhlab command, run as a user runs it."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import requests
from PIL import Image

from inference.simulation.scans import Truth
from tests.support.scans import as_dicom, simulated
from tests.support.site import DDHLAB

SCORE_FIELDS = {
    *("file", "kind", "adequate", "adequacy_probability", "reasons", "first_frame", "last_frame"),
    *("best_frame", "fhc3d_pct", "alpha3d_deg", "coverage_pct", "alpha_deg", "beta_deg"),
    *("head_diameter_mm", "decentred", "model_version", "seconds"),
}


@pytest.fixture
def ddhlab(tmp_path):
    def ddhlab(*arguments, env=None):
        env = env or {**os.environ, "DDHLAB_DATA_DIR": str(tmp_path / "data")}
        return subprocess.run(
            [*DDHLAB, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
        )

    return ddhlab


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_simulated_volume_is_inspected_and_scored_without_a_database(ddhlab, tmp_path):
    name = ddhlab(
        "simulate", ".", "--count=1", "--shape=64,128,144", "--inadequate=0"
    ).stdout.strip()
    truth = json.loads((tmp_path / name.replace(".nii.gz", ".json")).read_text())
    assert truth.keys() == {"file", "simulated", *Truth.__dataclass_fields__}

    inspected = ddhlab("inspect", "missing", name, "--json")
    missing, found = lines(inspected)
    assert (inspected.returncode, missing.keys()) == (1, {"file", "error"})
    assert len(found.pop("frame_means")) == 64
    assert found == {
        "file": name,
        "kind": "volume",
        "frames": 64,
        "rows": 128,
        "columns": 144,
        "spacing_mm": pytest.approx([34 / 64, 38 / 128, 38 / 144]),
        "crop": [0, 0, 128, 144],
    }

    scored = ddhlab("score", name, name, "--json", "--overlay", "pictures")
    result, _ = lines(scored)
    assert (scored.returncode, scored.stderr) == (0, "")
    assert result.keys() >= SCORE_FIELDS
    assert result["fhc3d_pct"] == pytest.approx(truth["fhc3d_pct"], abs=6)
    assert [Image.open(path).mode for path in (tmp_path / "pictures").iterdir()] == ["RGB"] * 2
    assert not (tmp_path / "data").exists()


def test_spacing_turns_a_sweep_into_a_volume(ddhlab, tmp_path):
    volume, _ = simulated(20)
    (tmp_path / "cine").write_bytes(as_dicom(volume.pixels))
    plain = ddhlab("score", "cine").stdout
    assert "FHC3D: none. Only a volume" in plain
    assert "Research use only" in plain
    assert "has seen only simulated data" in plain
    (given,) = lines(
        ddhlab("score", "cine", "--json", "--spacing", ",".join(map(str, volume.spacing)))
    )
    assert (given["kind"], given["unmeasured"]) == ("volume", {})
    assert "three sizes" in ddhlab("score", "cine", "--spacing", "1,0,1").stderr
    assert "card.json cannot be read" in ddhlab("score", "cine", "--model", "nowhere").stderr


def test_the_site_loads_no_tensorflow():
    code = "import sys, ddhlab.wsgi, ddhlab.urls; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_adduser_prints_a_working_token_and_refuses_a_taken_name(ddhlab, site):
    token = ddhlab("adduser", "script", "--token", env=site.env).stdout.splitlines()[-1]
    answer = requests.get(
        f"{site.url}/api/v1/studies/", headers={"Authorization": f"Token {token}"}
    )
    assert (answer.json()["results"], answer.json()["next"]) == ([], None)
    assert "already exists" in ddhlab("adduser", "script", "--token", env=site.env).stderr


def test_serve_says_when_its_port_is_taken(ddhlab, site):
    assert "Choose another with --port" in ddhlab("serve", "--port", site.url.split(":")[-1]).stderr


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ({"PatientAge": "006W"}, "IIa"),
        ({"PatientAge": "020W"}, "IIb"),
        ({"PatientAge": "006W", "SeriesDescription": "Left hip stress"}, None),
    ],
)
def test_score_takes_age_and_stress_from_the_header(ddhlab, shared, tmp_path, header, expected):
    with Image.open(shared / "hips/radiopaedia/frames/167854_1.png") as image:
        pixels = np.asarray(image.convert("L"))
    (tmp_path / "hip.dcm").write_bytes(as_dicom(pixels, **header))
    (result,) = lines(ddhlab("score", "hip.dcm", "--json"))
    assert result["graf_band"] == expected
