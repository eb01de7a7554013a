import csv
import html
import io
import re
from datetime import timedelta

import openpyxl
import pytest
from django.utils import timezone

from labeling.jobs.models import Job
from labeling.readings.blinding.selections import SELECTIONS
from labeling.readings.models import Exposure
from labeling.reports.dashboards import DASHBOARDS
from labeling.reports.hip_values import get_hip_values
from labeling.reports.listing import Search, find
from labeling.reports.scope import Scope
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.models import Exam
from tests.platform.conftest import INADEQUATE
from tests.support.large_study import fill

PAGES = ["", "scans/", "patients/", "models/", "audit/", *(f"dashboards/{n}/" for n in DASHBOARDS)]


@pytest.fixture(autouse=True)
def _unblinded(cast):
    cast.study.memberships.update(lists_scores=True)


def table(cast, path):
    text = cast.owner.get(cast.at(f"dashboards/{path}")).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def listed(cast, query):
    return [
        int(n) for n in re.findall(r'id="scan-(\d+)"', cast.owner.page(cast.at(f"scans/?{query}")))
    ]


def attention(cast):
    items = re.findall(
        r'id="attention-\d+" href="[^"?]*\??([^"]*)">([^<]*)', cast.owner.page(cast.at(""))
    )
    return {text: html.unescape(query) for query, text in items}


@pytest.mark.parametrize("scans", [0, 8, 96])
def test_every_page_and_every_file_that_it_links_to_opens_and_none_says_nan(cast, scans):
    if scans:
        fill(cast.study, scans)
    for page in (*PAGES, *(f"scans/?show={name}" for name in SELECTIONS)):
        text = cast.owner.page(cast.at(page))
        assert not re.search(r"\b(nan|inf|None)\b", text), page
        for link in set(
            re.findall(r'(?:href|src)="(/studies/[^"]+\.(?:csv|svg\?shown)[^"]*)"', text)
        ):
            assert not re.search(r"\bnan\b", cast.owner.page(html.unescape(link)), re.I), link


def test_agreement_counts_each_readers_last_blind_answer_and_no_other(cast):
    cast.configure(readers_per_scan=2)
    scans = [cast.upload() for _ in range(5)]
    for scan, (first, second) in zip(
        scans,
        [
            ({}, {"first_frame": 12, "last_frame": 24}),
            ({}, {}),
            (INADEQUATE, INADEQUATE),
            ({}, INADEQUATE),
        ],
        strict=False,
    ):
        cast.reader.read(scan, **first)
        cast.second.read(scan, **second)
    cast.reader.page(f"/scans/{scans[3]}/")
    cast.reader.read(scans[3], **INADEQUATE)
    cast.reader.read(scans[4])
    cast.owner.page(f"/scans/{scans[4]}/")
    cast.owner.read(scans[4], **INADEQUATE)
    between, within, model = table(cast, "agreement/agreement.csv")
    figures = [float(between[name]) for name in list(between)[1:]]
    # Fleiss: 3 of 4 agree, against (5/8)² + (3/8)² by chance. The ranges share 9 of 15, and all.
    assert figures == pytest.approx([4, 75, 7 / 15, 1, 2, 0.75, 80])
    assert (within["pairs"], model["pairs"], float(model["kappa"])) == ("0", "9", pytest.approx(0))
    assert "1 others are left out" in cast.owner.page(cast.at("dashboards/agreement/"))


def test_filters_narrow_a_figure_and_its_link_lists_the_same_scans(cast):
    fill(cast.study, 96)
    exam = Exam.objects.order_by("day")[6]
    query = f"site={exam.site}&since={exam.day}"
    wanted = Scan.objects.filter(exam__site=exam.site, exam__day__gte=exam.day)
    rows = table(cast, f"quality/operators.csv?{query}")
    assert sum(int(row["scans"]) for row in rows) == wanted.count() == 16
    page = cast.owner.page(cast.at(f"dashboards/quality/?{query}"))
    link = html.unescape(re.search(r'scans/\?([^"]*)">Operator', page)[1])
    assert set(listed(cast, link)) == {
        one.pk for one in wanted.filter(operator=rows[0]["operator"])
    }
    assert listed(cast, "eligible=on") == []
    assert cast.owner.get(cast.at("dashboards/quality/?since=31/12/2026")).status_code == 400


