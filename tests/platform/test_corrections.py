"""Correcting where a scan is filed, and the days that an exam may have."""

import io
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from labeling.scans.models import Scan
from labeling.studies.eligibility import with_eligibility
from labeling.studies.models import Exam, Patient
from tests.support.forms import read_form
from tests.support.scans import as_dicom, coded

IMPOSSIBLE_DAYS = ["0027-01-08", "1927-01-08", "9999-12-31"]


def correct_details(cast, scan_id, **changes):
    url = f"/scans/{scan_id}/details/"
    form = read_form(cast.owner.page(url), "side")
    return cast.owner.post(url, form | changes | {"action": "details"}, follow=True)


def import_roster(cast, text):
    fields = {"kind": "roster", "import": "yes", "table": io.BytesIO(text.encode())}
    return cast.owner.post(cast.at("tables/"), fields)


def list_codes():
    return sorted(Patient.objects.values_list("code", flat=True))


def test_a_mistyped_code_leaves_no_patient_behind(cast):
    correct_details(cast, cast.upload(patient="P01x"), patient="P01")
    assert list_codes() == ["P01"]
    assert Exam.objects.count() == 1


def test_a_moved_scans_age_no_longer_decides_eligibility(cast):
    cast.upload(age_days=200)
    misfiled_scan = cast.upload(age_days=30)
    cast.owner.post(f"/patients/{Patient.objects.get().pk}/", {"genetic_syndrome": "false"})
    correct_details(cast, misfiled_scan, patient="P2")
    assert with_eligibility(Patient.objects).get(code="P1").eligibility == "not eligible"


def test_a_rosters_patient_and_exam_outlast_a_misfiled_scan(cast):
    import_roster(cast, f"patient,exam_date\nP1,{timezone.localdate()}")
    correct_details(cast, cast.upload(), patient="P2")
    assert Exam.objects.filter(patient__code="P1").count() == 1


def test_an_exam_with_a_finding_outlasts_its_last_scan(cast):
    scan_id = cast.upload()
    cast.owner.post(f"/exams/{Exam.objects.get().pk}/", {"left_finding": "lax"})
    correct_details(cast, scan_id, patient="P2")
    assert Exam.objects.get(patient__code="P1").left_finding == "lax"


def test_an_empty_exam_and_its_patient_can_be_deleted(cast):
    import_roster(cast, "patient,exam_date\nP1,2026-03-01")
    cast.owner.post(f"/exams/{Exam.objects.get().pk}/", {"delete": "yes"})
    cast.owner.post(f"/patients/{Patient.objects.get().pk}/", {"delete": "yes"})
    assert list_codes() == []


@pytest.mark.parametrize("model", [Exam, Patient])
def test_a_record_with_scans_cannot_be_deleted(cast, model):
    cast.upload()
    cast.owner.post(f"/{model.__name__.lower()}s/{model.objects.get().pk}/", {"delete": "yes"})
    assert model.objects.exists()


def test_a_withdrawn_patients_code_cannot_be_deleted(cast):
    cast.upload()
    url = f"/patients/{Patient.objects.get().pk}/"
    cast.owner.post(f"{url}withdrawal/", {"code": "P1"})
    cast.owner.post(url, {"delete": "yes"})
    assert list_codes() == ["P1"]


def test_the_migration_tells_enrolled_patients_from_those_that_an_upload_created(cast):
    cast.owner.post(cast.at("patients/"), {"code": "ENROLLED"})
    for code in ("ENROLLED", "UPLOADED"):
        cast.upload(patient=code)
    for model in (Patient, Exam):
        model.objects.update(registered=True)
    migration = import_module("labeling.studies.migrations.0004_registered_records")
    migration.mark_unregistered_records(apps, None)
    assert Exam.objects.get(registered=False).patient == Patient.objects.get(registered=False)
    assert Patient.objects.get(registered=False).code == "UPLOADED"


def test_a_new_day_with_another_exams_name_is_refused(cast):
    import_roster(cast, "patient,exam,exam_date\nP1,6w,2026-03-01")
    scan_id = cast.upload()
    response = correct_details(cast, scan_id, exam="6w", day="2026-04-02")
    assert "The exam 6w was on 2026-03-01, not 2026-04-02" in response.text
    assert Scan.objects.get().exam.label == ""


def test_naming_another_exam_moves_the_scan_to_its_day(cast):
    import_roster(cast, "patient,exam,exam_date\nP1,6w,2026-03-01")
    correct_details(cast, cast.upload(), exam="6w")
    assert str(Exam.objects.get().day) == "2026-03-01"


def test_an_exams_day_is_corrected_on_the_patients_page(cast):
    cast.upload(age_days=40)
    cast.owner.post(f"/exams/{Exam.objects.get().pk}/", {"day": "2026-03-01"})
    assert Exam.objects.filter(day="2026-03-01", age_days=40).exists()


@pytest.mark.parametrize("day", IMPOSSIBLE_DAYS)
@pytest.mark.parametrize("exam_name", ["", "6w"])
def test_no_form_accepts_an_impossible_day(cast, day, exam_name):
    scan_id = cast.upload(exam=exam_name)
    responses = [
        correct_details(cast, scan_id, day=day),
        cast.owner.post(f"/exams/{Exam.objects.get().pk}/", {"day": day}, follow=True),
    ]
    for response in responses:
        assert f"An exam cannot be dated {day}" in response.text
    assert Exam.objects.get().day == timezone.localdate()


@pytest.mark.parametrize("day", IMPOSSIBLE_DAYS)
def test_a_roster_with_an_impossible_day_is_refused(cast, day):
    assert "Nothing was imported" in import_roster(cast, f"patient,exam_date\nP1,{day}").text


@pytest.mark.parametrize("day", IMPOSSIBLE_DAYS)
def test_a_header_with_an_impossible_day_waits_in_the_inbox(cast, day):
    cast.upload(as_dicom(coded(2).pixels, AcquisitionDate=day.replace("-", "")))
    assert Scan.objects.get(status="waiting").error.startswith(f"An exam cannot be dated {day}")


def test_an_anonymisers_placeholder_day_counts_as_none(cast):
    cast.upload(as_dicom(coded(2).pixels, AcquisitionDate="19000101"))
    assert Exam.objects.get().day == timezone.localdate()
