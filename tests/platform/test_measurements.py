"""Saving, correcting and retracting a reader's measurement."""

import pytest
from django.utils import timezone

from labeling.datasets.records import rows_of
from labeling.readings.models import Exposure, Measurement
from labeling.scans.models import Scan, ScanStatus
from labeling.scoring.models import Score
from labeling.studies.models import Patient
from labeling.training.models import TrainingRun
from labeling.training.snapshots import freeze
from tests.platform.conftest import INADEQUATE
from tests.support.scans import MARKS

CORRECTED = MARKS | {"lower_limb": [55, 49]}


@pytest.fixture
def scan(cast):
    """A scan that `reader` has read as adequate."""
    scan = cast.upload()
    cast.reader.read(scan)
    return scan


def save(member, scan, landmarks=MARKS, **fields):
    return member.api("POST", f"scans/{scan}/measurements/", **landmarks, **fields)


def retract(member, scan):
    return member.api("DELETE", f"scans/{scan}/measurements/")


def create_anatomy_run(cast):
    Patient.objects.update(split="train")
    return TrainingRun.objects.create(study=cast.study, seed=0, architecture="anatomy")


def set_spacing(cast, scan):
    path = f"scans/{scan}/spacing/"
    response = cast.owner.api("POST", path, frame_mm=0.5, row_mm=0.2, column_mm=0.4, parallel=True)
    assert response.status_code < 300, response.content


def test_saving_twice_stores_one_row(cast, scan):
    first, second = save(cast.reader, scan), save(cast.reader, scan)
    assert (second.status_code, second.json()) == (201, first.json())
    assert Measurement.objects.count() == cast.study.events.filter(action="measured").count() == 1


def test_landmarks_that_describe_no_hip_are_not_stored(cast, scan):
    response = save(cast.reader, scan, MARKS | {"rim": [53, 49], "lower_limb": [48, 40]})
    assert response.status_code == 400
    assert "swapped" in response.json()["detail"]
    assert not Measurement.objects.exists()


def test_landmarks_placed_before_a_crop_are_refused(cast, scan):
    assert "cropped" in save(cast.reader, scan, image_size=[100, 64]).json()["detail"]
    assert save(cast.reader, scan, image_size=[80, 64]).status_code == 201


@pytest.mark.parametrize(
    ("state", "cause"),
    [({"needs_review": True}, "privacy review"), ({"status": ScanStatus.WAITING}, "the inbox")],
)
def test_a_scan_in_review_or_the_inbox_cannot_be_measured(cast, scan, state, cause):
    Scan.objects.update(**state)
    assert cause in save(cast.owner, scan).json()["detail"]
    assert 'id="editor"' not in cast.owner.page(f"/scans/{scan}/")


def test_retraction_covers_the_readers_revisions_and_nobody_elses(cast, scan):
    for member, landmarks in ((cast.reader, MARKS), (cast.reader, CORRECTED), (cast.owner, MARKS)):
        save(member, scan, landmarks)
    assert retract(cast.reader, scan).status_code == 204
    states = Measurement.objects.order_by("pk").values_list("current", "retracted")
    assert list(states) == [(False, True), (False, True), (True, False)]


def test_retracting_twice_is_audited_once(cast, scan):
    save(cast.reader, scan)
    assert [retract(cast.reader, scan).status_code for _ in range(2)] == [204, 204]
    assert cast.study.events.get(action="retracted a measurement").user == cast.reader.user


def test_a_locked_study_refuses_retraction(cast, scan):
    save(cast.reader, scan)
    cast.configure(locked_at=timezone.now())
    assert "locked" in retract(cast.reader, scan).json()["detail"]
    assert Measurement.objects.get().current


def test_a_retracted_measurement_leaves_exports(cast, scan):
    save(cast.reader, scan)
    retract(cast.reader, scan)
    assert cast.owner.post(cast.at("exports/measurements.csv")).text.count("\n") == 1
    assert not rows_of(cast.study)["measurements"].exists()


def test_a_retracted_measurement_leaves_new_and_resumed_snapshots(cast, scan):
    save(cast.reader, scan)
    run = create_anatomy_run(cast)
    assert len(freeze(run)) == 1
    retract(cast.reader, scan)
    assert freeze(run) == freeze(create_anatomy_run(cast)) == []


def test_a_retracted_scan_can_be_measured_blind_again(cast, scan):
    save(cast.reader, scan)
    assert "Nothing to measure blind" in cast.reader.page(cast.at("measure/0/"))
    retract(cast.reader, scan)
    assert f"/scans/{scan}/frames/" in cast.reader.page(cast.at("measure/0/"))
    save(cast.reader, scan)
    assert not Measurement.objects.get(current=True).saw_model


def test_the_page_of_an_own_measurement_reveals_no_other_answer(cast, scan):
    Score.objects.update(alpha_deg=77.7)
    save(cast.reader, scan)
    save(cast.owner, scan, CORRECTED)
    page = cast.reader.page(cast.at(f"measure/0/?scan={scan}"))
    assert "alpha 60.9°" in page
    assert "77.7" not in page
    assert "52.1" not in page
    assert not Exposure.objects.filter(user=cast.reader.user).exists()


def test_the_page_of_a_measurement_does_not_open_for_another_reader(cast, scan):
    save(cast.reader, scan)
    page = cast.second.get(cast.at(f"measure/0/?scan={scan}"), follow=True).text
    assert "Nothing to measure blind" in page
    assert "60.9" not in page


def test_a_new_spacing_recomputes_the_last_blind_revision_too(cast, scan):
    save(cast.reader, scan)
    cast.reader.page(f"/scans/{scan}/")
    save(cast.reader, scan, CORRECTED)
    set_spacing(cast, scan)
    assert Measurement.objects.filter(saw_model=False).latest("pk").alpha_deg == 42.0
    assert Measurement.objects.get(current=True).alpha_deg == 32.7


def test_a_new_spacing_keeps_invalid_landmarks_without_values(cast, scan):
    save(cast.reader, scan)
    Measurement.objects.update(landmarks=MARKS | {"lower_limb": [60, 41]})
    set_spacing(cast, scan)
    measurement = Measurement.objects.get(current=True)
    assert (measurement.alpha_deg, measurement.coverage_pct) == (None, None)
    assert "almost parallel" in cast.reader.page(f"/scans/{scan}/")
    assert freeze(create_anatomy_run(cast)) == []


def test_a_scan_that_has_no_score_can_be_measured(cast, scan):
    Score.objects.update(current=False)
    assert 'id="editor"' in cast.reader.page(f"/scans/{scan}/")


def test_an_inadequate_reference_label_removes_the_graf_type_from_the_page(cast):
    scan = cast.upload()
    Score.objects.update(adequate=True, alpha_deg=65, beta_deg=50, decentred=False)
    assert "Graf type" in cast.owner.page(f"/scans/{scan}/")
    cast.reader.read(scan, **INADEQUATE)
    page = cast.owner.page(f"/scans/{scan}/")
    assert "Graf type" not in page
    assert "The reference label is inadequate." in page
    assert "Model:" in page
