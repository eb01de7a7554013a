from collections import Counter

import numpy as np
import pytest
from django.conf import settings

from labeling.scans import pixels
from labeling.scans.models import Scan
from labeling.studies.enrolment import enrol
from labeling.studies.models import Exam
from tests.support.scans import as_dicom, as_nifti, coded, simulated, unique


def quarantined():
    return set(settings.QUARANTINE_DIR.rglob("*"))


def stored_files(tmp_path):
    return list((tmp_path / "files/scans").rglob("*.zip"))


def test_an_upload_is_processing_then_ready_lossless_and_scored(cast):
    volume, truth = simulated(20)
    answer = cast.post_file(as_nifti(volume), patient="007").json()
    assert (answer["status"], answer["frames"], answer["score"]) == ("processing", None, None)
    cast.work()
    scan = cast.owner.api("GET", f"scans/{answer['id']}/").json()
    assert (scan["status"], scan["error"], scan["needs_review"]) == ("ready", None, False)
    assert (scan["frames"], scan["patient"]) == (64, "007")
    assert scan["score"]["fhc3d_pct"] == pytest.approx(truth.fhc3d_pct, abs=6)
    assert (scan["score"]["notice"], scan["score"]["simulated_only"]) == ("Research use only", True)
    row = Scan.objects.get()
    assert np.array_equal(pixels.load(row.stored).pixels, volume.pixels)
    assert row.scores.count() == 1


def test_a_bad_file_is_refused_with_its_cause_and_leaves_nothing(cast, tmp_path):
    before = quarantined()
    scan = cast.owner.api("GET", f"scans/{cast.upload(as_nifti(coded())[:9000])}/").json()
    assert (scan["status"], scan["score"]) == ("refused", None)
    assert "NIfTI file is damaged or cut short" in scan["error"]
    assert (cast.study.patients.count(), stored_files(tmp_path)) == (0, [])
    assert quarantined() == before


@pytest.mark.parametrize(
    "fields",
    [{"side": "both"}, {"patient": ""}, {"repeat": 0}, {"age_days": -1}, {"manoeuvre": "x"}],
)
def test_a_bad_field_is_named(cast, fields):
    response = cast.post_file(b"anything", **fields)
    assert (response.status_code, response.json().keys()) == (400, fields.keys())
    assert not Scan.objects.exists()


def test_a_scan_joins_the_exam_of_its_label_else_of_its_day(cast):
    def exam(day="20260301", **fields):
        return Scan.objects.get(
            pk=cast.upload(as_dicom(unique(coded(2)).pixels, AcquisitionDate=day), **fields)
        ).exam

    first = exam()
    assert exam(age_days=30) == first
    assert Exam.objects.get().age_days == 30
    assert first not in (exam("20260302"), exam(age_days=60), exam(patient="P2"), exam(exam="V2"))
    assert exam("20260409", exam="V2") == exam(exam="V2", age_days=44)
    clash = cast.post_file(b"anything", exam="V2", age_days=45)
    assert "44 days old at that exam, not 45" in clash.json()["detail"]


def test_every_five_patients_split_three_one_one_for_good(cast):
    splits = [enrol(study=cast.study, code=f"P{n}").split for n in range(40)]
    blocks = [splits[start : start + 5] for start in range(0, 40, 5)]
    assert all(Counter(block) == {"train": 3, "validation": 1, "test": 1} for block in blocks)
    assert len(set(map(tuple, blocks))) > 1
    assert enrol(study=cast.study, code="P3").split == splits[3]


def test_scoring_again_with_the_classical_method_keeps_the_earlier_score(cast):
    scan = cast.upload(as_nifti(simulated(20)[0]))
    cast.configure(method="classical")
    cast.owner.post(f"/studies/{cast.study.pk}/scans/", {"action": "score", "scans": [scan]})
    cast.work()
    scores = Scan.objects.get().scores.order_by("pk")
    assert [(s.result["method"], s.current) for s in scores] == [
        ("learned", False),
        ("classical", True),
    ]
