import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.readings.answers import Answer, agreement
from labeling.readings.models import Dispute, Reading, ReferenceLabel

INADEQUATE = {"adequate": False, "first_frame": None, "last_frame": None, "reasons": ["labrum"]}


def reference():
    labels = ReferenceLabel.objects.filter(current=True)
    return labels.values_list("source", "first_frame", "last_frame").first()


def test_a_bad_body_gets_400_and_names_its_field(cast):
    path = f"scans/{cast.upload()}/readings/"
    for body, field in [
        ({}, "adequate"),
        ({"adequate": True}, "first_frame"),
        ({"adequate": True, "first_frame": 0, "last_frame": 3}, "first_frame"),
        ({"adequate": True, "first_frame": 1, "last_frame": 41}, "last_frame"),
        ({"adequate": True, "first_frame": 9, "last_frame": 8}, "last_frame"),
        ({"adequate": True, "first_frame": 1.5, "last_frame": 8}, "first_frame"),
        ({"adequate": True, "first_frame": 1, "last_frame": 8, "best_frame": 9}, "best_frame"),
        ({"adequate": True, "first_frame": 1, "last_frame": 8, "reasons": ["ilium"]}, "reasons"),
        ({"adequate": False}, "reasons"),
        ({"adequate": False, "reasons": ["blurry"]}, "reasons"),
        ({"adequate": False, "reasons": ["ilium"], "first_frame": 2}, "first_frame"),
    ]:
        response = cast.reader.api("POST", path, **body)
        assert (response.status_code, field in response.json()) == (400, True), body
    assert "adequate" in cast.reader.post(f"/api/v1/{path}", {"reasons": "ilium"}).json()
    assert not Reading.objects.exists()


def test_a_scan_that_is_not_ready_cannot_be_read(cast):
    scan = cast.post_file(b"junk").json()["id"]
    response = cast.owner.api("POST", f"scans/{scan}/readings/", **INADEQUATE)
    assert response.json() == {"detail": "The scan cannot be read: its status is processing."}


def test_changing_a_reading_rederives_the_reference_and_keeps_history(cast):
    scan = cast.upload()
    cast.reader.read(scan)
    cast.reader.read(scan, last_frame=40)
    assert reference() == ("lone", 10, 40)
    assert (Reading.objects.count(), ReferenceLabel.objects.count()) == (2, 2)


def test_agreeing_readers_give_the_median_rounded_outward(cast):
    cast.configure(readers_per_scan=2)
    scan = cast.upload()
    cast.reader.read(scan)
    assert reference() is None
    cast.second.read(scan, first_frame=13, last_frame=25)
    assert reference() == ("agreement", 11, 23)


@given(
    st.lists(st.tuples(st.integers(1, 30), st.integers(0, 30)), min_size=1, max_size=5),
    st.integers(0, 30),
)
def test_agreement_lies_among_the_answers_and_ignores_their_order(ranges, tolerance):
    firsts, lasts = [first for first, _ in ranges], [sum(pair) for pair in ranges]
    answers = [
        Answer(adequate=True, first_frame=a, last_frame=b)
        for a, b in zip(firsts, lasts, strict=True)
    ]
    agreed = agreement(answers, tolerance)
    assert agreed == agreement(answers[::-1], tolerance)
    assert (agreed is None) == (max(max(firsts) - min(firsts), max(lasts) - min(lasts)) > tolerance)
    if agreed:
        assert min(firsts) <= agreed.first_frame <= max(firsts)
        assert max(min(lasts), agreed.first_frame) <= agreed.last_frame <= max(lasts)


@pytest.mark.parametrize("other", [{"last_frame": 26}, INADEQUATE])
def test_a_dispute_goes_to_an_adjudicator_who_did_not_read_the_scan(cast, other):
    cast.configure(readers_per_scan=2)
    cast.study.memberships.create(user=cast.reader.user, role="adjudicator")
    scan = cast.upload()
    cast.reader.read(scan)
    assert cast.judge.next_case(cast.study) is None
    cast.second.read(scan, **other)
    assert (reference(), cast.reader.next_case(cast.study)) == (None, None)
    case = cast.judge.next_case(cast.study)
    assert [one["last_frame"] for one in case["disputed"]] == [20, other["last_frame"]]
    assert cast.judge.submit(case, last_frame=22).json()["blind"] is False
    assert (reference(), Dispute.objects.count()) == (("adjudication", 10, 22), 0)

    cast.second.read(scan, **other, comment="Only a remark")
    assert reference() == ("adjudication", 10, 22)
    cast.second.read(scan, last_frame=39)
    assert reference() is None, "the decision weighed a reading that no longer stands"
    case = cast.judge.next_case(cast.study)
    assert case["disputed"][1]["last_frame"] == 39
    cast.second.read(scan, last_frame=40)
    assert "A reading of it has changed" in cast.judge.submit(case).json()["detail"]


def test_a_wider_tolerance_settles_a_dispute(cast):
    scan = cast.upload()
    cast.reader.read(scan)
    cast.second.read(scan, last_frame=30)
    settings = {"name": "Hips", "method": "learned", "readers_per_scan": 1, "repeat_percent": 0}
    cast.owner.post(f"/studies/{cast.study.pk}/settings/", settings | {"tolerance_frames": 10})
    cast.work()
    assert (reference(), Dispute.objects.count()) == (("agreement", 10, 25), 0)
