import re
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from labeling.studies.accounts import begin_reset, create_account, issue_token
from labeling.studies.models import Invitation, User
from tests.platform.conftest import Member

PASSWORD = "a long way round"


@pytest.fixture
def ada(db):
    return create_account(name="ada", password=PASSWORD)


@pytest.fixture
def administrator(db):
    member = Member("root")
    User.objects.filter(pk=member.user.pk).update(is_superuser=True)
    return member


def sign_in(name="ada", password=PASSWORD, **more):
    client = Client()
    client.answer = client.post("/sign-in/", {"username": name, "password": password, **more})
    return client


def is_in(client):
    return client.get("/api/v1/studies/").status_code == 200


def link_on(page):
    return re.search(r"http://testserver(/[^<]+)</code>", page.text)[1]


def code(drift=0):
    return f"{totp(TOTPDevice.objects.get().bin_key, drift=drift):06}"


def test_an_invitation_makes_one_account_with_its_roles_and_is_stored_hashed(cast):
    link = link_on(
        cast.owner.post(cast.at("invitations/"), {"roles": ["operator"], "site": "North"})
    )
    assert link.split("/")[2] not in str(Invitation.objects.values())
    chosen = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}
    assert "too short" in Client().post(link, chosen | {"password1": "x1", "password2": "x1"}).text
    Client().post(link, chosen)
    newcomer = sign_in("new")
    assert "filed under North" in newcomer.get(cast.at("upload/")).text
    own = newcomer.post("/", {"name": "Mine"})["Location"]
    assert (
        "cannot invite"
        in newcomer.post(f"{own}invitations/", {"roles": ["reader"]}, follow=True).text
    )
    assert Client().post(link, chosen | {"username": "another"}).status_code == 404
    assert cast.study.events.filter(action="joined", subject__endswith="operator at North").exists()


@pytest.mark.parametrize("ending", ["time", "revocation", "its sender's role"])
def test_an_invitation_ends_with(cast, ending):
    link = link_on(cast.owner.post(cast.at("invitations/"), {"roles": ["reader"]}))
    assert "Join as outsider" in cast.outsider.page(link)
    if ending == "time":
        Invitation.objects.update(expires_at=timezone.now())
    elif ending == "revocation":
        cast.owner.post(cast.at(f"invitations/{Invitation.objects.get().pk}/"))
    else:
        cast.study.memberships.filter(role="coordinator").delete()
    assert cast.outsider.post(link).status_code == cast.outsider.get(cast.at("")).status_code == 404


def test_five_wrong_passwords_block_a_name_however_it_is_spelt_until_a_reset(ada, administrator):
    before = sign_in()
    for name in ("ada", " ada", "ada ", "\uff41da", "ada"):
        sign_in(name, "wrong")
    assert sign_in().answer.status_code == 429
    link = link_on(administrator.post(f"/accounts/{ada.pk}/", {"action": "reset"}))
    browser, chosen = (
        Client(),
        dict.fromkeys(("new_password1", "new_password2"), "another long way"),
    )
    browser.post(browser.get(link)["Location"], chosen)
    assert (is_in(browser), is_in(before)) == (False, False)
    assert is_in(sign_in(password="another long way"))
    assert "has been used" in Client().get(link).text


def test_a_code_is_needed_once_it_is_set_up_and_works_once(
    ada, administrator, settings, monkeypatch
):
    now = time.time()
    monkeypatch.setattr("time.time", lambda: now)  # A code would expire at a 30-second boundary.
    settings.OTP_TOTP_THROTTLE_FACTOR = 0
    first = sign_in()
    first.get("/account/two-step/")
    assert "wrong or used" in first.post("/account/two-step/", {"code": "000000x"}).text
    assert is_in(sign_in())
    first.post("/account/two-step/", {"code": code(-1)})
    fresh = code()
    assert [is_in(sign_in(code=given)) for given in ("", "12345x", fresh, fresh)] == [
        False,
        False,
        True,
        False,
    ]
    administrator.post(f"/accounts/{ada.pk}/", {"action": "lost-phone"})
    assert is_in(sign_in())


