"""Operators' sites and the audit trail."""

import pytest
from django.db import IntegrityError, transaction

from labeling.scans.models import Scan
from labeling.studies.models import Exam
from tests.platform.conftest import Member


def ids(member, cast):
    return [
        one["id"] for one in member.api("GET", f"studies/{cast.study.pk}/scans/").json()["results"]
    ]


def test_an_operator_sees_their_own_sites_results_and_no_reading(cast):
    north = cast.upload(by=cast.operator, site="South")
    south = cast.upload(by=cast.elsewhere)
    assert (ids(cast.operator, cast), ids(cast.elsewhere, cast)) == ([north], [south])
    assert set(Scan.objects.values_list("exam__site", "operator")) == {
        ("North", "operator"),
        ("South", "elsewhere"),
    }
    cast.reader.read(north, comment="a-comment")
    assert "Scan again" in cast.operator.page(f"/scans/{north}/outcome/")
    assert "a-comment" not in cast.operator.page(f"/scans/{north}/")


def test_an_operator_who_reads_stays_blind_to_other_sites(cast):
    both = Member("both", cast.study, "operator", "reader", site="North")
    north, south = cast.upload(site="North"), cast.upload(site="South")
    assert [bool(both.api("GET", f"scans/{scan}/").json()["score"]) for scan in (north, south)] == [
        True,
        False,
    ]
    assert [both.read(scan)["blind"] for scan in (north, south)] == [False, True]


def test_the_audit_trail_can_be_filtered_and_exported_but_never_changed(cast):
    scan = cast.upload()
    cast.reader.read(scan)
    cast.owner.page(f"/scans/{scan}/")
    cast.owner.post(cast.at("members/"), {"username": "judge", "roles": ["observer"]})

    def actions(query=""):
        lines = cast.owner.post(cast.at(f"audit/?{query}")).text.splitlines()[1:]
        return [line.split(",")[2] for line in lines]

    assert actions() == ["exported", "set roles", "viewed a result", "read", "uploaded"]
    assert actions(f"subject=scan {scan}&user=reader") == ["read"]
    assert actions("until=2020-01-01") == []
    assert "1 event<" in cast.owner.page(cast.at("audit/?action=read"))
    for change in (lambda: cast.study.events.update(action=""), cast.study.events.all().delete):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            change()


def test_an_operator_cannot_take_over_an_exam_or_see_those_without_a_site(cast):
    cast.upload(exam="6w", age_days=43)
    added = cast.upload(by=cast.elsewhere, exam="6w")
    assert (ids(cast.elsewhere, cast), Exam.objects.get().site) == ([added], "")
    assert ids(Member("nowhere", cast.study, "operator"), cast) == []