def test_a_new_operators_poor_scans_show_after_their_first_visit(cast):
    fill(cast.study, 96)
    assert not any("Only" in item for item in attention(cast))
    for number in range(8):
        scan = cast.upload(patient="new", operator="Newcomer $x$")
        Score.objects.filter(scan=scan).update(adequate=number < 2)
    (alert,) = (item for item in attention(cast) if "Only" in item)
    assert alert.startswith("Only 2 of the last 8 scans by Newcomer $x$ are adequate")
    assert len(listed(cast, attention(cast)[alert])) == 6
    assert "Newcomer $x$" in cast.owner.page(cast.at("dashboards/quality/trend.svg"))


def test_what_needs_attention_leads_to_its_scans_and_goes_once_it_is_put_right(cast):
    poor, alone, refused = (
        cast.upload(),
        cast.upload(side="right", manoeuvre="stressed"),
        cast.upload(b"x"),
    )
    stressed = cast.upload(manoeuvre="stressed")
    Score.objects.exclude(scan=poor).update(adequate=True, fhc3d_pct=50)
    Score.objects.filter(scan=stressed).update(decentred=True)
    assert {text: listed(cast, query) for text, query in attention(cast).items()} == {
        "1 scan with a decentred hip": [stressed],
        "1 refused upload": [refused],
        "1 rescan owed": [poor],
        "1 incomplete pair": [alone],
    }
    assert "No scoring worker is running" in cast.owner.page(cast.at(""))
    for scan in (cast.upload(), cast.upload(side="right")):
        cast.reader.read(scan)
    cast.owner.post(cast.at("scans/"), {"action": "dealt", "scans": [stressed, refused]})
    assert list(attention(cast)) == ["2 paired volumes without FHC3D, for a reader to measure"]
    Score.objects.update(fhc3d_pct=50)
    assert attention(cast) == {}
    Score.objects.filter(scan=alone).update(current=False)
    Job.objects.filter(kind="score", target=alone).update(state="failed")
    assert list(attention(cast)) == ["1 scan that could not be scored"]


def test_sorting_or_selecting_by_a_score_gives_none_away(cast):
    scans = [cast.upload() for _ in range(3)]
    for scan, value in zip(scans, (50, None, 70), strict=True):
        Score.objects.filter(scan=scan).update(fhc3d_pct=value)
    cast.study.memberships.update(lists_scores=False)
    assert listed(cast, "sort=-fhc3d") == listed(cast, "show=inadequate") == []
    for query in ("sort=fhc3d", "show=adequate", "show=inadequate"):
        assert "leaves out 3 scans" in cast.owner.page(cast.at(f"scans/?{query}"))
    assert "hidden while you are blind" in cast.owner.page(cast.at(""))
    assert not Exposure.objects.exists()
    cast.study.memberships.update(lists_scores=True)
    assert listed(cast, "sort=-fhc3d") == [scans[2], scans[0], scans[1]]
    assert listed(cast, f"patient=%23{scans[1]}") == [scans[1]]


def test_a_roster_gives_consent_eligibility_and_findings(cast):
    roster = b"""patient,exam date,age days,side,finding,consent,syndrome,sex,breech
A,2026-03-01,40,L,Lax,yes,no,F,yes
A,2026-03-01,40,R,not reducible,,,,
B,2026-03-02,200,,,pending,no,M,no
C,2026-03-03,30,,,,,F,
"""
    cast.owner.post(
        cast.at("tables/"), {"kind": "roster", "table": io.BytesIO(roster), "import": 1}
    )
    assert Exam.objects.values_list("left_finding", "right_finding").get(patient__code="A") == (
        "lax",
        "not_reducible",
    )
    rows = table(cast, "enrolment/consent.csv") + table(cast, "enrolment/demographics.csv")
    counts = {row["characteristic"]: (row["patients"], row["known"]) for row in rows}
    assert counts["Consent given"] == counts["Eligible"] == counts["Not eligible"] == ("1", "3")
    assert (counts["Sex: female"], counts["Breech presentation"]) == (("2", "3"), ("1", "2"))
    assert table(cast, "enrolment/sites.csv?eligible=on")[0]["patients"] == "1"


