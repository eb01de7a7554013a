"""An edit made from a page that a colleague's save has outdated is refused."""

from dataclasses import dataclass

import pytest

from labeling.scans.models import Revision, Scan
from labeling.studies.models import Exam, Patient, Study
from labeling.studies.services import get_roles
from tests.platform.conftest import Member
from tests.support.forms import read_form


@dataclass
class Edit:
    model: type
    page: str
    colleague_change: dict
    own_change: dict
    action_url: str = ""
    button: str = ""


EDITS = {
    "consent": Edit(Patient, "/patients/{patient}/", {"consent": "given"}, {"sex": "male"}),
    "syndrome": Edit(Patient, "/patients/{patient}/", {"genetic_syndrome": True}, {"breech": True}),
    "exam": Edit(
        Exam, "/patients/{patient}/", {"left_finding": "lax"}, {"site": "North"}, "/exams/{exam}/"
    ),
    "settings": Edit(Study, "/studies/{study}/settings/", {"readers_per_scan": 2}, {"name": "New"}),
    "retraining": Edit(
        Study,
        "/studies/{study}/models/",
        {"train_after_labels": 0},
        {"train_every_days": 7},
        "/studies/{study}/retraining/",
    ),
    "details": Edit(
        Scan, "/scans/{scan}/details/", {"side": "right"}, {"operator": "Ada"}, button="details"
    ),
    "spacing": Edit(
        Revision, "/scans/{scan}/details/", {"row_mm": 0.3}, {"frame_mm": 0.2}, button="spacing"
    ),
}


@pytest.fixture(params=EDITS)
def edit(request):
    return EDITS[request.param]


@pytest.fixture
def open_form(cast, edit):
    scan = Scan.objects.get(pk=cast.upload())
    ids = {"scan": scan.pk, "exam": scan.exam_id, "patient": scan.exam.patient_id}
    ids["study"] = cast.study.pk

    def open_form(member):
        values = read_form(member.page(edit.page.format(**ids)), next(iter(edit.own_change)))
        url = (edit.action_url or edit.page).format(**ids)
        return lambda change: member.post(
            url, values | change | {"action": edit.button}, follow=True
        )

    return open_form


def is_stored(edit, change):
    return edit.model.objects.filter(**change).exists()


def test_a_stale_form_is_refused_and_keeps_the_colleagues_change(cast, edit, open_form):
    submit_stale_form = open_form(cast.owner)
    open_form(Member("colleague", cast.study, "coordinator"))(edit.colleague_change)
    response = submit_stale_form(edit.own_change)
    assert "Nothing was saved" in response.text
    assert is_stored(edit, edit.colleague_change)
    assert not is_stored(edit, edit.own_change)


def test_the_edit_is_saved_from_a_reloaded_page(cast, edit, open_form):
    open_form(cast.owner)(edit.colleague_change)
    open_form(cast.owner)(edit.own_change)
    assert is_stored(edit, edit.colleague_change | edit.own_change)


def test_submitting_a_form_twice_is_no_conflict(cast, edit, open_form):
    submit_form = open_form(cast.owner)
    submit_form(edit.own_change)
    assert "Nothing was saved" not in submit_form(edit.own_change).text


def test_a_stale_row_of_roles_is_refused(cast):
    form = read_form(cast.owner.page(cast.at("members/")), "username", "reader")
    cast.owner.post(cast.at("members/"), form | {"roles": ["observer"]})
    response = cast.owner.post(
        cast.at("members/"), form | {"roles": ["reader", "adjudicator"]}, follow=True
    )
    assert "someone set the roles of reader to observer" in response.text
    assert get_roles(cast.study, cast.reader.user) == (["observer"], "")
