"""No page clips its content or lets it overflow, with real stills and the longest names."""

import re

import pytest
from django.urls import reverse
from PIL import Image

from labeling.reports.dashboards import DASHBOARDS
from tests.support.browser import await_frames, list_overflows
from tests.support.routes import list_routes
from tests.support.scans import MARKS, as_nifti, simulated
from tests.support.site import TRAINING_TIMEOUT_SECONDS, wait_for

WIDTHS = (1280, 1920)
STILLS = ("167854_1.png", "171555_3.png")
READING = {"adequate": True, "first_frame": 1, "last_frame": 1}
NOT_PAGES = {"export", "stored-export", "panel", "run-panel", "version", "exam-report", "outcome"}
"""Downloads, and a fragment of the upload page. Routes that take only POST are found by trying."""


def make_long_name(prefix, length=100):
    """Return a name of the greatest length allowed, with nowhere to break a line."""
    return (prefix + "Kinderorthopaedie" * 12)[:length]


def upload_scan(owner, study, content, patient, **fields):
    names = {name: make_long_name(name) for name in ("site", "operator", "exam")}
    scan = owner.upload(study, content, make_long_name(patient), age_days=42, **names | fields)
    owner.await_scoring(scan)
    return scan


def pass_review(owner, scan, path):
    columns, rows = Image.open(path).size
    owner.call("POST", f"scans/{scan}/review/", json={"crop": [0, 0, rows, columns]})
    wait_for(lambda: 'id="editor"' in owner.page(f"/scans/{scan}/"))
    owner.await_scoring(scan)


@pytest.fixture(scope="module")
def study(site, shared):
    """A study in use: its coordinator, a reader, its path parameters, and its scans."""
    owner = site.new_person(make_long_name("owner", 150))
    colleague = site.new_person(make_long_name("colleague", 150))
    study = owner.new_study(make_long_name("Study", 200))
    site.fill(study, 40)
    owner.add_member(study, colleague, "reader")
    stills = [shared / "hips/radiopaedia/frames" / name for name in STILLS]
    scans = [upload_scan(owner, study, path.read_bytes(), "Still") for path in stills]
    pass_review(owner, scans[0], stills[0])
    for seed, manoeuvre in ((21, "neutral"), (22, "stressed")):
        volume = as_nifti(simulated(seed)[0])
        scans.append(upload_scan(owner, study, volume, "Pair", manoeuvre=manoeuvre))
    for person, scan in ((owner, scans[0]), (colleague, scans[0]), (owner, scans[2])):
        comment = make_long_name("comment", 200)
        person.call("POST", f"scans/{scan}/readings/", json=READING | {"comment": comment})
    for person in (owner, colleague):
        person.call("POST", f"scans/{scans[0]}/measurements/", json=MARKS)
    owner.call("POST", f"scans/{scans[3]}/readings/", json=READING)
    invitation = owner.submit(
        f"/studies/{study}/invitations/",
        roles="operator",
        site=make_long_name("site"),
        note=make_long_name("note"),
    )
    owner.submit("/account/", action="token", name=make_long_name("token"))
    run = owner.call("POST", f"studies/{study}/training-runs/", json={"epochs": 2})["id"]
    wait_for(
        lambda: owner.call("GET", f"training-runs/{run}/")["model_version"],
        TRAINING_TIMEOUT_SECONDS,
    )
    ((exam, patient),) = site.sql(
        "SELECT exam.id, exam.patient_id FROM studies_exam exam "
        f"JOIN scans_scan scan ON scan.exam_id = exam.id WHERE scan.id = {scans[2]}"
    )
    parameters = {
        "study_id": study,
        "scan_id": scans[0],
        "exam_id": exam,
        "patient_id": patient,
        "run_id": run,
        "secret": re.search(r"/invitations/([\w-]{20,})/", invitation.text)[1],
        "side": "left",
        "repeat": 1,
        "after": 0,
        "name": "enrolment",
        "uidb64": "x",
        "token": "x",
    } | dict.fromkeys(("token_id", "user_id", "invitation_id"), 1)
    return owner, colleague, parameters, scans


def list_page_paths(owner, parameters):
    """Return the path of each route that gives a page. A new parameter needs a value above."""
    paths = []
    for name, keys in list_routes():
        if name.startswith("api:") or name in NOT_PAGES | {"healthz", "readyz"}:
            continue
        path = reverse(name, args=[parameters[key] for key in keys])
        response = owner.send("GET", path)
        if response.status_code != 405:
            assert response.status_code == 200, name
            assert response.headers["Content-Type"].startswith("text/html"), name
            paths.append(path)
    return paths


def check_page(page, state):
    """Return the page's overflows at each width, labelled with its URL and `state`."""
    faults = []
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": width * 9 // 16})
        faults += [f"{page.url} {state} at {width}: {fault}" for fault in list_overflows(page)]
    return faults


@pytest.mark.slow
def test_no_page_clips_or_overflows(open_page, study):
    owner, colleague, parameters, scans = study
    prefix = f"/studies/{parameters['study_id']}"
    owner.submit(f"{prefix}/show-scores/", shown="on")
    paths = [
        *list_page_paths(owner, parameters),
        *(f"{prefix}/dashboards/{name}/" for name in DASHBOARDS),
        *(f"/scans/{scan}/" for scan in scans),
        f"{prefix}/measure/0/?scan={scans[0]}",
        "/no-such-page/",
    ]
    page = open_page(owner, "/")
    faults = []
    for path in dict.fromkeys(paths):
        page.goto(path)
        if page.locator("#viewer").count():
            # The reading room shows its viewer until it learns that the queue is empty.
            page.wait_for_selector("#stage[data-complete=true], #room[hidden]", state="attached")
        faults += check_page(page, "")
        if page.locator("#measure").is_visible():
            page.keyboard.press("m")
            page.wait_for_selector("[data-value=alpha_deg]:not(:empty)")
            faults += check_page(page, "with the editor")
        if page.locator("#viewer").is_visible():
            page.keyboard.press("?")
            faults += check_page(page, "with the help")
    room = open_page(colleague, f"{prefix}/read/")  # The owner has no scan left to read.
    await_frames(room)
    faults += check_page(room, "with a case")
    assert not faults, "\n".join(faults)


def test_the_check_finds_a_value_outside_the_panel(site, open_page):
    page = open_page(site.admin, "/", bypass_csp=True)
    page.set_content('<aside style="width: 20px; overflow: auto"><b>57.3°±8.0</b></aside>')
    (fault,) = list_overflows(page)
    assert "too wide: <aside" in fault
