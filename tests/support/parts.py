"""A site whose processes are started one by one, as containers are."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import requests

from tests.support.site import Person, Site, wait_for


class Parts(Site):
    """``env`` must give the database, the broker and ``DDHLAB_LISTEN``."""

    def __init__(self, folder, url, **env):
        super().__init__(folder, **env)
        self.url, self.running = url, {}
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{self.env['PATH']}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in list(self.running):
            self.stop(name)

    def start(self, name, command, **env):
        with (self.folder / f"{name}.log").open("a") as log:
            self.running[name] = subprocess.Popen(
                command,
                env=self.env | env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def stop(self, name):
        process = self.running.pop(name)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def await_health(self, command):
        wait_for(
            lambda: not subprocess.run(command, env=self.env, capture_output=True).returncode,
            every=1,
        )

    def invited(self, name):
        """A new administrator, who chooses a password at the link that a command prints."""
        self.command("adduser", name, "--admin", "--token")
        link = self.command("resetlink", name).stdout.strip()
        session = requests.Session()
        session.trust_env, session.verify = False, getattr(self, "certificate", True)
        page = session.get(self.url + urlsplit(link).path)
        fields = dict.fromkeys(("new_password1", "new_password2"), "a long way round")
        headers = {"X-CSRFToken": session.cookies["csrftoken"], "Origin": self.url}
        session.post(page.url, fields, headers=headers)
        self._admin = Person(self, name, "a long way round")
        return self._admin
