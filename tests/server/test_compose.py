"""docker-compose.yml: validated by Compose, then its own commands run as plain processes."""

import json
import os
import secrets
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

from ddhlab.temporary_files import LOCK_NAME
from inference.simulation.scenes import Fault
from tests.support.parts import Parts
from tests.support.scans import as_nifti, as_zip, simulated
from tests.support.services import PASSWORD, Postgres, Proxy, Redis, SeaweedFS, free_port
from tests.support.site import Person, Site, wait_for

ROOT = Path(__file__).parents[2]
GIVEN = {
    "POSTGRES_PASSWORD": PASSWORD,
    "REDIS_PASSWORD": PASSWORD,
    "DDHLAB_SECRET_KEY": secrets.token_hex(32),
    "DDHLAB_PSEUDONYM_KEY": secrets.token_hex(32),
    "DDHLAB_PUBLIC_URL": "https://hips.example.org",
}


def compose(**env):
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], **env}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("name", GIVEN)
def test_no_secret_has_a_default(name):
    refused = compose(**GIVEN | {name: ""})
    assert (refused.returncode, name in refused.stderr) == (1, True)


def test_only_the_web_port_is_published_and_everything_has_a_health_check():
    services = json.loads(compose(**GIVEN).stdout)["services"]
    published = {
        name: [port["host_ip"] for port in one["ports"]]
        for name, one in services.items()
        if "ports" in one
    }
    assert published == {"web": ["127.0.0.1"]}
    assert all(one["healthcheck"]["test"] for one in services.values())
    assert "\nUSER 10001\n" in (ROOT / "Dockerfile").read_text()


def test_only_the_training_worker_gets_the_gpu():
    files = "docker-compose.yml:docker-compose.gpu.yml"
    services = json.loads(compose(**GIVEN, COMPOSE_FILE=files).stdout)["services"]
    assert [name for name, one in services.items() if "deploy" in one] == ["training"]
    assert services["training"]["build"]["args"] == {"PACKAGE": ".[gpu]"}


def test_djangos_deployment_checks_are_clean(tmp_path):
    env = Site(tmp_path, **GIVEN).env
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "DEBUG"]
    checked = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr


def label(person, study, number):
    volume, truth = simulated(number, Fault.NO_HIP if number % 2 else None)
    scan = person.upload(study, as_zip({"Planted.nii": as_nifti(volume)}), f"Planted{number // 2}")
    person.await_scoring(scan)
    ends = {"first_frame": truth.first_frame, "last_frame": truth.last_frame}
    answer = {"adequate": truth.adequate, **(ends if truth.adequate else {"reasons": ["other"]})}
    person.call("POST", f"scans/{scan}/readings/", json=answer)
    return scan


def test_a_laptops_study_moves_to_the_server_and_goes_on_with_workers_that_share_no_disk(tmp_path):
    key = {"DDHLAB_PSEUDONYM_KEY": GIVEN["DDHLAB_PSEUDONYM_KEY"]}
    with Site(tmp_path, **key) as laptop:
        owner = laptop.admin
        study = owner.new_study()
        scan = label(owner, study, 0)
        frames = owner.send("GET", f"/api/v1/scans/{scan}/frames/?count=64").content
        readings = owner.export(study)
        assert laptop.command("backup", tmp_path / "laptop.zip").returncode == 0

    with ExitStack() as stack:
        port = free_port()
        postgres, proxy = stack.enter_context(Postgres()), stack.enter_context(Proxy(port))
        bucket, s3 = stack.enter_context(SeaweedFS()).bucket()
        services = json.loads(compose(**GIVEN | s3 | {"DDHLAB_PUBLIC_URL": proxy.url}).stdout)[
            "services"
        ]
        redis = stack.enter_context(Redis(services.pop("redis")["command"]))
        postgres.create(services.pop("postgres")["environment"]["POSTGRES_USER"])
        env = {
            name: value.replace("postgres:5432", f"127.0.0.1:{postgres.port}")
            .replace("redis:6379", f"127.0.0.1:{redis.port}")
            .replace("0.0.0.0:8000", f"127.0.0.1:{port}")
            for name, value in services["web"]["environment"].items()
        }
        (tmp_path / "server").mkdir()
        site = stack.enter_context(Parts(tmp_path / "server", proxy.url, **env))
        site.certificate = proxy.certificate
        flags = ["--no-later-withdrawals", "--keep-passwords"]
        restored = site.command("restore", *flags, tmp_path / "laptop.zip")
        assert restored.returncode == 0, restored.stderr

        site.start("web", services["web"]["command"])
        site.await_health(services.pop("web")["healthcheck"]["test"][1:])
        person = Person(site, owner.name, owner.password)
        assert all(cookie.secure for cookie in person.session.cookies)
        assert person.send("GET", "/readyz").json()["scoring"] is False
        for name, service in (services | {"second": services["scoring"]}).items():
            site.start(name, service["command"], DDHLAB_DATA_DIR=str(tmp_path / f"disk of {name}"))
        for service in services.values():
            site.await_health(service["healthcheck"]["test"][1:])
        wait_for(lambda: person.send("GET", "/readyz").status_code == 200, every=1)

        assert person.export(study) == readings
        assert person.send("GET", f"/api/v1/scans/{scan}/frames/?count=64").content == frames
        for number in range(1, 10):
            label(person, study, number)
        trained = site.command("train", "--study", study, "--epochs", 3)
        assert trained.returncode == 0, trained.stderr
        person.submit(f"/studies/{study}/exports/", kind="dataset")
        wait_for(lambda: "Download, " in person.page(f"/studies/{study}/exports/"), every=0.5)
        assert person.submit(f"/studies/{study}/exports/1/").content.startswith(b"PK")
        assert site.command("backup", tmp_path / "server.zip").returncode == 0
        assert "intact" in site.command("restore", "--check", tmp_path / "server.zip").stdout
        person.submit("/patients/1/withdrawal/", code="Planted0")

        folders = Counter(Path(one.key).parts[1] for one in bucket.objects.all())
        assert folders == {"scans": 8, "models": 6, "withdrawals": 1}
        local_files = {path.name for path in tmp_path.glob("disk of */**/*") if path.is_file()}
        assert local_files == {LOCK_NAME}
        logs = {path.stem: path.read_text() for path in site.folder.glob("*.log")}
        for name in ("scoring", "second"):
            assert '"kind": "intake"' in logs[name] or '"kind": "score"' in logs[name]
        assert {json.loads(line)["message"] for line in logs["web"].splitlines()} >= {"Request"}
        assert not [name for name, log in logs.items() if "Planted" in log or "Traceback" in log]
