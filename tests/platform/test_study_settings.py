"""Members and scanner profiles."""

from labeling.studies.services import get_roles
from tests.platform.conftest import Member


def add_member(cast, username, **fields):
    fields |= {"username": username, "add": "yes"}
    return cast.owner.post(cast.at("members/"), fields, follow=True)


def test_adding_a_member_again_keeps_their_roles_and_site(cast):
    operator = cast.operator.user
    add_member(cast, "operator", roles=["reader"])
    roles, site = get_roles(cast.study, operator)
    assert sorted(roles) == ["operator", "reader"]
    assert site == "North"


def test_adding_a_member_with_no_role_removes_nobody(cast):
    assert "Tick at least one role" in add_member(cast, "reader").text
    assert get_roles(cast.study, cast.reader.user) == (["reader"], "")


def test_adding_an_operator_again_does_not_move_them(cast):
    operator = cast.operator.user
    assert "operator at North" in add_member(cast, "operator", roles=["operator"], site="X").text
    assert get_roles(cast.study, operator) == (["operator"], "North")


def test_someone_with_two_roles_can_turn_scores_off(cast):
    member = Member("both", cast.study, "coordinator", "reader")
    cast.study.memberships.filter(user=member.user).update(lists_scores=True)
    member.post(cast.at("show-scores/"))
    assert not cast.study.memberships.filter(user=member.user, lists_scores=True).exists()


def test_a_profile_with_only_a_name_is_refused_and_removes_nothing(cast):
    cast.study.scanners.create(name="Room 1", row_mm=0.1, column_mm=0.1)
    response = cast.owner.post(cast.at("scanners/"), {"profile-name": "Room 1"}, follow=True)
    assert "was not saved: give its spacing" in response.text
    assert cast.study.scanners.get().row_mm == 0.1


def test_a_profile_can_be_removed(cast):
    cast.study.scanners.create(name="Room 1", row_mm=0.1, column_mm=0.1)
    cast.owner.post(cast.at("scanners/"), {"profile-name": "Room 1", "remove": "yes"})
    assert not cast.study.scanners.exists()


def test_a_profile_is_not_overwritten_by_another_of_its_name(cast):
    cast.study.scanners.create(name="Room 1", row_mm=0.1, column_mm=0.1)
    fields = {"profile-name": "Room 1", "profile-row_mm": 0.3, "profile-column_mm": 0.3}
    response = cast.owner.post(cast.at("scanners/"), fields, follow=True)
    assert "exists with another spacing" in response.text
    assert cast.study.scanners.get().row_mm == 0.1
