"""No route, command or job changes a locked study. A new one fails here until it is classified."""

import io
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import product

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from ddhlab.cli import SITE_COMMANDS
from labeling.jobs.models import Job, State
from labeling.jobs.registry import KINDS
from labeling.jobs.runner import run
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.models import Exam, Patient, Study
from labeling.workflows.demo import add_patient
from tests.platform.conftest import ADEQUATE, INADEQUATE
from tests.support.frozen_data import read_frozen_rows
from tests.support.routes import build_route_urls, list_routes
from tests.support.scans import MARKS, as_dicom, as_nifti, coded, unique

# Withdrawal erases in a locked study too. The rest write no frozen table, whatever they are sent.
OTHER_ROUTES = """
    withdraw lock healthz readyz sign-in sign-out reset invitation account password second-factor
    revoke-token manage-account studies study members invite uninvite audit dashboard panel exports
    stored-export export show-scores upload scanners bedside read my-readings measure models version
    retraining scan outcome exam-report pair run run-panel api:schema api:studies api:next-case
    api:runs api:run api:dynamic api:repeatability api:scan-frames api:thumbnail api:projection
    api:preview api:case api:case-frames api:case-draft api:case-skip
"""
# `listen` stores files through the same function as the route api:scans.
OTHER_COMMANDS = (
    "serve run ready adduser changepassword resetlink listen train export backup restore"
)
OTHER_JOBS = {"export", "train"}


@dataclass
class Records:
    read_scan: Scan
    unread_scan: Scan
    scan_in_review: Scan
    inbox_scan: Scan
    cropped_scan: Scan
    case: dict
    empty_exam: Exam
    empty_patient: Patient


@pytest.fixture
def records(cast):
    read_scan_id = cast.upload()
    cast.reader.read(read_scan_id)
    cast.second.read(read_scan_id, first_frame=12)
    cast.reader.api("POST", f"scans/{read_scan_id}/measurements/", **MARKS)
    scan_ids = [
        read_scan_id,
        cast.upload(patient="P2"),
        cast.upload(as_dicom(coded(3).pixels)),
        cast.upload(as_dicom(coded(4).pixels), patient="", side="", match=True, name="inbox"),
        cast.upload(as_dicom(coded(5).pixels)),
    ]
    cast.owner.api("POST", f"scans/{scan_ids[-1]}/review/", crop=[8, 8, 40, 40])
    cast.work()
    import_table(cast, "roster", "patient,exam_date\nP3,2026-03-01\nP4,")
    Score.objects.update(model_version="an+earlier-model")
    return Records(
        *(Scan.objects.get(pk=scan_id) for scan_id in scan_ids),
        case=cast.reader.next_case(cast.study),
        empty_exam=Exam.objects.get(patient__code="P3"),
        empty_patient=Patient.objects.get(code="P4"),
    )


def import_table(cast, kind, text):
    fields = {"kind": kind, "import": "yes", "table": io.BytesIO(text.encode())}
    return cast.owner.post(cast.at("tables/"), fields)


