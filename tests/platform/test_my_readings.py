"""A person's list of their own readings, and editing from it."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone

from frontend.views import reading as reading_views
from labeling.readings import queue
from labeling.readings.models import Case, Exposure, Reading
from labeling.scans.models import Scan
from labeling.studies.models import Patient
from tests.platform.conftest import ADEQUATE
from tests.support.labels import import_label


def list_reading_ids(cast, member, query=""):
    page = member.page(cast.at(f"my-readings/{query}"))
    return [int(reading_id) for reading_id in re.findall(r'name="reading" value="(\d+)"', page)]


def open_for_editing(cast, member, reading_id):
    response = member.post(cast.at("my-readings/"), {"reading": reading_id})
    (case_id,) = parse_qs(urlsplit(response["Location"]).query)["case"]
    return member.api("GET", f"cases/{case_id}/").json()


def test_the_list_has_only_own_current_readings_newest_first_in_pages(cast, monkeypatch):
    monkeypatch.setattr(reading_views, "PAGE_SIZE", 2)
    scan_ids = [cast.upload() for _ in range(3)]
    cast.reader.read(scan_ids[0], last_frame=21)
    reading_ids = [cast.reader.read(scan_id)["id"] for scan_id in scan_ids]
    cast.second.read(scan_ids[0])
    assert list_reading_ids(cast, cast.reader) == [reading_ids[2], reading_ids[1]]
    assert list_reading_ids(cast, cast.reader, "?page=2") == [reading_ids[0]]


def test_a_reading_posted_to_the_api_can_be_edited_and_stays_blind(cast):
    cast.configure(assisted=True)
    scan_id = cast.upload()
    Patient.objects.update(split="train")
    cast.reader.read(scan_id, comment="First look")
    cast.second.read(scan_id, last_frame=33)
    (reading_id,) = list_reading_ids(cast, cast.reader)
    case = open_for_editing(cast, cast.reader, reading_id)
    assert (case["submitted"], case["draft"]["comment"]) == (True, "First look")
    assert cast.reader.submit(case, last_frame=22).json()["blind"]
    assert not Exposure.objects.exists()


def test_an_imported_label_can_be_edited_but_does_not_become_blind(cast):
    import_label(cast, cast.upload(), "reader")
    case = open_for_editing(cast, cast.reader, *list_reading_ids(cast, cast.reader))
    reading = cast.reader.submit(case, last_frame=22).json()
    assert (reading["last_frame"], reading["blind"]) == (22, False)


def test_an_imported_label_is_audited_under_the_importer(cast):
    scan_id = cast.upload()
    import_label(cast, scan_id, "reader")
    event = cast.study.events.get(action="imported a label")
    assert event.user == cast.owner.user
    assert event.subject == f"scan {scan_id} for user {cast.reader.user.pk} (reader)"
    assert not cast.study.events.filter(user=cast.reader.user).exists()


def test_a_hidden_repeat_is_listed_like_any_reading(cast, monkeypatch):
    monkeypatch.setattr(queue, "REPEAT_GAP", 0)
    monkeypatch.setattr(queue.secrets, "randbelow", lambda _: 1)
    cast.configure(repeat_percent=50)
    for index in range(3):
        cast.upload(patient=f"P{index}")
    while case := cast.reader.next_case(cast.study):
        cast.reader.submit(case)
    assert Reading.objects.filter(purpose="repeat").count() == 1
    cast.configure(repeat_percent=0)
    rows = re.findall(r"<tr>\s+<td.*?</tr>", cast.reader.page(cast.at("my-readings/")), re.DOTALL)
    anonymous_rows = {re.sub(r'value="\d+"|[\d-]+ \d\d:\d\d', "", row) for row in rows}
    assert (len(rows), len(anonymous_rows)) == (4, 1)


def test_the_list_marks_an_unsubmitted_change_until_it_is_discarded(cast):
    case = open_for_editing(cast, cast.reader, cast.reader.read(cast.upload())["id"])
    for version, last_frame, expected in ((0, 30, True), (1, 20, False)):
        draft = ADEQUATE | {"last_frame": last_frame, "version": version}
        cast.reader.api("PUT", f"cases/{case['id']}/draft/", **draft)
        assert ("Unsubmitted change" in cast.reader.page(cast.at("my-readings/"))) == expected


@pytest.mark.parametrize("cause", ["not yours", "privacy review", "locked for analysis"])
def test_a_reading_that_cannot_be_edited_gives_the_cause(cast, cause):
    reading_id = cast.reader.read(cast.upload())["id"]
    member = cast.second if cause == "not yours" else cast.reader
    Scan.objects.update(needs_review=cause == "privacy review")
    cast.configure(locked_at=timezone.now() if "locked" in cause else None)
    assert list_reading_ids(cast, member) == []
    response = member.post(cast.at("my-readings/"), {"reading": reading_id}, follow=True)
    assert cause in " ".join(map(str, response.context["messages"]))
    assert not Case.objects.exists()


def test_the_result_page_offers_to_edit_only_the_own_reading(cast):
    scan_id = cast.upload()
    reading_id = cast.reader.read(scan_id)["id"]
    cast.second.read(scan_id)
    page = cast.reader.page(f"/scans/{scan_id}/")
    assert re.findall(r'value="(\d+)">Edit my reading', page) == [str(reading_id)]


@pytest.mark.parametrize("next_url", ["https://example.invalid/", "javascript:void(0)"])
def test_the_room_returns_only_to_a_page_of_this_site(cast, next_url):
    assert 'data-return-url=""' in cast.reader.get(cast.at("read/"), {"next": next_url}).text
