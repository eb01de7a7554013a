"""Batches, duplicates, spacing, the inbox and corrections."""

import io

import pytest
import scipy.io

from labeling.scans.models import Scan
from tests.support.formats import as_metaimage
from tests.support.review import pass_and_redact
from tests.support.scans import as_dicom, as_nifti, as_png, as_zip, coded, simulated, unique

VOLUME = {"frame_mm": 34 / 64, "row_mm": 38 / 128, "column_mm": 38 / 128, "parallel": True}


def cine(**fields):
    return as_dicom(unique(coded(3)).pixels, **fields)


def unmatched(cast, content, **fields):
    return cast.upload(content, patient="", side="", match=True, **fields)


def shown(cast, scan):
    return cast.owner.api("GET", f"scans/{scan}/").json()


def test_the_same_pixels_in_another_format_are_a_duplicate_even_after_cropping(cast):
    original = cast.upload(as_dicom(coded().pixels))
    cast.owner.api("POST", f"scans/{original}/review/", crop=[8, 8, 40, 40])
    cast.work()
    again = shown(cast, cast.upload(as_nifti(coded()), patient="P2"))
    assert (again["status"], again["error"].split(".")[0]) == (
        "refused",
        f"These are the same pixels as scan #{original}",
    )
    assert cast.study.patients.count() == 1


def test_each_scan_in_a_zip_gets_its_own_result(cast):
    files = {
        "a.nii": as_nifti(coded())[:900],
        "b.dcm": cine(),
        "c.nii": as_nifti(coded()),
        "d.nii": as_nifti(coded()),
    }
    first = cast.upload(as_zip(files))
    scans = Scan.objects.order_by("pk")
    assert [(scan.status, scan.batch_id) for scan in scans] == [
        ("ready", None),
        ("ready", first),
        ("refused", first),
        ("refused", first),
    ]
    page = cast.owner.get(f"/scans/{first}/outcome/").content.decode()
    assert all(words in page for words in ("Scan 4 of 4", "cut short", "same pixels"))


def test_a_zip_of_two_patients_cannot_be_filed_under_one(cast):
    scan = cast.upload(as_zip({"a": cine(PatientID="A"), "b": cine(PatientID="B")}))
    assert "files of 2 patients" in shown(cast, scan)["error"]


def test_several_files_in_one_request_are_one_folder(cast):
    def named(name, content):
        file = io.BytesIO(content)
        file.name = name
        return file

    frames = coded(12).pixels
    pictures = [named(f"f{n + 1}.png", as_png(frame)) for n, frame in enumerate(frames)]
    assert shown(cast, cast.upload(file=pictures[::-1]))["frames"] == 12
    assert "same pixels" in shown(cast, cast.upload(as_nifti(coded(12))))["error"], (
        "2 came before 10"
    )
    header = as_metaimage(frames[:5], (0.5, 0.4, 0.4), data_file="a.raw")
    assert (
        shown(
            cast, cast.upload(file=[named("a.mhd", header), named("a.raw", frames[:5].tobytes())])
        )["kind"]
        == "volume"
    )
    assert "data file is missing" in shown(cast, cast.upload(header))["error"]
    assert "Ultrasonix .3dv" in str(cast.post_file(b"x", name="hip.3dv").json())


def test_spacing_comes_from_the_file_then_the_uploader_then_the_profile(cast):
    profile = {"name": "4DL", "frame_mm": 0.7, "row_mm": 0.3, "column_mm": 0.3, "parallel": "on"}
    cast.owner.post(
        f"/studies/{cast.study.pk}/scanners/", {f"profile-{k}": v for k, v in profile.items()}
    )

    def spacing(content, **fields):
        stored = Scan.objects.get(pk=cast.upload(content, **fields)).stored
        return stored.kind, stored.frame_mm, stored.row_mm

    assert spacing(cine()) == ("sweep", None, None)
    assert spacing(cine(), scanner="4DL") == ("volume", 0.7, 0.3)
    assert spacing(cine(), scanner="4DL", row_mm=0.2, column_mm=0.2) == ("volume", 0.7, 0.2)
    assert spacing(cine(PixelSpacing=[0.1, 0.1]), row_mm=0.2, column_mm=0.2) == ("sweep", None, 0.1)
    assert spacing(cine(FrameTime=33), scanner="4DL") == ("sweep", None, 0.3)
    assert spacing(cine(PixelSpacing=[0.1, 0.1]), scanner="4DL") == ("sweep", None, 0.1)
    assert "your word" in cast.post_file(cine(), frame_mm=0.5).json()["detail"]
    assert "scanner" in cast.post_file(cine(), scanner="other").json()


