"""What a site says of the study in a released folder."""

import csv
import hashlib
import io
import json


def answers(fetch):
    """``fetch`` takes a method and a path, and gives the body."""

    def call(path):
        return json.loads(fetch("GET", f"/api/v1/{path}"))

    def table(name):
        text = fetch("POST", f"/studies/1/exports/{name}.csv").decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    return {
        "scans": [call(f"scans/{scan}/") for scan in range(1, 9)],
        "pixels": [
            hashlib.sha256(fetch("GET", f"/api/v1/scans/{scan}/frames/?count=64")).hexdigest()
            for scan in range(1, 8)
        ],
        "run": call("training-runs/1/"),
        "pairs": call("studies/1/dynamic-assessments/")["results"],
        "readings": table("readings"),
        "scores": table("scores"),
    }