def test_a_site_that_demands_codes_lets_a_person_do_nothing_but_set_one_up(ada, settings):
    other = sign_in()
    settings.REQUIRE_TOTP = True
    client = sign_in()
    assert client.get("/")["Location"] == "/account/two-step/"
    assert client.post("/account/", {"action": "token"}).status_code == 302
    assert not is_in(client)
    client.get("/account/two-step/")
    client.post("/account/two-step/", {"code": code()})
    assert (is_in(client), is_in(other), ada.tokens.count()) == (True, False, 0)


def test_a_page_that_refreshes_itself_does_not_keep_a_session_alive(ada, monkeypatch):
    working, watching, began = sign_in(), sign_in(), time.time()
    for minutes in (0, 20, 40):
        monkeypatch.setattr(
            "frontend.sessions.time", SimpleNamespace(time=lambda m=minutes: began + 60 * m)
        )
        working.get("/")
        polled = watching.get("/", headers={"HX-Request": "true"})
    assert (is_in(working), is_in(watching), polled["HX-Refresh"]) == (True, False, "true")
    assert working.session.get_expiry_date() < timezone.now() + timedelta(hours=12)


def test_one_token_can_be_revoked_and_a_deactivated_account_loses_everything(ada, administrator):
    scripts = [Client(headers={"Authorization": f"Token {issue_token(user=ada)}"}) for _ in "ab"]
    browser = sign_in()
    browser.post(f"/account/tokens/{ada.tokens.earliest('pk').pk}/")
    assert list(map(is_in, scripts)) == [False, True]
    administrator.post(f"/accounts/{ada.pk}/", {"action": "deactivate"})
    assert not any(map(is_in, [*scripts, browser, sign_in()]))


def set_account_state(administrator, user, action):
    administrator.post(f"/accounts/{user.pk}/", {"action": action})


@pytest.fixture(params=["this release", "0.3.0"])
def deactivate_and_reactivate(request, administrator):
    def deactivate_and_reactivate(user):
        if request.param == "0.3.0":
            User.objects.filter(pk=user.pk).update(is_active=False)
        else:
            set_account_state(administrator, user, "deactivate")
        set_account_state(administrator, user, "activate")
        assert User.objects.get(pk=user.pk).is_active

    return deactivate_and_reactivate


def test_reactivation_restores_the_password_but_no_session(
    ada, administrator, deactivate_and_reactivate
):
    old_session = sign_in()
    deactivate_and_reactivate(ada)
    assert [is_in(client) for client in (old_session, sign_in(), administrator)] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize("has_signed_in", [False, True])
def test_reactivation_restores_no_reset_link(ada, deactivate_and_reactivate, has_signed_in):
    if has_signed_in:
        sign_in()
    old_link = reverse("reset", args=begin_reset(user=User.objects.get(pk=ada.pk)))
    assert Client().get(old_link).status_code == 302
    deactivate_and_reactivate(ada)
    assert "has been used" in Client().get(old_link).text
    new_link = reverse("reset", args=begin_reset(user=User.objects.get(pk=ada.pk)))
    assert Client().get(new_link).status_code == 302


def test_reactivation_restores_no_invitation(cast, deactivate_and_reactivate):
    link = link_on(cast.owner.post(cast.at("invitations/"), {"roles": ["reader"]}))
    deactivate_and_reactivate(cast.owner.user)
    assert Client().get(link).status_code == 404


def test_activating_an_active_account_keeps_its_session(ada, administrator):
    session = sign_in()
    set_account_state(administrator, ada, "activate")
    assert is_in(session)


def test_a_page_allows_only_the_sites_own_scripts(db):
    policy = Client().get("/", follow=True)["Content-Security-Policy"]
    sources = dict(rule.split(maxsplit=1) for rule in policy.split(";"))
    assert sources.get("script-src", sources["default-src"]) == "'self'"
    assert "unsafe" not in policy
