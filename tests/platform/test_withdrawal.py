"""Withdrawal of consent."""

import io
import itertools
import zipfile

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from inference.volumes import RefusedError, find_scans
from labeling.datasets.loading import load_dataset
from labeling.datasets.writing import write_dataset
from labeling.jobs.models import Job
from labeling.readings.models import Reading
from labeling.reports.models import Export
from labeling.scans import pixels, quarantine
from labeling.scans.details import Details
from labeling.scans.models import Revision, Scan
from labeling.scoring.models import ModelVersion, Score
from labeling.studies.access import access_to
from labeling.studies.enrolment import WITHDRAWN, enrol
from labeling.studies.models import Exam, Patient
from labeling.studies.services import create_study
from labeling.training.models import TrainingRun
from labeling.training.snapshots import freeze
from labeling.workflows.imports import import_scan
from labeling.workflows.orphaned_files import list_files
from labeling.workflows.scan_deletion import delete_scans
from labeling.workflows.withdrawal import apply_withdrawals
from tests.support.scans import as_dicom, as_nifti, as_zip, coded, unique


@pytest.fixture
def withdraw(cast, django_capture_on_commit_callbacks):
    def withdraw(patient, typed=None):
        with django_capture_on_commit_callbacks(execute=True):
            cast.owner.post(f"/patients/{patient.pk}/withdrawal/", {"code": typed or patient.code})

    return withdraw


@pytest.mark.usefixtures("labelled")
def test_withdrawal_erases_a_patient_from_a_locked_study_and_flags_their_models(cast, withdraw):
    patient = Patient.objects.filter(split="train").first()
    Patient.objects.update(sex="female")
    starter = ModelVersion.objects.get(task="anatomy")
    tuned = cast.study.model_versions.create(name="tuned", simulated_only=False, parent=starter)
    cast.study.model_versions.create(name="reads it", simulated_only=False, trunk=tuned)
    cast.study.model_versions.create(name="unrelated", simulated_only=False, trunk=starter)
    run = TrainingRun.objects.create(study=cast.study, seed=0, model_version=tuned)
    freeze(run)
    cast.owner.post(cast.at("exports/"), {"kind": "dataset"})
    cast.work()
    files = [
        Export.objects.get().file.name,
        Revision.objects.get(scan__exam__patient=patient).file.name,
    ]
    arriving = Scan.objects.get(
        pk=cast.post_file(as_nifti(unique(coded())), patient=patient.code).json()["id"]
    )
    held = quarantine.name_of(arriving.upload.held)
    cast.owner.post(cast.at("lock/"), {"lock": "yes"})

    withdraw(patient, "a slip")
    assert Scan.objects.count() == 6
    withdraw(patient)
    cast.work()
    counts = [model.objects.count() for model in (Scan, Revision, Reading, Score, Exam, Export)]
    assert counts == [4, 4, 4, 4, 4, 0]
    assert not any([*map(default_storage.exists, files), quarantine.storage().exists(held)])
    assert (run.snapshot.count(), run.snapshot.filter(scan=None, label=None).count()) == (5, 1)
    assert {str(one) for one in ModelVersion.objects.filter(consent_withdrawn=True)} == {
        "tuned",
        "reads it",
    }
    assert Patient.objects.values_list("consent", "sex").get(pk=patient.pk) == ("withdrawn", "")
    assert cast.study.events.get(action="withdrew consent").subject.endswith("2 scans erased")
    assert not Job.objects.filter(state="failed").exists()


def test_nothing_of_a_withdrawn_patient_comes_in_again(cast, withdraw):
    roster = {"kind": "roster", "import": 1}
    cast.owner.post(cast.at("tables/"), roster | {"table": io.BytesIO(b"patient,mrn\nP1,12345")})
    withdraw(Patient.objects.get())
    assert "consent was withdrawn" in cast.post_file(b"x").text
    again = cast.owner.post(
        cast.at("tables/"), roster | {"table": io.BytesIO(b"patient,sex\nP1,F")}
    )
    assert "consent was withdrawn" in again.text
    scan = cast.upload(as_dicom(coded().pixels, PatientID="12345"), patient="", match=True)
    assert "consent was withdrawn" in Scan.objects.get(pk=scan).error
    assert not Revision.objects.exists()


