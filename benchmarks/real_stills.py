"""Real 2D stills against their reports. docs/validation.md says where they come from."""

import csv
from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.tables import share, table
from inference.scoring import analyse
from inference.volumes import read_volume

DECENTRED_CASE = "72628"
OUR_CRITERIA = ("nonmiddle plane", "bony roof", "labrum")


def _rotated(picture, degrees):
    rows, columns = picture.shape
    turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 1)
    return cv2.warpAffine(picture, turn, (columns, rows))


CHANGES = {
    "Mirrored": lambda picture: picture[:, ::-1],
    "Rotated +10°": lambda picture: _rotated(picture, 10),
    "Rotated -10°": lambda picture: _rotated(picture, -10),
    "Scaled 0.6x": lambda p: cv2.resize(p, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA),
    "Upright": lambda picture: np.rot90(picture[:, ::-1], 1)[:, ::-1],
}


def _load(folder, models):
    with (folder / "truth.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["volume"] = read_volume(folder / row["file"])
        row["result"] = analyse(row["volume"], models).result
    return rows


def _measured(result):
    return result.alpha_deg is not None and result.coverage_pct is not None


def _pooled_sd(rows, field):
    hips = defaultdict(list)
    for row in rows:
        hips[row["case"], row["side"]].append(getattr(row["result"], field))
    squares = sum(np.var(values) * len(values) for values in hips.values())
    return np.sqrt(squares / sum(len(values) - 1 for values in hips.values()))


def report(hips, models):
    screens, planes = _load(hips / "radiopaedia", models), _load(hips / "spj", models)
    coronal = [row for row in screens if row["view"] == "coronal"]
    measured = [row for row in coronal if _measured(row["result"])]
    standard = [row for row in planes if row["standard"] == "yes"]
    poor = [row for row in planes if any(reason in row["reason"] for reason in OUR_CRITERIA)]
    normal = [row["result"] for row in measured if row["alpha_reported"] == ">60"]
    numeric = [
        (row["result"], float(row["alpha_reported"]), (row["case"], row["side"]))
        for row in measured
        if row["alpha_reported"].isdigit()
    ]
    by_hip = defaultdict(list)
    for result, reported, hip in numeric:
        by_hip[hip].append(result.alpha_deg - reported)
    still_error = np.mean([abs(result.alpha_deg - reported) for result, reported, _ in numeric])
    hip_error = np.mean([abs(np.mean(errors)) for errors in by_hip.values()])
    always_60 = np.mean([abs(60 - reported) for _, reported, _ in numeric])
    displaced = [row["result"] for row in coronal if row["case"] == DECENTRED_CASE]
    auc = roc_auc_score(
        [True] * len(standard) + [False] * len(poor),
        [row["result"].adequacy_probability for row in standard + poor],
    )
    spreads = [_pooled_sd(measured, field) for field in ("alpha_deg", "coverage_pct")]
    rows = {
        "Coronal screens given alpha and coverage": share(_measured(r["result"]) for r in coronal),
        "Standard planes given alpha and coverage": share(_measured(r["result"]) for r in standard),
        "Coronal screens and standard planes called adequate": share(
            row["result"].adequate for row in coronal + standard
        ),
        "Reported > 60°: measured stills that read so": share(r.alpha_deg > 60 for r in normal),
        "Reported > 50%: measured stills that read so": share(r.coverage_pct > 50 for r in normal),
        "Reported alpha: mean absolute error": (
            f"{still_error:.1f}° over {len(numeric)} stills (always answering 60°: "
            f"{always_60:.1f}°); {hip_error:.1f}° over the means of {len(by_hip)} hips"
        ),
        "Reported alpha within the stated uncertainty": share(
            abs(r.alpha_deg - reported) <= r.uncertainty["alpha_deg"] for r, reported, _ in numeric
        ),
        "Reported 55° or less: stills that read 60° or more": share(
            result.alpha_deg >= 60 for result, reported, _ in numeric if reported <= 55
        ),
        "The dislocated hip: flagged decentred": share(r.decentred for r in displaced),
        "The dislocated hip: called adequate": share(r.adequate for r in displaced),
        "Other coronal screens and standard planes flagged decentred": share(
            row["result"].decentred
            for row in coronal + standard
            if row.get("case") != DECENTRED_CASE
        ),
        "SD between stills of one hip, pooled": "{:.1f}°, {:.1f} points".format(*spreads),
        "Transverse views given an angle": share(
            row["result"].alpha_deg is not None for row in screens if row["view"] == "transverse"
        ),
        f"{len(standard)} standard against {len(poor)} off-plane, poor-roof or poor-labrum": (
            f"AUC {auc:.2f}"
        ),
    }
    table("Real stills", ["Measure", "Result"], rows.items())
    steady = [row for row in coronal + standard if _measured(row["result"])]
    table(
        "The same stills, changed",
        ["Change", "Still measured", "Median change in alpha", "Median change in coverage"],
        ([name, *_after(change, steady, models)] for name, change in CHANGES.items()),
    )


def _after(change, rows, models):
    pairs = []
    for row in rows:
        pixels = np.ascontiguousarray(change(row["volume"].pixels[0]))[None]
        pairs.append((row["result"], analyse(replace(row["volume"], pixels=pixels), models).result))
    kept = [(before, after) for before, after in pairs if _measured(after)]
    alpha = np.median([abs(before.alpha_deg - after.alpha_deg) for before, after in kept])
    coverage = np.median([abs(before.coverage_pct - after.coverage_pct) for before, after in kept])
    return share(_measured(after) for _, after in pairs), f"{alpha:.1f}°", f"{coverage:.1f} points"
