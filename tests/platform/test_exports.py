import csv
import hashlib
import io
import json
import zipfile

import pypdfium2
import pytest
from django.core.exceptions import ValidationError

from inference.volumes import read_volume
from labeling.readings.models import Exposure
from labeling.reports import spreadsheets
from labeling.reports.exports import TABLES
from labeling.reports.models import Export
from labeling.reports.panels import Table, count
from labeling.scans.models import Scan
from labeling.studies.access import access_to
from labeling.studies.models import Exam, Study
from labeling.workflows.imports import import_dataset
from tests.platform.conftest import INADEQUATE, Member
from tests.support.large_study import fill
from tests.support.scans import MARKS, as_nifti, as_png, coded, simulated, unique


def export(cast, kind, study=None, by=None):
    person, page = by or cast.owner, f"/studies/{study or cast.study.pk}/exports/"
    person.post(page, {"kind": kind})
    assert "<progress" in person.page(page)
    cast.work()
    return person.post(f"{page}{Export.objects.latest('pk').pk}/").getvalue()


def pages(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]


def load(cast, content, path):
    study = cast.owner.api("POST", "studies/", name="Copy").json()["id"]
    path.write_bytes(content)
    import_dataset(access=access_to(cast.owner.user, study), path=path, on_progress=lambda _: None)
    return study


@pytest.fixture
def varied(cast):
    """Revised, agreed, disputed and adjudicated labels, on a volume, a sweep and a still."""
    cast.configure(readers_per_scan=2)
    agreed = cast.upload(patient="=A", exam="first", age_days=30, site="North", operator="Op")
    disputed, decided = (
        cast.upload(patient="B", manoeuvre="stressed"),
        cast.upload(patient="C", repeat=2),
    )
    cast.owner.api("POST", f"scans/{disputed}/spacing/", row_mm=None, column_mm=None)
    still = cast.upload(as_png(coded().pixels[5]), patient="D")
    cast.owner.api("POST", f"scans/{still}/review/", crop=[0, 0, 60, 70])
    cast.upload(as_png(coded().pixels[6]), patient="in privacy review")
    cast.reader.read(agreed, last_frame=30, comment="Twice\nread")
    for scan in (agreed, decided):
        cast.reader.read(scan)
        cast.second.read(scan, **{} if scan == agreed else INADEQUATE)
    cast.judge.submit(cast.judge.next_case(cast.study))
    cast.reader.read(disputed)
    cast.second.read(disputed, **INADEQUATE)
    cast.reader.api("POST", f"scans/{agreed}/measurements/", **MARKS)
    return agreed, disputed


def contents(dataset):
    """Each list of the manifest and each volume, with places in lists for the records' numbers."""
    archive = zipfile.ZipFile(io.BytesIO(dataset))
    manifest = json.loads(archive.read("dataset.json"))
    lists = {name: rows for name, rows in manifest.items() if isinstance(rows, list)}
    places = {name: {row["id"]: n for n, row in enumerate(rows)} for name, rows in lists.items()}
    volumes = [archive.read(f"scans/{scan['id']}.nii.gz") for scan in lists["scans"]]
    for row in (row for rows in lists.values() for row in rows):
        row |= {
            key: places[f"{key}s"][row[key]]
            for key in row.keys() & {"patient", "exam", "scan", "reader"}
        }
        row |= {
            "id": None,
            "readings": [places["readings"][one] for one in row.get("readings", ())],
        }
    return manifest["settings"], lists, volumes


def test_a_data_set_imports_into_an_empty_study_with_nothing_changed(cast, varied, tmp_path):
    first = export(cast, "dataset")
    copy = load(cast, first, tmp_path / "set.zip")
    assert contents(export(cast, "dataset", copy)) == contents(first)
    _, lists, _ = contents(first)
    sizes = {name: len(lists[name]) for name in ("scans", "readings", "disputes", "measurements")}
    assert sizes == {"scans": 4, "readings": 8, "disputes": 1, "measurements": 1}
    assert Scan.objects.filter(study=copy, scores__current=True).count() == 4
    assert "1 scan to adjudicate" in cast.owner.page(f"/studies/{copy}/")


def test_a_data_set_has_checksums_and_invents_no_spacing(cast, varied, tmp_path):
    zipfile.ZipFile(io.BytesIO(export(cast, "dataset"))).extractall(tmp_path)
    for line in (tmp_path / "SHA256SUMS").read_text().splitlines():
        digest, name = line.split("  ")
        assert hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() == digest
    volume, sweep = (read_volume(tmp_path / f"scans/{scan}.nii.gz") for scan in varied)
    assert (volume.spacing, sweep.spacing) == ((0.5, 0.4, 0.4), (None, None, None))
    assert volume.digest == Scan.objects.get(pk=varied[0]).stored.digest
    assert Exposure.objects.filter(user=cast.owner.user, scan=varied[0]).count() == 2


