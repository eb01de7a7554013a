"""Retraining with nobody watching."""

from datetime import timedelta

import pytest
from django.db.models import F

from labeling.jobs.models import Job
from labeling.readings.models import Case, Reading, ReferenceLabel
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.models import Study
from labeling.training.drift import drift
from labeling.training.models import TrainingRun
from labeling.workflows.training import start_due_runs
from tests.platform.conftest import INADEQUATE
from tests.support.large_study import fill


def after(**passed):
    """The runs that there are once this much time has gone by."""
    for model in (Study, ReferenceLabel, TrainingRun):
        model.objects.update(created_at=F("created_at") - timedelta(**passed))
    start_due_runs()
    return list(TrainingRun.objects.order_by("pk").values_list("trigger", flat=True))


@pytest.mark.usefixtures("labelled")
def test_a_burst_of_labels_makes_one_run_once_it_is_over(cast):
    assert (cast.study.train_after_labels, after(minutes=1)) == (50, [])
    cast.configure(train_after_labels=6)
    cast.reader.read(cast.upload())
    assert after(seconds=1) == []
    assert after(seconds=15) == after(minutes=1) == ["labels"]
    Job.objects.update(state="cancelled")
    assert after(days=9) == ["labels"]
    for index, scan in enumerate(Scan.objects.order_by("pk"), 1):  # Each label changes.
        cast.reader.read(scan.pk, **{"last_frame": 25} if index % 3 else INADEQUATE)
    assert after(minutes=1) == ["labels", "labels"]


@pytest.mark.usefixtures("labelled")
def test_readers_who_never_pause_do_not_put_a_run_off_for_ever(cast):
    cast.configure(train_after_labels=5)
    ReferenceLabel.objects.update(created_at=F("created_at") - timedelta(minutes=11))
    cast.reader.read(cast.upload())
    assert after(seconds=0) == ["labels"]


@pytest.mark.usefixtures("labelled")
def test_a_schedule_trains_only_when_it_is_due_and_a_label_has_changed(cast):
    cast.owner.post(cast.at("retraining/"), {"train_after_labels": 0, "train_every_days": 7})
    assert after(days=6) == []
    assert after(days=2) == ["schedule"]
    Job.objects.update(state="failed")
    assert after(days=8) == ["schedule", "schedule"]
    Job.objects.update(state="succeeded")
    assert len(after(days=8)) == 2


@pytest.mark.usefixtures("labelled")
def test_a_waiting_run_shows_its_place_and_a_cancelled_one_can_be_tried_again(cast):
    pages = [cast.owner.post(cast.at("models/"), {"epochs": n})["Location"] for n in (2, 3)]
    assert "Number 2 in the queue" in cast.owner.page(pages[1])
    cast.owner.post(pages[0])
    assert "Number 1 in the queue" in cast.owner.page(pages[1])
    assert "epochs 2," in cast.owner.post(pages[0], {"retry": "yes"}, follow=True).text


def test_a_fall_in_agreement_with_blind_readings_raises_an_alert(cast):
    fill(cast.study, 160)
    assert drift(cast.study) is None
    latest = Scan.objects.order_by("-pk")[:15]
    Score.objects.filter(scan__in=latest).update(adequate=~F("adequate"))
    assert "of the last 30 scans read blind, down from" in cast.owner.page(cast.at(""))
    Reading.objects.filter(scan__in=latest).update(saw_model=True)
    assert drift(cast.study) is None


def test_the_least_sure_scans_come_first_but_never_choose_among_test_patients(cast):
    scans = [cast.upload(patient=f"P{number}") for number in range(10)]
    tested = set(Scan.objects.filter(exam__patient__split="test").values_list("pk", flat=True))
    for number, scan in enumerate(scans):
        Score.objects.filter(scan=scan).update(
            adequacy_probability=0.5 + (-1) ** number * number / 25
        )

    def order():
        Case.objects.all().delete()
        while case := cast.reader.next_case(cast.study):
            cast.reader.api("POST", f"cases/{case['id']}/skip/")
        return list(Case.objects.order_by("created_at").values_list("scan", flat=True))

    usual = order()
    cast.configure(least_sure_first=True)
    chosen = order()
    assert [scan for scan in chosen if scan not in tested] == [s for s in scans if s not in tested]
    assert [scan for scan in chosen if scan in tested] == [s for s in usual if s in tested]
