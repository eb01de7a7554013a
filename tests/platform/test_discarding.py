"""Discarding a scan."""

from django.utils import timezone

from labeling.readings.models import Reading
from labeling.scans.models import Scan
from tests.support.review import list_pixel_files
from tests.support.scans import as_dicom, as_nifti, coded


def submit_discard_form(cast, scan_id, **fields):
    fields = {"scan": scan_id, "action": "discard", "confirmed": "on"} | fields
    return cast.owner.post(cast.at("review/"), fields, follow=True).text


def test_it_erases_a_read_scan_with_the_records_that_it_created(
    cast, tmp_path, django_capture_on_commit_callbacks
):
    scan, other_scan = cast.upload(), cast.upload(patient="P2")
    cast.reader.read(scan)
    assert "the readings of 1 reader" in cast.owner.page(f"/scans/{scan}/details/")
    with django_capture_on_commit_callbacks(execute=True):
        assert f"Scan #{scan} is erased" in submit_discard_form(cast, scan)
    assert Scan.objects.get().pk == other_scan
    assert not Reading.objects.exists()
    assert cast.study.patients.get().code == "P2"
    assert len(list_pixel_files(tmp_path)) == 1
    assert cast.study.events.get(action="discarded").subject.startswith(f"scan {scan}: of patient ")


def test_a_scan_in_the_inbox_becomes_refused(cast, tmp_path, django_capture_on_commit_callbacks):
    scan = cast.upload(as_dicom(coded(3).pixels), patient="", side="", match=True)
    with django_capture_on_commit_callbacks(execute=True):
        submit_discard_form(cast, scan)
    assert Scan.objects.get().status == "refused"
    assert not list_pixel_files(tmp_path)


def test_it_needs_the_confirmation(cast):
    assert "Tick the confirmation" in submit_discard_form(cast, cast.upload(), confirmed="")
    assert Scan.objects.exists()


def test_a_locked_study_refuses_it(cast):
    scan = cast.upload()
    cast.configure(locked_at=timezone.now())
    assert "is locked" in submit_discard_form(cast, scan)
    assert Scan.objects.exists()


def test_it_deletes_the_stored_data_sets(cast):
    scan = cast.upload()
    cast.owner.post(cast.at("exports/"), {"kind": "dataset"})
    cast.work()
    assert cast.study.exports.get().file
    submit_discard_form(cast, scan)
    assert not cast.study.exports.exists()


def test_its_file_can_be_uploaded_again(cast):
    scan = cast.upload(as_nifti(coded()))
    assert cast.owner.api("POST", f"scans/{scan}/review/", discard=True).status_code == 204
    cast.upload(as_nifti(coded()))
    assert Scan.objects.get().status == "ready"


def test_discarding_twice_says_that_it_is_done(cast):
    fields = {"scan": cast.upload(), "action": "discard", "confirmed": "on"}
    cast.owner.post(cast.at("review/"), fields)
    assert "already discarded" in cast.owner.post(cast.at("review/"), fields, follow=True).text