def test_a_table_as_xlsx_keeps_text_as_text_and_has_its_dictionary(cast):
    for name in ("=1+1", "{=SUM(1)}"):
        cast.upload(operator=name)
    content = cast.owner.get(cast.at("dashboards/quality/operators.xlsx")).content
    data, dictionary = openpyxl.load_workbook(io.BytesIO(content))
    assert [(cell.value, cell.data_type) for cell in data["A"][1:]] == [
        ("=1+1", "s"),
        ("{=SUM(1)}", "s"),
    ]
    assert [cell.value for cell in dictionary["A"][1:]] == [cell.value for cell in data[1]]
    assert cast.owner.get(cast.at("dashboards/quality/trend.png")).content.startswith(b"\x89PNG")


def test_the_backlog_and_the_expected_finish(cast):
    cast.configure(readers_per_scan=2)
    scans = [cast.upload() for _ in range(4)]
    for scan, seconds in zip(scans, (10, 30), strict=False):
        cast.reader.read(scan, seconds=seconds)
    (row,) = table(cast, "labelling/backlog.csv")
    assert (row["backlog"], row["pace"], row["seconds"]) == ("6", "2.0", "20.0")
    assert row["finish"] == str(timezone.localdate() + timedelta(days=3))


def test_the_models_reasons_count_until_a_scan_has_a_label_and_a_small_group_is_hidden(cast):
    scans = [cast.upload(operator="A" if number else "B") for number in range(6)]
    cast.reader.read(scans[1], **INADEQUATE)
    rows = table(cast, "quality/operator-reasons.csv")
    assert [(row["operator"], row["ilium"], row["other"]) for row in rows] == [
        ("A", "1", "4"),
        ("B", "0", "1"),
    ]
    assert "B" not in [
        line[0]
        for line in cast.observer.page(cast.at("dashboards/quality/operators.csv")).splitlines()
    ]


def test_the_links_of_pairs_and_retests_list_exactly_the_scans_behind_them(cast):
    fill(cast.study, 96)
    hips = int(table(cast, "dynamic/repeatability.csv")[0]["n"])
    values = get_hip_values(Scope(cast.access))
    pair_count, neutral_count = (
        values[column].list.len().sum() for column in ("pair_neutral_scans", "neutral_scans")
    )
    found = [
        len(find(Scope(cast.access), Search(show=name)).ids)
        for name in ("retested", "left-out", "paired", "neutral")
    ]
    assert found == [4 * hips, 96 - 4 * hips, 2 * pair_count, neutral_count]


def test_a_date_filter_makes_no_operator_new(cast):
    fill(cast.study, 160)
    since = {row["operator"]: row["since"] for row in table(cast, "quality/operators.csv")}
    rows = table(cast, f"quality/operators.csv?since={Exam.objects.latest('day').day}")
    assert [(row["since"], row["first_week_pct"]) for row in rows] == [
        (since[rows[0]["operator"]], "")
    ]


def test_one_scan_that_cannot_be_scored_does_not_hold_up_rescoring(cast):
    scans = [Scan.objects.get(pk=cast.upload()) for _ in range(3)]
    scans[1].stored.file.delete(save=False)
    cast.configure(method="classical")
    assert "3 scans have a score from other" in cast.owner.page(cast.at("models/"))
    cast.owner.post(cast.at("rescoring/"))
    cast.work()
    assert [scan.scores.count() for scan in scans] == [2, 1, 2]
    assert listed(cast, attention(cast)["1 scan that could not be scored"]) == [scans[1].pk]
