"""Only an adjudicator replaces an adjudicator's decision."""

from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from labeling.jobs.models import Job
from labeling.readings.models import Dispute, Reading, ReferenceLabel
from tests.platform.conftest import Member
from tests.support.labels import import_label

DECISION = ("adjudication", 10, 25)


def get_reference():
    references = ReferenceLabel.objects.filter(current=True)
    return references.values_list("source", "first_frame", "last_frame").first()


@pytest.fixture
def scan_id(cast):
    """Return a scan that `reader` ended at frame 20, `second` at 30 and `judge` at 25."""
    cast.configure(readers_per_scan=2)
    scan_id = cast.upload()
    cast.reader.read(scan_id)
    cast.second.read(scan_id, last_frame=30)
    cast.judge.submit(cast.judge.next_case(cast.study), last_frame=25)
    assert get_reference() == DECISION
    return scan_id


@pytest.mark.parametrize("last_frame", [20, 40], ids=["copy", "new disagreement"])
def test_an_unblinded_edit_leaves_the_decision_and_the_reader_is_told(cast, scan_id, last_frame):
    assert "decision stands" in cast.second.page(f"/scans/{scan_id}/")
    assert cast.second.read(scan_id, last_frame=last_frame)["decision_stands"]
    assert (get_reference(), Dispute.objects.count()) == (DECISION, 0)
    assert "decision stands" in cast.second.page(cast.at("my-readings/"))


def test_a_later_unblinded_reader_leaves_the_decision(cast, scan_id):
    cast.owner.page(f"/scans/{scan_id}/")
    cast.owner.read(scan_id, last_frame=40)
    assert get_reference() == DECISION


def test_a_later_imported_label_leaves_the_decision(cast, scan_id):
    Member("third", cast.study, "reader")
    import_label(cast, scan_id, "third", 40)
    assert get_reference() == DECISION


def test_a_blind_edit_that_makes_readers_agree_leaves_the_decision(cast, scan_id):
    assert cast.second.read(scan_id, last_frame=20)["blind"]
    assert get_reference() == DECISION


def test_a_blind_reader_is_not_told_that_readers_disagreed(cast, scan_id):
    assert not cast.second.read(scan_id, last_frame=20)["decision_stands"]
    assert "decision stands" not in cast.second.page(cast.at("my-readings/"))


def test_reopening_a_dispute_and_then_copying_does_not_bypass_the_adjudicator(cast, scan_id):
    cast.second.read(scan_id, last_frame=40)
    cast.second.page(f"/scans/{scan_id}/")
    cast.second.read(scan_id, last_frame=20)
    assert get_reference() is None
    assert cast.judge.next_case(cast.study)["disputed"]


def test_the_same_decision_closes_a_reopened_dispute(cast, scan_id):
    cast.second.read(scan_id, last_frame=40)
    cast.judge.submit(cast.judge.next_case(cast.study), last_frame=25)
    assert (get_reference(), Dispute.objects.count()) == (DECISION, 0)


def test_opening_an_old_decision_keeps_a_reopened_dispute_in_the_queue(cast, scan_id):
    cast.second.read(scan_id, last_frame=40)
    cast.judge.post(cast.at("my-readings/"), {"reading": cast.judge.user.readings.get().pk})
    assert cast.judge.next_case(cast.study)["disputed"]


def test_more_readers_per_scan_leave_the_decision_until_all_have_read(cast, scan_id):
    cast.configure(readers_per_scan=4)
    cast.owner.read(scan_id, last_frame=40)
    assert get_reference() == DECISION


def test_an_adjudicator_revises_their_decision(cast, scan_id):
    case = cast.judge.api("GET", f"cases/{cast.judge.user.cases.get().pk}/").json()
    assert cast.judge.submit(case, last_frame=28).status_code == 201
    assert get_reference() == ("adjudication", 10, 28)


def run_upgrade_migration():
    migration = import_module("labeling.readings.migrations.0006_restore_adjudications")
    migration.enqueue_reference_derivation(apps, None)


def test_the_upgrade_restores_a_displaced_decision(cast, scan_id):
    cast.second.page(f"/scans/{scan_id}/")
    cast.second.read(scan_id)
    ReferenceLabel.objects.update(source="agreement", last_frame=20)
    ReferenceLabel.objects.get().readings.set(Reading.objects.filter(current=True, purpose="read"))
    run_upgrade_migration()
    cast.work()
    assert get_reference() == DECISION


def test_the_upgrade_skips_a_locked_study(cast, scan_id):
    cast.configure(locked_at=timezone.now())
    run_upgrade_migration()
    assert not Job.objects.filter(kind="derive references").exists()


@pytest.mark.parametrize(
    ("has_adjudicator", "expected"), [(True, None), (False, ("agreement", 10, 20))]
)
def test_copying_closes_a_dispute_only_if_nobody_can_adjudicate(cast, has_adjudicator, expected):
    cast.configure(readers_per_scan=2)
    if not has_adjudicator:
        cast.study.memberships.filter(role="adjudicator").delete()
    scan_id = cast.upload()
    cast.reader.read(scan_id)
    cast.second.read(scan_id, last_frame=30)
    cast.second.page(f"/scans/{scan_id}/")
    cast.second.read(scan_id)
    assert get_reference() == expected
    assert Dispute.objects.exists() == has_adjudicator
