"""What grows with the number of scans and readings."""

import html
import re
from functools import partial
from itertools import count

from benchmarks.sweep.costs import command, export, filled, on_the_web

DASHBOARDS = ("enrolment", "labelling", "quality", "agreement", "dynamic", "measurements", "models")
SEARCHES = "sort=-fhc3d sort=patient&page=3 patient=S0001 site=Site+1 reader=simulated-1"
OTHER_PAGES = "models exports members settings upload review bedside read measure/0"
READING = {"adequate": True, "first_frame": 20, "last_frame": 40}


def measure(site, scans):
    study = filled(site, scans, unread=0.02, used=True)
    person, here, rest = site.admin, f"/studies/{study}/", f"studies/{study}/"
    patients = count(3)

    def slowest(paths):
        return max(on_the_web(site, partial(person.page, path)) for path in paths)

    for name, paths in _pages(person, here):
        yield name, "page", slowest(paths)

    def withdraw():
        number = next(patients)
        person.submit(f"/patients/{number}/withdrawal/", code=f"S{number - 1:06}")

    def claim_and_skip():
        if case := person.call("POST", f"{rest}next-case/", json={}):
            person.call("POST", f"cases/{case['id']}/skip/")

    urgent = partial(person.submit, f"{here}scans/", action="urgent", scans=range(100, 150))
    yield "Mark 50 scans urgent", "page", on_the_web(site, urgent)
    yield "An exam's PDF", "page †", on_the_web(site, lambda: person.submit("/exams/2/report.pdf"))
    lists = (f"/api/v1/{rest}{one}/" for one in ("scans", "dynamic-assessments", "training-runs"))
    yield "Scans, pairs, runs", "REST", slowest(lists)
    yield "Repeatability", "REST", slowest([f"/api/v1/{rest}repeatability/"])
    yield "Claim a case and skip it", "REST", on_the_web(site, claim_and_skip)
    submit = partial(person.call, "POST", "scans/9/readings/", json=READING)
    yield "Submit a reading", "REST", on_the_web(site, submit)
    for kind in ("csv", "xlsx"):
        yield f"Readings as {kind}", "page †", export(site, study, f"readings.{kind}")
    yield "Audit trail as csv", "page †", export(site, study, "csv", asked_at="audit")
    yield "Study report", "page †", export(site, study, "report")
    exporting = partial(command, site, "export", "--study", study)
    yield "Readings as csv", "command †", exporting("--table=readings", site.folder / "all.csv")
    yield "Study report", "command †", exporting(site.folder / "report.pdf")
    yield "Withdraw a patient", "page", on_the_web(site, withdraw)


def _pages(person, here):
    dashboards, scans = [f"{here}dashboards/{name}/" for name in DASHBOARDS], f"{here}scans/"
    yield "Overview", [here, f"{here}?site=Site+1"]
    for name, page in zip(DASHBOARDS, dashboards, strict=True):
        yield f"Dashboard: {name}", [page, f"{page}?since=2020-01-01"]
    figures = re.findall(r'class="chart" src="([^"]+)"', "".join(map(person.page, dashboards)))
    yield "A dashboard's slowest figure", map(html.unescape, figures)
    yield "Scan list", [scans]
    yield "The slowest of five searches and sorts", [f"{scans}?{one}" for one in SEARCHES.split()]
    offered = re.search(r'<select name="show".*?</select>', person.page(scans))[0]
    shown = [f"{scans}?show={name}" for name in re.findall(r'value="([^"]+)"', offered)]
    yield f"The slowest of {len(shown)} selections", shown
    single = ["/patients/2/", "/exams/2/left/1/", "/scans/9/"]
    yield "Patients, one patient, a pair, a scan", [f"{here}patients/", *single]
    yield "A run on every label", ["/runs/1/"]
    yield "Audit trail", [f"{here}audit/", f"{here}audit/?subject=scan+9"]
    yield "The slowest other page", ["/", *(f"{here}{page}/" for page in OTHER_PAGES.split())]