def list_route_writes(cast, records):
    """Return, by route name, requests that each change an unlocked study."""
    scan, exam, study = records.read_scan, records.read_scan.exam, cast.study
    details = {"action": "details", "patient": "P1", "side": "right", "manoeuvre": "neutral"}
    details |= {"repeat": 1, "day": exam.day}
    settings = {"name": "Hips", "readers_per_scan": 1, "repeat_percent": 0, "method": "learned"}
    spacing = {"row_mm": 0.2, "column_mm": 0.2}
    volume = as_nifti(unique(coded()))
    original = SimpleUploadedFile("original", as_dicom(coded(5).pixels))

    def post(name, record, /, **fields):
        return name, lambda: cast.owner.post(reverse(name, args=[record.pk]), fields)

    def call(name, record, method, member=cast.owner, /, **body):
        url = reverse(name, args=[record.pk]).removeprefix("/api/v1/")
        return name, lambda: member.api(method, url, **body)

    def post_table(kind, text):
        return "tables", lambda: import_table(cast, kind, text)

    return [
        post("settings", study, tolerance_frames=0, **settings),
        post("scans", study, action="score", scans=[scan.pk]),
        post("rescoring", study),
        post("patients", study, code="NEW"),
        post("patient", exam.patient, genetic_syndrome="true"),
        post("patient", records.empty_patient, delete="yes"),
        post("exam", exam, site="North"),
        post("exam", exam, left_finding="lax"),
        post("exam", exam, day="2026-03-02"),
        post("exam", records.empty_exam, delete="yes"),
        post("details", scan, **details),
        post("details", records.inbox_scan, **details),
        post("details", scan, action="spacing", **spacing),
        post("review", study, action="return", scan=scan.pk),
        post("review", study, action="discard", scan=scan.pk, confirmed="on"),
        post("review", study, action="restore", scan=records.cropped_scan.pk, file=original),
        post_table("roster", f"patient,exam_date,site\nP1,{exam.day},North"),
        post_table("roster", f"patient,exam_date,side,finding\nP1,{exam.day},left,lax"),
        post_table("roster", "patient,file,side\nP1,inbox,right"),
        post_table("labels", f"scan,first,last\n{records.unread_scan.pk},1,2"),
        call("api:scan", records.unread_scan, "PATCH", age_days=9),
        call("api:spacing", records.unread_scan, "POST", **spacing),
        call("api:review", records.scan_in_review, "POST", crop=[8, 8, 40, 40]),
        call("api:review", scan, "DELETE"),
        call("api:review", scan, "POST", discard=True),
        call("api:readings", scan, "POST", cast.reader, **INADEQUATE),
        call("api:measurements", scan, "POST", cast.second, **MARKS),
        call("api:measurements", scan, "DELETE", cast.reader),
        ("api:case-reading", lambda: cast.reader.submit(records.case, **INADEQUATE)),
        ("api:scans", lambda: cast.post_file(volume, age_days=30, site="North")),
        ("api:scans", lambda: cast.post_file(volume, patient="NEW")),
    ]


def list_command_writes(cast, records, directory):
    """Return, by command name, calls that each change an unlocked study."""
    files = {
        "scan.nii": as_nifti(unique(coded())),
        "roster.csv": b"patient,sex\nP1,F",
        "labels.csv": f"scan,first,last\n{records.unread_scan.pk},1,2".encode(),
    }
    for name, content in files.items():
        (directory / name).write_bytes(content)

    def call_import(*arguments):
        def call():
            with suppress(CommandError):
                call_command("import", *arguments, study=cast.study.pk, stdout=io.StringIO())

        return "import", call

    return [
        call_import(directory / "scan.nii", "--patient=P1", "--side=right"),
        call_import(f"--roster={directory / 'roster.csv'}"),
        call_import(f"--labels={directory / 'labels.csv'}"),
    ]


def list_job_writes(cast, records):
    """Return, by job kind, requests that enqueue a job which changes an unlocked study."""
    writes = dict(reversed(list_route_writes(cast, records)))
    return {
        "intake": writes["api:scans"],
        "score": writes["scans"],
        "rescore": writes["rescoring"],
        "redact": writes["api:review"],
        "derive references": writes["settings"],
    }


def run_queued_jobs():
    """Run jobs without their on-commit callbacks, so that a rollback undoes all of their work."""
    while job := Job.objects.filter(state=State.QUEUED).order_by("pk").first():
        run(job.pk)


def set_locked(study):
    Study.objects.filter(pk=study.pk).update(locked_at=timezone.now())


@contextmanager
def roll_back_afterwards():
    savepoint = transaction.savepoint_create()
    yield
    transaction.savepoint_rollback(savepoint)


def is_changed_by(study, write):
    """Return whether `write` and the jobs that follow change frozen rows. Roll both back."""
    rows_before = read_frozen_rows(study)
    with roll_back_afterwards():
        write()
        run_queued_jobs()
        return read_frozen_rows(study) != rows_before


def test_every_route_command_and_job_is_classified(cast, records, tmp_path):
    routes = {name for name, _ in list_route_writes(cast, records)}
    assert {name for name, _ in list_routes()} == routes | set(OTHER_ROUTES.split())
    commands = {name for name, _ in list_command_writes(cast, records, tmp_path)}
    assert SITE_COMMANDS.keys() == commands | set(OTHER_COMMANDS.split())
    assert KINDS.keys() == {*list_job_writes(cast, records), *OTHER_JOBS, add_patient.name}