@pytest.mark.usefixtures("labelled")
def test_withdrawal_replaces_a_run_that_has_the_patients_pixels(cast, withdraw):
    cast.reader.read(cast.upload(patient="P5"))
    run = cast.owner.api("POST", f"studies/{cast.study.pk}/training-runs/").json()["id"]
    freeze(TrainingRun.objects.get())
    withdraw(Patient.objects.first())
    assert cast.owner.api("GET", f"training-runs/{run}/").json()["status"] == "cancelled"
    assert [run.status for run in TrainingRun.objects.order_by("pk")] == ["cancelled", "queued"]


def test_a_withdrawn_patients_pixels_and_id_are_refused_under_any_name(cast, withdraw):
    volume = as_nifti(coded())
    cast.upload(volume)
    cast.upload(as_dicom(coded(3).pixels, PatientID="MRN-1"))
    cast.upload(as_dicom(coded(4).pixels, PatientID="MRN-1"), patient="", match=True)
    for number, patient in enumerate(("P1", "P2"), 5):
        kept = cast.upload(as_dicom(coded(number).pixels, PatientID="ROOM-2"), patient=patient)
    default_storage.save("withdrawals/cut-short.json", ContentFile(b""))
    withdraw(Patient.objects.get(code="P1"))
    assert (Scan.objects.get().pk, apply_withdrawals()) == (kept, 0)
    again = (volume, *(as_dicom(coded(7).pixels, PatientID=name) for name in ("MRN-1", "ROOM-2")))
    scans = [Scan.objects.get(pk=cast.upload(content, patient="P3")) for content in again]
    assert [scan.status for scan in scans] == ["refused", "refused", "ready"]


def import_roster(cast, content):
    fields = {"kind": "roster", "import": 1, "table": io.BytesIO(content)}
    return cast.owner.post(cast.at("tables/"), fields)


def list_pixel_files():
    return list(list_files(default_storage, "scans"))


@pytest.fixture
def withdraw_during_intake(monkeypatch, withdraw):
    """Withdraw the only patient once intake has stored the pixels of two scans."""
    original_store = pixels.store
    store_count = itertools.count(1)

    def store_and_withdraw(study_id, volume):
        revision = original_store(study_id, volume)
        if next(store_count) == 2:
            withdraw(Patient.objects.get())
        return revision

    monkeypatch.setattr(pixels, "store", store_and_withdraw)


@pytest.mark.usefixtures("withdraw_during_intake")
def test_withdrawal_during_the_intake_of_30_volumes_leaves_no_pixels(cast):
    enrol(study=cast.study, code="P1")
    cast.upload(as_zip({f"{index}.nii": as_nifti(unique(coded(3))) for index in range(30)}))
    assert Patient.objects.get().consent == "withdrawn"
    assert list_pixel_files() == []


@pytest.mark.usefixtures("withdraw_during_intake")
def test_withdrawal_refuses_files_in_a_zip_that_only_the_roster_linked_to_the_patient(cast):
    import_roster(cast, b"patient,side,file\nP1,left,a.nii\nP1,left,b.nii\nP1,left,c.nii")
    files = {f"{name}.nii": as_nifti(unique(coded(3))) for name in ("a", "b", "c", "other")}
    cast.upload(as_zip(files), patient="", match=True)
    assert sorted(Scan.objects.values_list("status", flat=True)) == ["refused"] * 3 + ["waiting"]
    assert len(list_pixel_files()) == 1


def test_withdrawal_erases_uploads_and_roster_rows_under_another_spelling(cast, withdraw):
    patient = enrol(study=cast.study, code="SIM-01")
    cast.upload(as_dicom(coded(3).pixels, PatientID="sim-01"), patient="", match=True)
    cast.post_file(as_nifti(coded()), patient="Sim-01")
    cast.study.expected_files.create(key="a", path_key="a", details={"patient": "sim-01"})
    withdraw(patient)
    assert not Scan.objects.exists()
    assert not cast.study.expected_files.exists()


