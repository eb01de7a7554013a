"""No route gives an answer to someone who is blind to it."""

import re

import pytest

from labeling.readings.models import Exposure
from labeling.scoring.models import Score
from tests.support.routes import build_route_urls
from tests.support.scans import as_nifti, simulated

COMMENT = "a-planted-comment"


@pytest.fixture
def scan(cast):
    """A scored scan that ``second`` has read and ``reader`` has claimed."""
    cast.configure(readers_per_scan=3)
    scan = cast.upload(as_nifti(simulated(20)[0]), site="North")
    Score.objects.update(fhc3d_pct=77.7, adequacy_probability=0.7771)
    cast.second.read(scan, first_frame=13, last_frame=57, comment=COMMENT)
    cast.reader.next_case(cast.study)
    return scan


@pytest.fixture
def urls(cast, scan):
    return build_route_urls(cast, scan)


def leaks(client, urls):
    secrets = re.compile(
        rf"77\.7|0\.7771|{COMMENT}|13\u201357|last_frame\W+57|head_radii|good.>Adequate<|1 adequate"
    )
    responses = (
        (name, send(url)) for name, url in urls.items() for send in (client.get, client.post)
    )
    return {
        name for name, got in responses if secrets.search(got.getvalue().decode(errors="replace"))
    }


@pytest.mark.parametrize("who", ["reader", "judge", "observer", "elsewhere"])
def test_no_route_gives_a_reader_an_answer_before_their_own(cast, urls, who):
    assert leaks(getattr(cast, who), urls) == set()
    assert not Exposure.objects.exists()


def test_after_submitting_a_reader_sees_the_answers_and_a_later_edit_is_not_blind(cast, scan, urls):
    assert cast.reader.read(scan)["blind"]
    del urls["sign-out"], urls["invitation"]
    assert leaks(cast.reader, urls) == {
        "scan",
        "scans",
        "study",
        "outcome",
        "api:scan",
    }
    assert cast.reader.read(scan, last_frame=21)["saw_model"]


def test_a_coordinator_who_reads_stays_blind_everywhere_but_on_the_scan_itself(cast, scan, urls):
    opening = {name: urls.pop(name) for name in ("scan", "api:scan", "export", "pair")}
    del urls["sign-out"], urls["exam-report"]
    assert leaks(cast.owner, urls) == set()
    assert not Exposure.objects.exists()
    del opening["pair"]
    for name, url in opening.items():
        Exposure.objects.all().delete()
        assert leaks(cast.owner, {name: url}) == {name}
        assert not cast.owner.read(scan)["blind"], name


def test_asking_to_see_scores_in_lists_is_recorded(cast, scan, urls):
    cast.owner.post(urls["show-scores"], {"shown": "on"})
    assert b"77.7" in cast.owner.get(urls["scans"]).content
    assert cast.owner.read(scan)["saw_model"]


def test_exporting_scores_is_recorded_and_a_code_cannot_become_a_formula(cast):
    scan = cast.upload(patient="=1+1")
    table = cast.owner.post(f"/studies/{cast.study.pk}/exports/scores.csv").content.decode(
        "utf-8-sig"
    )
    assert table.splitlines()[1].startswith(f"{scan},'=1+1,")
    assert cast.owner.read(scan)["saw_model"]


def test_lists_leave_a_scan_that_was_read_to_be_measured_blind(cast, scan):
    cast.reader.read(scan)
    for url in (cast.at(""), cast.at("scans/"), f"/api/v1/studies/{cast.study.pk}/scans/"):
        assert "77.7" not in cast.reader.page(url)
    assert f'"scan": {scan}' in cast.reader.page(cast.at("measure/0/"))


def test_a_reader_can_ask_for_the_scores_of_only_the_scans_that_they_have_read(cast, scan):
    cast.reader.post(cast.at("show-scores/"), {"shown": "on"})
    assert "77.7" not in cast.reader.page(cast.at("scans/"))
    cast.reader.read(scan)
    assert "77.7" in cast.reader.page(cast.at("scans/"))


def test_an_api_list_can_ask_for_scores(cast, scan):
    url = f"/api/v1/studies/{cast.study.pk}/scans/?show_scores="
    assert cast.owner.get(url + "maybe").status_code == 400
    assert cast.owner.get(url + "true").json()["results"][0]["score"]["fhc3d_pct"] == 77.7
    assert cast.owner.read(scan)["saw_model"]


def test_someone_with_two_roles_can_turn_show_scores_off(cast, scan):
    cast.owner.post(cast.at("show-scores/"), {"shown": "on"})
    cast.owner.post(cast.at("show-scores/"))
    assert "77.7" not in cast.owner.page(cast.at("scans/"))


def test_show_scores_does_not_use_up_hidden_repeats(cast, scan):
    cast.configure(repeat_percent=10)
    cast.reader.read(scan)
    cast.reader.post(cast.at("show-scores/"), {"shown": "on"})
    assert "77.7" not in cast.reader.page(cast.at("scans/"))
