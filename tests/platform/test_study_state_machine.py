"""Random interleavings of what people and workers do in one study break none of its rules."""

import csv
import io
from dataclasses import replace
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from django.core.files.storage import default_storage
from django.db.models import Count, F, Q
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from labeling.jobs.models import Job, State
from labeling.jobs.registry import KINDS
from labeling.jobs.runner import run
from labeling.readings.models import Exposure, ReferenceLabel
from labeling.scans import quarantine
from labeling.scans.models import Revision, Scan
from labeling.scoring.models import Score
from labeling.studies.models import Exam, Patient
from labeling.studies.services import create_study
from tests.platform.conftest import INADEQUATE
from tests.support.frozen_data import read_frozen_rows
from tests.support.scans import MARKS, as_nifti, as_zip, coded, unique

CODES = st.sampled_from(["P1", "P2", "p1", "P 2", "P3"])
INDICES = st.integers(0, 20)
READERS = st.sampled_from(["owner", "reader", "second"])
ANSWERS = st.sampled_from([INADEQUATE, {"adequate": True, "first_frame": 1, "last_frame": 2}])
INTERRUPTIONS = st.sampled_from([None, "lock_study", "withdraw_patient", "discard_scan"])
SCAN_COLUMNS = {"scores": "scan", "readings": "scan", "labels": "scan", "pairs": "neutral_scan"}


def make_volume():
    return as_nifti(unique(coded(3)))


def pick_row(rows, index):
    rows = list(rows.order_by("pk"))
    return rows[index % len(rows)] if rows else None


def list_files(directory):
    return {path for path in Path(directory).rglob("*") if path.is_file()}