def test_withdrawal_spares_another_patient_whose_code_differs_only_in_case(cast, withdraw):
    patient = enrol(study=cast.study, code="SIM-01")
    cast.study.patients.create(code="sim-01", number=1, split="train")
    scan_id = cast.post_file(as_nifti(coded()), patient="sim-01").json()["id"]
    withdraw(patient)
    cast.work()
    assert Scan.objects.get(pk=scan_id).status == "ready"


@pytest.mark.parametrize("code", ["sim-01", "\uff33\uff29\uff2d-01"], ids=["case", "full width"])
class TestAnotherSpellingIsRefused:
    @pytest.fixture(autouse=True)
    def _withdraw(self, cast, withdraw):
        withdraw(enrol(study=cast.study, code="SIM-01"))
        yield
        assert not Patient.objects.filter(code__regex="(?i)sim|\uff33").exclude(code="SIM-01")

    def test_in_an_upload(self, cast, code):
        assert WITHDRAWN in cast.post_file(as_nifti(coded()), patient=code).text

    def test_in_a_dicom_header(self, cast, code):
        content = as_dicom(coded(3).pixels, PatientID=code, SpecificCharacterSet="ISO_IR 192")
        assert Scan.objects.get(pk=cast.upload(content, patient="", match=True)).error == WITHDRAWN

    def test_in_a_roster(self, cast, code):
        assert "consent was withdrawn" in import_roster(cast, f"patient\n{code}".encode()).text

    def test_in_a_correction(self, cast, code):
        scan_id = cast.upload(as_nifti(coded(3)))
        assert WITHDRAWN in cast.owner.api("PATCH", f"scans/{scan_id}/", patient=code).text

    def test_in_the_import_command(self, cast, code, tmp_path):
        path = tmp_path / "scan.nii"
        path.write_bytes(as_nifti(coded()))
        with find_scans(path, scratch=tmp_path) as sources, pytest.raises(RefusedError) as error:
            import_scan(access=cast.access, found=sources[0], details=Details(patient=code))
        assert str(error.value) == WITHDRAWN


def export_dataset(cast, path):
    with path.open("wb") as file:
        write_dataset(access=cast.access, out=file, on_progress=lambda _: None)
    return path


def test_a_data_set_holds_no_withdrawn_code(cast, withdraw, tmp_path):
    withdraw(enrol(study=cast.study, code="SIM-01"))
    cast.upload(as_nifti(coded(3)), patient="SIM-02")
    with zipfile.ZipFile(export_dataset(cast, tmp_path / "dataset.zip")) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"SIM-02" in content
    assert b"SIM-01" not in content


def test_a_data_set_from_before_a_withdrawal_is_not_imported(cast, withdraw, tmp_path):
    cast.upload(as_nifti(coded(3)))
    path = export_dataset(cast, tmp_path / "dataset.zip")
    withdraw(Patient.objects.get())
    target = create_study(name="Copy", creator=cast.owner.user)
    with pytest.raises(ValidationError, match="has since withdrawn"):
        load_dataset(access=access_to(cast.owner.user, target.pk), path=path, on_progress=print)


def test_withdrawal_clears_the_error_text_of_the_patients_jobs(cast, withdraw):
    cast.upload(as_nifti(coded(3)))
    Job.objects.update(error="Says something of the scan.")
    withdraw(Patient.objects.get())
    assert set(Job.objects.values_list("error", flat=True)) == {""}


def test_deleting_a_scan_deletes_the_stored_data_sets_that_hold_it(cast):
    cast.upload(as_nifti(coded(3)))
    cast.owner.post(cast.at("exports/"), {"kind": "dataset"})
    assert Export.objects.exists()
    assert delete_scans(Scan.objects.filter(status="ready")) == 1
    assert not Export.objects.exists()
