"""Scans from folders and scanners reach the real server, and their identities do not."""

import csv
import io
import json
import subprocess
import zipfile

import pydicom

from inference.simulation.scenes import Fault
from tests.support.receiver import Receiver
from tests.support.scans import as_dicom, as_nifti, coded, simulated
from tests.support.site import DDHLAB, wait_for

ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "latin-1", "iso2022_jp", "shift_jis")


def run_import(site, study, *arguments):
    command = [*DDHLAB, "import", f"--study={study}", *map(str, arguments)]
    return subprocess.run(command, env=site.env, capture_output=True, text=True)


def scans(site, study):
    return site.admin.call("GET", f"studies/{study}/scans/")["results"][::-1]


def traces(site, study, secrets):
    """The secrets that are anywhere in the data folder, the log or an export."""
    places = [site.log.encode()]
    places += [
        site.admin.submit(f"/studies/{study}/exports/{table}.csv").content
        for table in ("readings", "scores")
    ]
    for path in (site.folder / "data").rglob("*"):
        places.append(str(path.relative_to(site.folder)).encode())
        if path.suffix == ".zip":  # Apart from its pixels, a stored scan is its members' names.
            places.append(" ".join(zipfile.ZipFile(path).namelist()).encode())
        if path.is_file():
            places.append(path.read_bytes())
    everything = b"\0".join(places)
    spellings = {
        text.encode(encoding, "ignore"): text for text in secrets for encoding in ENCODINGS
    }
    escaped = {json.dumps(text)[1:-1].encode(): text for text in secrets}
    return {
        text for raw, text in (spellings | escaped).items() if len(raw) >= 8 and raw in everything
    }


def test_a_folder_with_its_roster_and_labels_imports_once_however_often_it_is_run(site, tmp_path):
    (tmp_path / "Plantedname").mkdir()
    (tmp_path / "Plantedname/L.nii").write_bytes(as_nifti(coded(20)))
    named = {
        "PatientID": "PLANTED-ID-1",
        "PatientName": "Plantedname^Baby",
        "PatientBirthDate": "20251130",
    }
    (tmp_path / "x").write_bytes(
        as_dicom(coded(3).pixels, Laterality="R", StudyDate="20260110", **named)
    )
    (tmp_path / "y.nii").write_bytes(as_nifti(coded(4)))
    table = tmp_path / "table.csv"
    table.write_text(
        "Patient;File;Side;MRN;DOB;Date;First;Last\nA1;Plantedname/L.nii;L;PLANTED-ID-2;29.11.2025;1.1.2026;4;9"
    )
    study = site.admin.new_study()
    arguments = (tmp_path, "--roster", table, "--labels", table)

    assert "Scans: 2 imported, 1 in the inbox." in run_import(site, study, *arguments).stdout
    (tmp_path / "z.nii").write_bytes(as_nifti(coded())[:999])
    again = run_import(site, study, *arguments)
    assert again.returncode == 1
    assert "z.nii: refused. The NIfTI file is damaged" in again.stdout
    assert "Scans: 3 already there, 1 refused." in again.stdout

    listed, by_header, waiting = scans(site, study)
    assert (listed["patient"], listed["age_days"], waiting["status"]) == ("A1", 33, "waiting")
    assert (by_header["patient"][:3], by_header["side"], by_header["age_days"]) == (
        "PX-",
        "right",
        41,
    )
    assert [(row["first_frame"], row["imported"]) for row in site.admin.export(study)] == [
        ("4", "True")
    ]
    site.admin.await_scoring(waiting["id"])
    assert (
        traces(
            site,
            study,
            {*named.values(), "Plantedname", "PLANTED-ID-2", "2025-11-29", "2025-11-30"},
        )
        == set()
    )


def test_no_name_or_id_from_the_sample_files_is_kept(site, shared):
    with (shared / "formats/manifest.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["identifying_strings"]]
    study = site.admin.new_study()
    secrets = {row["file"] for row in rows}
    for row in rows:
        secrets.update(*json.loads(row["identifying_strings"]).values())
        named = (row["file"], (shared / "formats/files" / row["file"]).read_bytes())
        site.admin.await_scoring(site.admin.upload(study, named))
    assert sum(scan["status"] == "ready" for scan in scans(site, study)) >= 10
    assert (
        traces(site, study, {text for text in secrets if len(text) >= 8} | {"山田^太郎"}) == set()
    )
    assert not any((site.folder / "data/quarantine").iterdir())


def test_a_scanner_sends_to_the_bedside_page_and_an_unlisted_one_is_turned_away(site):
    study = site.admin.new_study()
    site.admin.send(
        "POST",
        f"/studies/{study}/tables/",
        data={"kind": "roster", "import": "yes"},
        files={"table": "patient,mrn\nB7,PLANTED-ID-3"},
    )

    def verdict_on(volume, **fields):
        spacing = {
            "PixelSpacing": [round(size, 5) for size in volume.spacing[1:]],
            "SpacingBetweenSlices": volume.spacing[0],
        }
        receiver.send(pydicom.dcmread(io.BytesIO(as_dicom(volume.pixels, **spacing, **fields))))
        site.admin.await_scoring(scans(site, study)[-1]["id"])
        return site.admin.send("GET", f"/studies/{study}/bedside/").text

    with Receiver(site, study) as receiver:
        assert receiver.is_rejected("STRANGER")
        association = receiver.associate("ROOM1")
        assert association.send_c_echo().Status == 0
        association.release()

        known = {"PatientID": "PLANTED-ID-3", "SeriesDescription": "Left hip stress"}
        page = verdict_on(simulated(0, Fault.HEAD_CUT_OFF)[0], **known)
        assert all(
            words in page
            for words in ("B7 · Left, stressed", "Scan again</p>", "cut off at the end")
        )
        page = verdict_on(simulated(20)[0], **known)
        assert (page.count("Adequate</"), page.count("Missing"), "Scan again" in page) == (
            2,
            7,
            False,
        )
        page = verdict_on(simulated(0)[0], PatientID="PLANTED-ID-4", Laterality="L")
        assert all(words in page for words in ("Adequate</p>", "Its patient could not be told"))
    assert receiver.log == ""
    wait_for(lambda: not any((site.folder / "data/quarantine").iterdir()))
    assert traces(site, study, {"PLANTED-ID-3", "PLANTED-ID-4"}) == set()
