from datetime import timedelta

from django.utils import timezone

from labeling.readings import queue
from labeling.readings.models import Case, Reading, ReferenceLabel


def scan_of(case):
    return Case.objects.get(pk=case["id"]).scan_id


def let_claims_lapse():
    Case.objects.exclude(expires_at=None).update(expires_at=timezone.now() - timedelta(seconds=1))


def act(cast, action, *scans, **fields):
    path = f"/studies/{cast.study.pk}/scans/"
    return cast.owner.post(path, {"action": action, "scans": scans, **fields}, follow=True)


def read_all(member, study):
    cases = []
    while case := member.next_case(study):
        assert member.submit(case).status_code == 201
        cases.append(case)
    return cases


def test_a_claim_keeps_a_scan_from_others_until_it_lapses(cast):
    cast.upload()
    mine = cast.reader.next_case(cast.study)
    assert cast.reader.next_case(cast.study)["id"] == mine["id"]
    assert cast.second.next_case(cast.study) is None
    let_claims_lapse()
    theirs = cast.second.next_case(cast.study)
    assert cast.reader.submit(mine).json()["code"] == "taken"
    assert cast.second.submit(theirs).status_code == 201
    assert Reading.objects.count() == 1


def test_a_lapsed_claim_that_nobody_took_can_still_be_submitted(cast):
    cast.upload()
    case = cast.reader.next_case(cast.study)
    let_claims_lapse()
    assert cast.reader.submit(case).status_code == 201


def test_the_case_fetched_ahead_is_held_only_briefly(cast):
    cast.upload(), cast.upload()
    ahead = cast.reader.next_case(cast.study, after=cast.reader.next_case(cast.study)["id"])
    brief = Case.objects.get(expires_at__lte=timezone.now() + queue.CLAIM_AHEAD)
    assert str(brief.pk) == ahead["id"]


def test_each_reader_gets_every_scan_once_in_an_order_of_their_own(cast):
    cast.configure(readers_per_scan=2)
    scans = [cast.upload() for _ in range(8)]
    first, second = (
        list(map(scan_of, read_all(who, cast.study))) for who in (cast.reader, cast.second)
    )
    assert sorted(first) == sorted(second) == scans
    assert len({tuple(first), tuple(second), tuple(scans)}) == 3
    assert cast.owner.next_case(cast.study) is None


def test_a_skipped_scan_goes_to_others_and_comes_back_on_request(cast):
    cast.configure(readers_per_scan=2)
    cast.upload()
    case = cast.reader.next_case(cast.study)
    cast.reader.api("POST", f"cases/{case['id']}/skip/")
    assert cast.reader.next_case(cast.study) is None
    cast.reader.post(f"/studies/{cast.study.pk}/read/")
    assert cast.reader.next_case(cast.study)["id"] == case["id"]
    cast.reader.api("POST", f"cases/{case['id']}/skip/")
    assert None not in (cast.second.next_case(cast.study), cast.owner.next_case(cast.study))


def test_a_coordinator_prioritises_assigns_reassigns_and_releases(cast):
    scans = [cast.upload() for _ in range(6)]
    act(cast, "urgent", scans[3])
    claimed = cast.reader.next_case(cast.study)
    assert scan_of(claimed) == scans[3]
    act(cast, "assign", scans[3], reader=cast.owner.user.pk)
    assert cast.reader.submit(claimed).json()["code"] == "taken"
    page = act(cast, "assign", scans[3], reader=cast.second.user.pk)
    assert (b"Assigned to second" in page.content, b"Assigned to owner" in page.content) == (
        True,
        False,
    )
    let_claims_lapse()
    assert scan_of(cast.owner.next_case(cast.study)) != scans[3]
    assert scan_of(cast.second.next_case(cast.study)) == scans[3]
    act(cast, "release", scans[3])
    assert scan_of(cast.reader.next_case(cast.study)) == scans[3]
    cast.reader.read(scans[0])
    assert (
        b"needs no reading from second"
        in act(cast, "assign", scans[0], reader=cast.second.user.pk).content
    )


def test_a_repeat_looks_like_any_case_and_never_counts_as_a_second_reader(cast, monkeypatch):
    monkeypatch.setattr(queue.secrets, "randbelow", lambda _: 1)
    cast.configure(readers_per_scan=2, repeat_percent=20)
    scans = [cast.upload() for _ in range(11)]
    cases = read_all(cast.reader, cast.study)
    order = list(map(scan_of, cases))
    assert (len(order), len({case["id"] for case in cases}), set(order)) == (13, 13, set(scans))
    for position, scan in enumerate(order):
        assert order.index(scan) == position or position - order.index(scan) > queue.REPEAT_GAP
    looks = {str(case | {"previous": None}).replace(case["id"], "") for case in cases}
    assert len(looks) == 1
    assert not ReferenceLabel.objects.exists()
    assert b"Inadequate" not in cast.reader.get(f"/studies/{cast.study.pk}/scans/").content


def test_a_reader_who_leaves_gives_up_their_assignments(cast):
    act(cast, "assign", cast.upload(), reader=cast.reader.user.pk)
    cast.owner.post(f"/studies/{cast.study.pk}/members/", {"username": "reader"})
    assert cast.second.next_case(cast.study) is not None
