"""A request that is repeated because its response was lost takes effect once."""

import pytest
from django.utils import timezone

from labeling.readings.models import Reading


@pytest.fixture
def case(cast):
    cast.upload()
    return cast.reader.next_case(cast.study)


def save_draft(cast, case, **draft):
    return cast.reader.api("PUT", f"cases/{case['id']}/draft/", version=case["version"], **draft)


def test_a_repeated_post_stores_and_audits_one_reading(cast):
    scan_id = cast.upload()
    assert cast.reader.read(scan_id) == cast.reader.read(scan_id)
    assert (Reading.objects.count(), cast.study.events.filter(action="read").count()) == (1, 1)


def test_returning_to_an_earlier_answer_adds_a_revision(cast):
    scan_id = cast.upload()
    for last_frame in (20, 21, 20):
        cast.reader.read(scan_id, last_frame=last_frame)
    assert (Reading.objects.count(), Reading.objects.get(current=True).last_frame) == (3, 20)


@pytest.mark.parametrize("is_locked", [False, True])
def test_a_repeated_case_submission_returns_the_stored_reading(cast, case, is_locked):
    first_response = cast.reader.submit(case, seconds=4)
    cast.configure(locked_at=timezone.now() if is_locked else None)
    second_response = cast.reader.submit(case, seconds=9)
    assert (second_response.status_code, second_response.json()) == (201, first_response.json())
    assert Reading.objects.count() == 1


def test_another_answer_with_a_stale_version_is_a_conflict(cast, case):
    cast.reader.submit(case)
    assert cast.reader.submit(case, last_frame=21).json()["code"] == "changed"


def test_a_repeated_draft_returns_the_same_version(cast, case):
    assert [save_draft(cast, case, first_frame=3).json() for _ in range(2)] == [{"version": 1}] * 2


def test_another_draft_with_a_stale_version_is_a_conflict(cast, case):
    save_draft(cast, case, first_frame=3)
    assert save_draft(cast, case, first_frame=4).json()["code"] == "changed"
