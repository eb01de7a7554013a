"""Open the data folder, print its answers, then go on working in it. Run as its own process."""

import json
import os
import sys

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "ddhlab.settings"
django.setup()

from django.core.management import call_command
from django.test import Client

from ddhlab.management.base import prepare_storage
from labeling.jobs.models import Job
from labeling.jobs.runner import run
from labeling.reports.dashboards import DASHBOARDS
from labeling.scoring.models import Score
from labeling.studies.models import User
from tests.released.answers import answers

if __name__ == "__main__":
    backup, dataset = sys.argv[1:]
    if backup:
        call_command(
            "restore", backup, no_later_withdrawals=True, keep_passwords=True, stdout=sys.stderr
        )
    prepare_storage()
    client = Client(HTTP_HOST="localhost")
    client.force_login(User.objects.get(username="admin"))
    said = answers(lambda method, path: client.generic(method, path).content)
    pages = ["/runs/1/", "/scans/1/", "/patients/1/", "/studies/1/", "/studies/1/models/"]
    for page in (
        *pages,
        "/studies/1/models/3/",
        *(f"/studies/1/dashboards/{n}/" for n in DASHBOARDS),
    ):
        assert client.get(page).status_code == 200, page
    client.post("/studies/1/scans/", {"action": "score", "scans": [1]})
    run(Job.objects.latest("pk").pk)
    said["scored_by"] = Score.objects.get(scan=1, current=True).model_version
    said["left_to_read"] = client.post("/api/v1/studies/1/next-case/").status_code != 204
    if dataset:
        client.post("/api/v1/studies/", {"name": "Imported"})
        call_command("import", dataset, study=2, stdout=sys.stderr)
        said["imported"] = client.post("/studies/2/exports/readings.csv").text.count("\n") - 1
    print(json.dumps(said))
