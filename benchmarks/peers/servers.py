"""Label Studio and MONAI Label on loopback, each with a study of a given size.

Each has a reader's and a coordinator's calls, by the names in ``labelling.WORK``.
"""

import secrets
from itertools import count

import requests

from benchmarks.peers.installing import programs_of
from tests.support.scans import as_nifti, coded
from tests.support.services import Service

PAGE, UNREAD_EVERY = 50, 10
_TEMPLATE = """<View><Image name="scan" value="$image"/>
<Choices name="adequate" toName="scan"><Choice value="yes"/><Choice value="no"/></Choices>
<Number name="first" toName="scan"/><Number name="last" toName="scan"/></View>"""
_ANSWER = [
    {"from_name": name, "to_name": "scan", "type": kind, "value": {kind: value}}
    for name, kind, value in (
        ("adequate", "choices", ["yes"]),
        ("first", "number", 20),
        ("last", "number", 40),
    )
]
_APP = """from monailabel.interfaces.app import MONAILabelApp
class App(MONAILabelApp):
    def __init__(self, app_dir, studies, conf):
        super().__init__(app_dir, studies, conf)
"""


class Peer(Service):
    def __init__(self, scans):
        super().__init__()
        self.scans, self.session = scans, requests.Session()
        self.session.trust_env = False

    def call(self, method, path, **options):
        response = self.session.request(method, f"http://127.0.0.1:{self.port}{path}", **options)
        assert response.ok, response.text
        return response


class LabelStudio(Peer):
    def command(self):
        token = secrets.token_hex(20)
        self.session.headers["Authorization"] = f"Token {token}"
        return [
            # By default it reports to its makers, and listens on every address.
            *("env", "SENTRY_DSN=", "FRONTEND_SENTRY_DSN=", "COLLECT_ANALYTICS=false"),
            *("LATEST_VERSION_CHECK=false", f"XDG_CONFIG_HOME={self.folder}"),
            *(programs_of("label-studio") / "label-studio", "start", "--no-browser"),
            *("--internal-host=127.0.0.1", f"--port={self.port}", f"--data-dir={self.folder}"),
            *("--username=reader@example.org", f"--password={token}", f"--user-token={token}"),
            "--enable-legacy-api-token",
        ]

    def work(self):
        made = self.call(
            "POST", "/api/projects/", json={"title": "Hips", "label_config": _TEMPLATE}
        )
        number = made.json()["id"]
        project, twice = f"/api/projects/{number}", [{"result": _ANSWER}] * 2
        tasks = [
            {"data": {"image": f"/{n}.png"}, "annotations": twice if n % UNREAD_EVERY else []}
            for n in range(self.scans)
        ]
        self.call("POST", f"{project}/import", json=tasks)
        return {
            "list": lambda: self.call("GET", f"/api/tasks/?project={number}&page_size={PAGE}"),
            "next": lambda: self.call("GET", f"{project}/next/").json()["id"],
            "submit": lambda task: self.call(
                "POST", f"/api/tasks/{task}/annotations/", json={"result": _ANSWER}
            ),
            "export": lambda: self.call("GET", f"{project}/export?exportType=CSV"),
        }


class MonaiLabel(Peer):
    """It has one label a scan, and no pages in its list."""

    def command(self):
        self.tiny, labels = as_nifti(coded(2, 8, 10)), self.folder / "study/labels/final"
        labels.mkdir(parents=True)
        for number in range(self.scans):
            for folder in [self.folder / "study"] + [labels] * bool(number % UNREAD_EVERY):
                (folder / f"{number}.nii").write_bytes(self.tiny)
        (self.folder / "app").mkdir()
        (self.folder / "app/main.py").write_text(_APP)
        return [
            *("env", "DO_NOT_TRACK=true", f"HOME={self.folder}"),
            *(programs_of("monailabel") / "python", "-m", "monailabel.main", "start_server"),
            *("--app=app", "--studies=study", "--host=127.0.0.1", f"--port={self.port}"),
        ]

    def work(self):
        names = count(self.scans)
        return {
            "list": lambda: self.call("GET", "/datastore/?output=all"),
            "next": lambda: self.call("POST", "/activelearning/random", json={}).json()["id"],
            "submit": lambda scan: self.call(
                "PUT", f"/datastore/label?image={scan}", files={"label": ("a.nii", self.tiny)}
            ),
            "upload": lambda content: self.call(
                "PUT", f"/datastore/?image={next(names)}", files={"file": ("a.nii", content)}
            ),
        }