def test_a_changed_data_set_or_a_study_in_use_is_refused_and_nothing_is_stored(
    cast, varied, tmp_path
):
    whole, changed = export(cast, "dataset"), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(whole)) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(
                name, source.read(name).replace(b'"last_frame": 30', b'"last_frame": 31')
            )
    with pytest.raises(ValidationError, match=r"dataset\.json is missing, damaged or changed"):
        load(cast, changed.getvalue(), tmp_path / "changed.zip")
    assert not Study.objects.latest("pk").patients.exists()
    with pytest.raises(ValidationError, match="empty study"):
        import_dataset(access=cast.access, path=tmp_path / "changed.zip", on_progress=print)


def test_at_another_site_a_readers_name_is_not_given_to_a_stranger(
    cast, varied, tmp_path, settings
):
    dataset = export(cast, "dataset")
    settings.PSEUDONYM_KEY = "another site"
    copy = Scan.objects.filter(study=load(cast, dataset, tmp_path / "set.zip"))
    assert set(
        copy.exclude(readings=None).values_list("readings__reader__is_active", flat=True)
    ) == {False}


@pytest.mark.parametrize("filled", [False, True])
def test_each_table_has_a_dictionary_that_names_every_column(cast, filled, request):
    if filled:
        request.getfixturevalue("varied")
    for name in TABLES:
        data, dictionary = (
            list(
                csv.reader(
                    io.StringIO(
                        cast.owner.post(cast.at(f"exports/{name}.csv"), body).content.decode(
                            "utf-8-sig"
                        )
                    )
                )
            )
            for body in ({}, {"dictionary": "yes"})
        )
        assert data[0] == [column for column, meaning in dictionary[1:] if meaning]
        assert (len(data) > 1) == (filled and name != "predictions"), name
        assert not any(cell.startswith("=") for row in data for cell in row)
        assert cast.owner.post(cast.at(f"exports/{name}.xlsx")).content.startswith(b"PK")


def test_a_table_made_in_the_background_is_the_same_table(cast, varied):
    assert export(cast, "readings.csv") == cast.owner.post(cast.at("exports/readings.csv")).content
    assert cast.observer.post(cast.at("exports/"), {"kind": "readings.csv"}).status_code == 403


def test_a_long_audit_trail_is_exported_in_the_background_and_unblinds_nobody(cast, monkeypatch):
    monkeypatch.setattr("frontend.views.audit.MANY_EVENTS", 1)
    scans = [cast.upload(), cast.upload()]
    asked = cast.owner.post(cast.at("audit/?action=uploaded&since=2020-01-01"), {"kind": "csv"})
    assert "<progress" in cast.owner.page(asked.url)
    cast.work()
    other = Member("other", cast.study, "coordinator", "reader")
    content = other.post(f"{asked.url}{Export.objects.get().pk}/").getvalue().decode()
    assert [line.split(",")[2:] for line in content.splitlines()[1:]] == [
        ["uploaded", f"scan {scan}"] for scan in reversed(scans)
    ]
    assert other.read(scans[0])["blind"]


@pytest.mark.parametrize("kind", spreadsheets.CONTENT_TYPES)
def test_writing_a_long_table_reports_its_progress(kind):
    shares, table = [], Table([count("n", "N", "A number.")], [[n] for n in range(3500)])
    spreadsheets.write(table, kind, shares.append)
    assert shares == sorted(set(shares))
    assert (len(shares), shares[0], shares[-1] < 1) == (4, 0, True)


def test_an_observer_gets_a_report_that_names_no_patient_and_no_data_set(cast):
    cast.configure(name="Hips <b>& Δ")
    assert "No patient is enrolled" in pages(export(cast, "report", by=cast.observer))[0]
    cast.study.refresh_from_db()
    fill(cast.study, 96)
    text = "".join(pages(export(cast, "report", by=cast.observer)))
    assert all(words in text for words in ("Hips <b>& Δ", "ICC(A,1)", "Research use only"))
    assert "S0000" not in text
    assert cast.observer.post(cast.at("exports/"), {"kind": "dataset"}).status_code == 403


def test_an_exams_report_is_one_page_however_many_scans_it_has(cast):
    for manoeuvre in ("neutral", "stressed"):
        scan = cast.upload(as_nifti(unique(simulated(20)[0])), manoeuvre=manoeuvre, age_days=40)
    for _ in range(30):
        cast.upload(side="right")
    (page,) = pages(cast.owner.post(f"/exams/{Exam.objects.get().pk}/report.pdf").content)
    assert all(words in page for words in ("P1", "40 days old", "ΔFHC3D, repeat 1: 0.0 points"))
    assert not cast.owner.read(scan)["blind"]
