"""PostgreSQL, Redis, an S3 server and nginx, each on a free loopback port and in its own folder."""

import getpass
import itertools
import json
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import psycopg

from tests.support.site import wait_for

PASSWORD = secrets.token_hex(16)
# A range per process, below the ephemeral ports, which any socket may take before a service binds.
_candidate_ports = itertools.count(11_000 + os.getpid() % 199 * 100)


def free_port():
    """Return an unused port that no earlier call has returned."""
    while True:
        port = next(_candidate_ports)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service:
    user, ending = None, signal.SIGTERM

    def __init__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="ddhlab-service-"))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command())),
                stdout=log,
                stderr=log,
                cwd=self.folder,
                user=self.user,
            )
        wait_for(lambda: self.process.poll() is not None or self.ready(), every=0.1)
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def ready(self):
        return listening(self.port)

    def stop(self):
        self.process.send_signal(self.ending)
        self.process.wait(60)


class Postgres(Service):
    ending = signal.SIGQUIT  # As abrupt as a crash: the next start recovers from the log.

    def __init__(self):
        super().__init__()
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.programs = Path(debian[-1] if debian else shutil.which("initdb")).resolve().parent
        self.user = "postgres" if os.geteuid() == 0 else None
        (self.folder / "password").write_text(PASSWORD)
        for path in (self.folder, self.folder / "password"):
            shutil.chown(path, self.user or getpass.getuser())
        options = ["--username=ddhlab", "--pwfile=password", "--auth=scram-sha-256", "-EUTF8", "-N"]
        subprocess.run(
            [self.programs / "initdb", *options, "data"],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )

    def command(self):
        return [
            self.programs / "postgres",
            "-Ddata",
            "-h127.0.0.1",
            f"-p{self.port}",
            "-k",
            self.folder,
        ]

    def ready(self):
        asked = [self.programs / "pg_isready", "-q", "-h127.0.0.1", f"-p{self.port}"]
        return subprocess.run(asked).returncode == 0

    def url(self, database):
        return f"postgres://ddhlab:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def create(self, database):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {database}")
        return self.url(database)


class Redis(Service):
    ending = signal.SIGKILL

    def __init__(self, command=("redis-server", "--save", "", "--requirepass", PASSWORD)):
        super().__init__()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.command = lambda: [*command, "--bind", "127.0.0.1", "--port", self.port]


class SeaweedFS(Service):
    ending = signal.SIGKILL

    def command(self):
        ports = {
            name: free_port()
            for part in ("master", "volume", "filer")
            for name in (f"{part}.port", f"{part}.port.grpc")
        }
        ports |= {"s3.port": self.port, "s3.port.grpc": free_port(), "s3.port.iceberg": 0}
        identity = {
            "name": "ddhlab",
            "credentials": [{"accessKey": "ddhlab", "secretKey": PASSWORD}],
            "actions": ["Admin"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = [
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-dir=.",
            "-s3",
            "-s3.config=s3.json",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=200",
        ]
        return ["weed", "server", *options, *(f"-{name}={port}" for name, port in ports.items())]

    def bucket(self):
        """Makes one. Returns it, and the environment that points ddhlab at it."""
        env = {
            "DDHLAB_S3_BUCKET": "scans",
            "DDHLAB_S3_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "ddhlab",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
        }
        s3 = boto3.resource(
            "s3",
            endpoint_url=env["DDHLAB_S3_ENDPOINT"],
            region_name="us-east-1",
            aws_access_key_id="ddhlab",
            aws_secret_access_key=PASSWORD,
        )
        return s3.create_bucket(Bucket="scans"), env


class Proxy(Service):
    """nginx with the manual's own server block, and a certificate made for the occasion."""

    def __init__(self, behind):
        super().__init__()
        self.url, self.certificate = f"https://127.0.0.1:{self.port}", self.folder / "hips.crt"
        made = "req -x509 -newkey rsa:2048 -nodes -subj /CN=hips -keyout hips.key -out hips.crt"
        subprocess.run(
            ["openssl", *made.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
            cwd=self.folder,
            check=True,
            capture_output=True,
        )
        manual = (Path(__file__).parents[2] / "docs" / "server.md").read_text()
        block = re.search(r"```nginx\n(.*?)```", manual, re.S)[1]
        for theirs, ours in (
            ("443", f"127.0.0.1:{self.port}"),
            (":8000", f":{behind}"),
            ("/etc/ssl", str(self.folder)),
            ("/var/log/nginx", str(self.folder)),
        ):
            block = block.replace(theirs, ours, 1 if theirs == "443" else -1)
        scratch = "".join(
            f"{kind}_temp_path {kind};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (self.folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ {scratch} {block} }}"
        )

    def command(self):
        return [
            shutil.which("nginx") or "/usr/sbin/nginx",
            "-p",
            self.folder,
            "-c",
            "nginx.conf",
            "-e",
            "stderr",
        ]


@contextmanager
def postgres_and_redis():
    """Yields the settings that put a site on them."""
    with Postgres() as postgres, Redis() as redis:
        yield {"DATABASE_URL": postgres.create("ddhlab"), "CELERY_BROKER_URL": redis.url}