def test_a_sweep_becomes_a_volume_only_when_declared_and_its_measurements_follow(cast):
    volume, truth = simulated(20)
    scan = cast.upload(as_dicom(volume.pixels))
    pass_and_redact(cast, scan, [0, 0, *volume.pixels.shape[1:]])
    points = {
        "head_centre": [60, 42],
        "head_edge": [70, 42],
        "ilium_cranial": [20, 40],
        "ilium_caudal": [45, 40],
        "rim": [48, 40],
        "lower_limb": [53, 49],
    }
    assert (
        cast.owner.api("POST", f"scans/{scan}/measurements/", frame=3, **points).json()["fhc3d_pct"]
        is None
    )
    assert shown(cast, scan)["score"]["fhc3d_pct"] is None
    assert (
        cast.owner.api("POST", f"scans/{scan}/spacing/", **VOLUME | {"parallel": False}).status_code
        == 400
    )
    assert cast.owner.api("POST", f"scans/{scan}/spacing/", **VOLUME).json()["kind"] == "volume"
    assert shown(cast, scan)["score"] is None
    cast.work()
    assert shown(cast, scan)["score"]["fhc3d_pct"] == pytest.approx(truth.fhc3d_pct, abs=6)
    assert Scan.objects.get().measurements.get(current=True).fhc3d_pct == 64.8


def test_a_tracked_freehand_sweep_never_becomes_a_volume(cast):
    content = as_metaimage(coded(3).pixels, (1, 0.3, 0.3))
    scan = cast.upload(
        content.replace(b"NDims", b"Seq_Frame0000_ProbeToTrackerTransform = 1\nNDims")
    )
    assert (
        "not parallel"
        in cast.owner.api("POST", f"scans/{scan}/spacing/", **VOLUME).json()["detail"]
    )


def test_a_correction_moves_the_scan_keeps_its_readings_and_updates_its_graf_band(cast):
    scan = cast.upload(as_nifti(simulated(20)[0]), age_days=30)
    cast.reader.read(scan)
    assert shown(cast, scan)["score"]["graf_band"] is not None
    cast.owner.api("PATCH", f"scans/{scan}/", patient="P2", side="right", manoeuvre="stressed")
    cast.work()
    now = shown(cast, scan)
    assert (now["patient"], now["side"], now["age_days"], now["score"]["graf_band"]) == (
        "P2",
        "right",
        30,
        None,
    )
    table = cast.owner.post(f"/studies/{cast.study.pk}/exports/readings.csv").content.decode()
    assert f"P2,{cast.study.patients.get(code='P2').split},right,stressed" in table


def test_what_cannot_be_matched_waits_scored_and_matching_one_places_the_patients_others(cast):
    no_side, left = (
        unmatched(cast, cine(PatientID="MRN-1", **side)) for side in ({}, {"Laterality": "L"})
    )
    waiting = shown(cast, no_side)
    assert (waiting["status"], waiting["error"]) == (
        "waiting",
        "Its patient and side could not be told.",
    )
    assert waiting["score"] is not None
    assert cast.study.patients.count() == 0
    form = {
        "patient": "P5",
        "side": "right",
        "manoeuvre": "neutral",
        "repeat": 1,
        "day": "2026-03-01",
    }
    cast.owner.post(f"/scans/{no_side}/details/", {"action": "details", **form})
    later = unmatched(cast, cine(PatientID="MRN-1", Laterality="R"))
    by_code = unmatched(cast, cine(PatientID="P5", Laterality="R"))
    assert {
        (one["status"], one["patient"])
        for one in (shown(cast, s) for s in (no_side, left, later, by_code))
    } == {("ready", "P5")}


def test_a_header_id_stops_filing_scans_once_one_of_them_is_moved(cast):
    first = unmatched(cast, cine(PatientID="MRN-1", Laterality="L"))
    for patient in ("WRONG", "RIGHT"):
        cast.owner.api("PATCH", f"scans/{first}/", patient=patient)
    assert (
        shown(cast, unmatched(cast, cine(PatientID="MRN-1", Laterality="R")))["status"] == "waiting"
    )


def test_a_placeholder_id_links_no_one(cast):
    one, other = (unmatched(cast, cine(PatientID="Anonymous", Laterality="L")) for _ in "ab")
    cast.owner.api("PATCH", f"scans/{one}/", patient="P1")
    assert shown(cast, other)["status"] == "waiting"


def test_a_moved_scan_joins_its_new_patients_exam_and_age(cast):
    moved, _ = cast.upload(age_days=20), cast.upload(patient="P2", age_days=100)
    assert cast.owner.api("PATCH", f"scans/{moved}/", patient="P2").json()["age_days"] == 100


def test_a_variables_name_is_not_stored_with_a_refusal(cast):
    file = io.BytesIO()
    scipy.io.savemat(file, dict.fromkeys(("Plantedname_l", "Plantedname_r"), coded(1).pixels[0]))
    error = shown(cast, cast.upload(file.getvalue()))["error"]
    assert ("2 arrays" in error, "Plantedname" in error) == (True, False)