@pytest.mark.parametrize("is_locked", [False, True])
def test_each_write_changes_the_study_only_if_it_is_unlocked(cast, records, tmp_path, is_locked):
    if is_locked:
        cast.owner.post(cast.at("lock/"), {"lock": "yes"})
    writes = [*list_route_writes(cast, records), *list_command_writes(cast, records, tmp_path)]
    unexpected_writes = [
        (index, name)
        for index, (name, write) in enumerate(writes)
        if is_changed_by(cast.study, write) == is_locked
    ]
    assert unexpected_writes == []


@pytest.mark.slow
def test_no_route_changes_a_locked_study_when_sent_no_body(cast, records):
    urls = build_route_urls(cast, records.read_scan.pk)
    del urls["lock"]
    set_locked(cast.study)
    rows_before = read_frozen_rows(cast.study)
    for member, url in product((cast.owner, cast.reader), urls.values()):
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            member.generic(method, url)
    assert read_frozen_rows(cast.study) == rows_before


@pytest.mark.parametrize("lock_time", ["before its work", "before its commit"])
def test_a_job_that_began_before_the_lock_changes_nothing(cast, records, monkeypatch, lock_time):
    for name, enqueue in list_job_writes(cast, records).items():
        rows_at_lock = []

        def lock_and_read_rows(rows_at_lock=rows_at_lock):
            set_locked(cast.study)
            rows_at_lock.append(read_frozen_rows(cast.study))

        def run_and_lock(target, kind=KINDS[name], lock_and_read_rows=lock_and_read_rows):
            if lock_time == "before its work":
                lock_and_read_rows()
            commit = kind.work(target)
            lock_and_read_rows()
            return commit

        with monkeypatch.context() as patch, roll_back_afterwards():
            patch.setitem(KINDS, name, replace(KINDS[name], work=run_and_lock))
            enqueue()
            run_queued_jobs()
            assert read_frozen_rows(cast.study) == rows_at_lock[0], name


def test_the_demo_adds_no_patient_to_a_locked_study(cast, monkeypatch):
    monkeypatch.setattr(
        "labeling.workflows.demo_scans.simulate_visit",
        lambda study, code, number: lambda: study.patients.create(code=code, number=number),
    )
    add_patient.enqueue(cast.study.pk)
    set_locked(cast.study)
    run_queued_jobs()
    assert not Patient.objects.exists()
    assert Job.objects.get().state == State.SUCCEEDED


def test_a_refusal_says_that_the_study_is_locked(cast, records):
    set_locked(cast.study)
    response = cast.reader.api("POST", f"scans/{records.unread_scan.pk}/readings/", **ADEQUATE)
    assert "locked for analysis" in response.json()["detail"]


def test_an_upload_to_a_locked_study_is_scored_and_waits_in_the_inbox(cast):
    cast.owner.post(cast.at("lock/"), {"lock": "yes"})
    scan = cast.owner.api("GET", f"scans/{cast.upload()}/").json()
    assert scan["status"] == "waiting"
    assert "filed once it is unlocked" in scan["error"]
    assert scan["score"] is not None


def test_an_upload_that_waits_can_be_discarded_while_the_study_is_locked(cast):
    cast.owner.post(cast.at("lock/"), {"lock": "yes"})
    cast.owner.api("POST", f"scans/{cast.upload()}/review/", discard=True)
    assert Scan.objects.get().status == "refused"


def test_unlocking_files_the_uploads_that_waited(cast):
    cast.owner.post(cast.at("lock/"), {"lock": "yes"})
    scan_id = cast.upload(age_days=30)
    cast.owner.post(cast.at("lock/"))
    assert Scan.objects.get(pk=scan_id, status="ready").exam.age_days == 30


def test_a_study_is_not_locked_while_a_filed_scan_awaits_its_first_score(cast):
    cast.post_file(as_nifti(coded()))
    run(Job.objects.get().pk)
    response = cast.owner.post(cast.at("lock/"), {"lock": "yes"}, follow=True)
    assert "waiting for their score" in response.text
    assert Study.objects.get(pk=cast.study.pk).locked_at is None