class StudyMachine(RuleBasedStateMachine):
    """Each run has a study of its own. `commit_callbacks` stands in for a real commit."""

    def __init__(self, cast, commit_callbacks):
        super().__init__()
        self.study = create_study(name="Machine", creator=cast.owner.user)
        self.cast = replace(cast, study=self.study)
        self.commit_callbacks = commit_callbacks
        for member, role in ((cast.reader, "reader"), (cast.second, "reader")):
            self.study.memberships.create(user=member.user, role=role)
        self.study.memberships.create(user=cast.judge.user, role="adjudicator")
        self.cast.configure(readers_per_scan=2, train_after_labels=0)
        self.locked_rows = None
        self.unblinded = set()
        self.erased_scan_ids = set()
        self.withdrawn_codes = set()
        self.model_numbers = count()
        self.quarantined_before = list_files(quarantine.storage().location)

    def post(self, path, **fields):
        with self.commit_callbacks(execute=True):
            return self.cast.owner.post(path, fields, follow=True)

    def pick_scan(self, index):
        return pick_row(self.study.scans.exclude(revision=None), index)

    def get_queued_jobs(self):
        return Job.objects.filter(state=State.QUEUED)

    @initialize()
    def upload_first_scans(self):
        for code in ("P1", "P2"):
            self.cast.upload(make_volume(), patient=code)

    @rule(code=CODES, scan_count=st.integers(1, 2), age_days=st.sampled_from(["", 30, 200]))
    def upload_scans(self, code, scan_count, age_days):
        content = as_zip({f"{name}.nii": make_volume() for name in "ab"[:scan_count]})
        response = self.cast.post_file(content, patient=code, age_days=age_days)
        assert response.status_code == 201 or "withdrawn" in response.text

    @precondition(lambda self: self.get_queued_jobs().exists())
    @rule(
        index=INDICES,
        interruption=INTERRUPTIONS,
    )
    def run_job(self, index, interruption):
        """Run one job, while a coordinator may act between its work and its commit."""
        job = pick_row(self.get_queued_jobs(), index)
        kind = KINDS[job.kind]

        def run_interrupted(target):
            commit = kind.work(target)
            if interruption == "lock_study":
                self.lock_study()
            elif interruption:
                getattr(self, interruption)(index)
            return commit

        interrupted_kinds = {kind.name: replace(kind, work=run_interrupted)}
        with patch.dict(KINDS, interrupted_kinds), self.commit_callbacks(execute=True):
            run(job.pk)

    @rule(name=READERS, index=INDICES, answer=ANSWERS)
    def submit_reading(self, name, index, answer):
        if not (scan := self.pick_scan(index)):
            return
        decision = scan.references.filter(current=True, source="adjudication").first()
        last_reading_id = scan.readings.values_list("pk", flat=True).last() or 0
        response = getattr(self.cast, name).api("POST", f"scans/{scan.pk}/readings/", **answer)
        if response.status_code != 201 or response.json()["id"] <= last_reading_id:
            return
        assert response.json()["blind"] <= ((name, scan.pk) not in self.unblinded)
        if decision and not response.json()["blind"]:
            assert scan.references.get(current=True) == decision

    @rule(index=INDICES, answer=ANSWERS)
    def adjudicate_dispute(self, index, answer):
        self.submit_reading("reader", index, INADEQUATE)
        self.submit_reading("second", index, {"adequate": True, "first_frame": 1, "last_frame": 3})
        if case := self.cast.judge.next_case(self.study):
            assert self.cast.judge.submit(case, **answer).status_code == 201

    @rule(name=READERS, index=INDICES, method=st.sampled_from(["POST", "DELETE"]))
    def measure_scan(self, name, index, method):
        if scan := self.pick_scan(index):
            getattr(self.cast, name).api(method, f"scans/{scan.pk}/measurements/", **MARKS)

    @rule(name=READERS, index=INDICES)
    def open_result(self, name, index):
        if scan := self.pick_scan(index):
            response = getattr(self.cast, name).api("GET", f"scans/{scan.pk}/")
            if response.json().get("score"):
                assert name == "owner" or scan.readings.filter(reader__username=name).exists()
                self.unblinded.add((name, scan.pk))

    @rule(name=READERS, path=st.sampled_from(["", "scans/", "my-readings/"]))
    def open_list(self, name, path):
        exposures = Exposure.objects.values_list("user", "scan")
        unblinded_before = set(exposures.all())
        getattr(self.cast, name).page(self.cast.at(path))
        assert set(exposures.all()) == unblinded_before

    @rule(table=st.sampled_from(sorted(SCAN_COLUMNS)))
    def export_table(self, table):
        text = self.post(self.cast.at(f"exports/{table}.csv")).content.decode("utf-8-sig")
        for row in csv.DictReader(io.StringIO(text)):
            assert row["patient"] not in self.withdrawn_codes
            scan_id = row[SCAN_COLUMNS[table]]
            if scan_id and row.get("reader") != "owner" and table != "labels":
                self.unblinded.add(("owner", int(scan_id)))

    @rule()
    def export_dataset(self):
        self.post(self.cast.at("exports/"), kind="dataset")

    @rule(
        index=INDICES,
        change=st.one_of(
            st.fixed_dictionaries({"patient": CODES}),
            st.sampled_from([{"manoeuvre": "stressed"}, {"age_days": 60}, {"exam": "6w"}]),
        ),
    )
    def correct_scan(self, index, change):
        if scan := self.pick_scan(index):
            self.cast.owner.api("PATCH", f"scans/{scan.pk}/", **change)

    @rule(index=INDICES)
    def crop_scan(self, index):
        if scan := self.pick_scan(index):
            with self.commit_callbacks(execute=True):
                self.cast.owner.api("DELETE", f"scans/{scan.pk}/review/")
            crop = [0, 0, scan.stored.rows, scan.stored.columns - 1]
            self.cast.owner.api("POST", f"scans/{scan.pk}/review/", crop=crop)

    @rule(index=INDICES)
    def discard_scan(self, index):
        if scan := self.pick_scan(index):
            self.post(self.cast.at("review/"), action="discard", scan=scan.pk, confirmed="on")

    @rule()
    def start_rescoring(self):
        if self.locked_rows is None:
            earlier_model = f"earlier+model-{next(self.model_numbers)}"
            Score.objects.filter(scan__study=self.study).update(model_version=earlier_model)
        self.post(self.cast.at("rescoring/"))

    @rule()
    def lock_study(self):
        response = self.post(self.cast.at("lock/"), lock="yes")
        if self.locked_rows is None and "The study is locked." in response.text:
            self.locked_rows = read_frozen_rows(self.study)

    @precondition(lambda self: self.locked_rows is not None)
    @rule()
    def unlock_study(self):
        self.post(self.cast.at("lock/"))
        self.locked_rows = None

    @rule(index=INDICES)
    def withdraw_patient(self, index):
        patient = pick_row(self.study.patients.exclude(consent="withdrawn"), index)
        if patient is None:
            return
        scans = Scan.objects.filter(exam__patient=patient)
        self.erased_scan_ids |= set(scans.values_list("pk", flat=True))
        self.post(f"/patients/{patient.pk}/withdrawal/", code=patient.code)
        self.withdrawn_codes.add(patient.code)
        if self.locked_rows is not None:
            rows = read_frozen_rows(self.study)
            assert [row.split()[0] for row in rows - self.locked_rows] == ["Patient"]
            self.locked_rows = rows

    @invariant()
    def check_locked_study_is_frozen(self):
        if self.locked_rows is not None:
            assert read_frozen_rows(self.study) == self.locked_rows

    @invariant()
    def check_withdrawn_patients_stay_erased(self):
        withdrawn_patients = self.study.patients.filter(code__in=self.withdrawn_codes)
        assert withdrawn_patients.filter(consent="withdrawn").count() == len(self.withdrawn_codes)
        assert not Exam.objects.filter(patient__in=withdrawn_patients).exists()
        assert not Scan.objects.filter(pk__in=self.erased_scan_ids).exists()

    @invariant()
    def check_shown_results_are_recorded(self):
        scan_ids = set(self.study.scans.values_list("pk", flat=True))
        expected = {(name, scan_id) for name, scan_id in self.unblinded if scan_id in scan_ids}
        assert expected <= set(Exposure.objects.values_list("user__username", "scan"))

    @invariant()
    def check_no_record_is_empty(self):
        assert not Exam.objects.filter(patient__study=self.study, scans=None).exists()
        patients = Patient.objects.filter(study=self.study).exclude(consent="withdrawn")
        assert not patients.filter(exams=None).exists()

    @invariant()
    def check_labels_follow_readings(self):
        current_readings = Q(readings__current=True, readings__purpose="read")
        scans = self.study.scans.annotate(reading_count=Count("readings", filter=current_readings))
        assert not scans.exclude(readings_done=F("reading_count")).exists()
        labels = ReferenceLabel.objects.filter(current=True, scan__study=self.study)
        labelled_ids = set(labels.values_list("scan", flat=True))
        disputed_ids = set(scans.exclude(dispute=None).values_list("pk", flat=True))
        fully_read_ids = set(scans.filter(reading_count__gte=2).values_list("pk", flat=True))
        assert labelled_ids ^ disputed_ids == fully_read_ids

    @invariant()
    def check_no_job_failed(self):
        assert list(Job.objects.filter(state=State.FAILED).values_list("kind", "error")) == []

    def teardown(self):
        """Finish the queued work. Storage then holds exactly the files that rows name."""
        self.cast.work()
        self.check_locked_study_is_frozen()
        self.check_withdrawn_patients_stay_erased()
        self.check_no_job_failed()
        owned_names = [
            *Revision.objects.filter(scan__study=self.study).values_list("file", flat=True),
            *self.study.exports.values_list("file", flat=True),
        ]
        stored_files = {
            path
            for directory in ("scans", "exports")
            for path in list_files(default_storage.path(f"{directory}/{self.study.pk}"))
        }
        assert stored_files == {Path(default_storage.path(name)) for name in owned_names if name}
        assert list_files(quarantine.storage().location) <= self.quarantined_before
        scans = self.study.scans.filter(status="ready")
        assert not scans.exclude(scores__current=True).exists()


@pytest.mark.parametrize(
    "run_count", [2, pytest.param(25, marks=pytest.mark.slow)], ids=["quick", "long"]
)
def test_no_interleaving_breaks_a_rule(cast, django_capture_on_commit_callbacks, run_count):
    run_state_machine_as_test(
        lambda: StudyMachine(cast, django_capture_on_commit_callbacks),
        settings=settings(
            max_examples=run_count, stateful_step_count=40, suppress_health_check=list(HealthCheck)
        ),
    )
