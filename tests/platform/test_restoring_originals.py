"""Undoing a wrong crop with the original file."""

from importlib import import_module

import numpy as np
import pytest
from django.apps import apps
from django.utils import timezone

from labeling.readings.models import Measurement
from labeling.scans.models import Revision, Scan
from tests.support.review import (
    list_pixel_files,
    load_pixels,
    pass_and_redact,
    put_original,
    return_scan,
)
from tests.support.scans import MARKS, as_dicom, as_png, as_zip

PIXELS = np.random.default_rng(0).integers(1, 255, (3, 100, 120), np.uint8)
ORIGINAL = as_dicom(PIXELS)


@pytest.fixture
def scan(cast):
    """A scan that was cropped twice, by 9 rows and 14 columns in all, then read and measured."""
    scan = cast.upload(ORIGINAL)
    pass_and_redact(cast, scan, [5, 8, 90, 110], masks=[[0, 0, 20, 40]])
    return_scan(cast, scan)
    pass_and_redact(cast, scan, [4, 6, 80, 100])
    cast.reader.read(scan, first_frame=1, last_frame=2)
    assert cast.reader.api("POST", f"scans/{scan}/measurements/", **MARKS).status_code == 201
    return scan


def test_it_restores_the_pixels_and_returns_the_scan_to_review(
    cast, scan, tmp_path, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        assert put_original(cast, scan, ORIGINAL).status_code == 204
    assert np.array_equal(load_pixels(scan), PIXELS)
    assert len(list_pixel_files(tmp_path)) == 1
    assert cast.reader.api("GET", f"scans/{scan}/frames/").status_code == 404
    assert f'data-scan="{scan}"' in cast.owner.page(cast.at("review/"))
    assert cast.study.events.get(action="restored original pixels").subject == f"scan {scan}"


def test_it_keeps_the_filing_spacing_and_readings(cast, scan):
    cast.owner.api("POST", f"scans/{scan}/spacing/", row_mm=0.2, column_mm=0.1)
    exam = Scan.objects.get().exam
    put_original(cast, scan, ORIGINAL)
    cast.work()
    row = Scan.objects.get()
    assert (row.exam, row.side, row.readings.count()) == (exam, "left", 1)
    assert (row.stored.row_mm, row.stored.column_mm) == (0.2, 0.1)
    assert row.scores.get(current=True).revision == row.stored


def test_the_restored_scan_loses_its_label_and_is_read_again(cast, scan):
    put_original(cast, scan, ORIGINAL)
    pass_and_redact(cast, scan, [0, 0, 100, 120])
    labels = Scan.objects.get().references.filter(current=True)
    assert not labels.exists()
    cast.reader.submit(cast.reader.next_case(cast.study), first_frame=1, last_frame=2)
    assert labels.get().last_frame == 2


def test_a_coordinator_can_keep_the_readings_in_force(cast, scan):
    put_original(cast, scan, ORIGINAL, keep_readings=True)
    pass_and_redact(cast, scan, [0, 0, 100, 120])
    assert Scan.objects.get().references.filter(current=True).exists()
    assert cast.reader.next_case(cast.study) is None


def test_it_translates_landmarks_back(cast, scan):
    put_original(cast, scan, ORIGINAL)
    assert Measurement.objects.get().landmarks["rim"] == [48 + 14, 40 + 9]


def test_it_finds_an_origin_that_was_not_recorded(cast, scan):
    Revision.objects.update(origin_row=0, origin_column=0)
    put_original(cast, scan, ORIGINAL)
    assert Measurement.objects.get().landmarks["rim"] == [48 + 14, 40 + 9]


def test_repeating_it_changes_nothing(cast, scan):
    put_original(cast, scan, ORIGINAL)
    before = Scan.objects.values().get(), Measurement.objects.values().get()
    assert put_original(cast, scan, ORIGINAL).status_code == 204
    assert (Scan.objects.values().get(), Measurement.objects.values().get()) == before


@pytest.mark.parametrize(
    "contents",
    [
        [as_png(frame) for frame in PIXELS],
        [as_zip({"a.png": as_png(PIXELS[0]), "b.dcm": ORIGINAL})],
    ],
    ids=["series", "zip of two scans"],
)
def test_it_accepts_the_same_pixels_in_another_container(cast, scan, contents):
    assert put_original(cast, scan, *contents).status_code == 204
    assert np.array_equal(load_pixels(scan), PIXELS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(as_dicom(PIXELS[::-1].copy()), "pixels differ"), (b"not a scan", "no format")],
    ids=["other pixels", "not a scan"],
)
def test_another_file_is_refused_and_not_kept(
    cast, scan, settings, django_capture_on_commit_callbacks, content, cause
):
    before = Scan.objects.values().get(), set(settings.QUARANTINE_DIR.iterdir())
    with django_capture_on_commit_callbacks(execute=True):
        response = put_original(cast, scan, content)
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert (Scan.objects.values().get(), set(settings.QUARANTINE_DIR.iterdir())) == before


def test_a_locked_study_refuses_it(cast, scan):
    cast.configure(locked_at=timezone.now())
    assert "locked" in put_original(cast, scan, ORIGINAL).text
    assert load_pixels(scan).shape == (3, 76, 94)


def test_the_migration_records_origins_and_translates_landmarks_placed_before_a_crop(cast):
    scan = cast.upload(ORIGINAL)
    uncropped = Scan.objects.get().stored
    pass_and_redact(cast, scan, [5, 8, 90, 110])
    cast.reader.read(scan, first_frame=1, last_frame=2)
    cast.reader.api("POST", f"scans/{scan}/measurements/", **MARKS)
    Measurement.objects.update(revision=uncropped)
    Revision.objects.update(origin_row=0, origin_column=0)
    import_module("labeling.scans.migrations.0005_crop_origins").record_origins(apps, None)
    revision, measurement = Scan.objects.get().stored, Measurement.objects.get()
    assert (revision.origin_row, revision.origin_column) == (5, 8)
    assert (measurement.revision, measurement.landmarks["rim"]) == (revision, [48 - 8, 40 - 5])
