"""Every route, as every kind of visitor. A new route fails here until it is given a rule."""

import pytest
from django.test import Client

from labeling.reports.dashboards import DASHBOARDS
from labeling.scoring.models import Score
from labeling.studies.accounts import issue_token
from tests.support.routes import build_route_urls
from tests.support.scans import as_nifti, simulated

READING = {"owner", "reader", "judge"}
WITH_SCANS = READING | {"operator"}
MEMBERS = WITH_SCANS | {"observer", "elsewhere"}
RULES = {
    "healthz readyz sign-in reset invitation": MEMBERS | {"outsider", "anonymous"},
    "studies account password second-factor sign-out api:schema api:studies": MEMBERS
    | {"outsider"},
    "manage-account": set(),
    "study": MEMBERS,
    "scans show-scores api:scans": WITH_SCANS | {"elsewhere"},
    "scan outcome api:scan api:scan-frames api:thumbnail api:preview": WITH_SCANS,
    "read my-readings api:next-case api:measurements": READING,
    "api:readings measure": {"owner", "reader"},
    "api:case api:case-frames api:case-draft api:case-reading api:case-skip": {"reader"},
    "upload bedside": {"owner", "operator", "elsewhere"},
    "dashboard panel exports api:repeatability": {"owner", "observer"},
    "settings lock members invite uninvite audit export stored-export revoke-token": {"owner"},
    "review details tables scanners api:spacing api:review api:projection": {"owner"},
    "models version retraining rescoring run run-panel api:runs api:run": {"owner"},
    "patients patient withdraw exam exam-report pair api:dynamic": {"owner"},
}
ALLOWED = {name: who for names, who in RULES.items() for name in names.split()}
ALLOWED |= {f"dashboard {name}": ALLOWED["dashboard"] for name in DASHBOARDS}
WRITING_NEEDS_MORE = {"scans": {"owner"}, "api:scans": ALLOWED["upload"]}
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


def turned_away(response):
    return response.status_code in (401, 403, 404) or response.get("Location", "").startswith(
        "/sign-in/?next"
    )


@pytest.mark.parametrize("who", [*sorted(MEMBERS), "outsider", "anonymous"])
def test_each_route_lets_in_exactly_whom_it_should(cast, urls, who):
    client = Client() if who == "anonymous" else getattr(cast, who)
    assert urls.keys() == ALLOWED.keys()
    for name, url in urls.items():
        for method, allowed in (
            ("get", ALLOWED[name]),
            ("post", WRITING_NEEDS_MORE.get(name, ALLOWED[name])),
        ):
            response = getattr(client, method)(url)
            if response.status_code == 405 and name == "api:case-draft":
                response = client.put(url)
            if response.status_code != 405:
                assert turned_away(response) == (who not in allowed), (name, method)
                assert (
                    who != "outsider"
                    or name == "manage-account"
                    or who in allowed
                    or response.status_code == 404
                ), name


def test_viewing_frames_is_audited_once(cast, urls):
    for _ in range(3):
        response = cast.reader.get(urls["api:case-frames"])
    assert "no-store" in response["Cache-Control"]
    assert cast.study.events.filter(action="viewed", user=cast.reader.user).count() == 1


def test_only_a_coordinator_corrects_a_scan(cast, scan):
    assert cast.reader.api("PATCH", f"scans/{scan}/", side="right").status_code == 403


def test_a_token_is_stored_hashed_and_works_until_revoked(cast):
    token = issue_token(user=cast.owner.user)
    script = Client(headers={"Authorization": f"Token {token}"})
    assert token not in str(cast.owner.user.tokens.values())
    assert script.get("/api/v1/studies/").json()["results"][0]["name"] == "Hips"
    cast.owner.post("/account/", {"action": "revoke"})
    assert script.get("/api/v1/studies/").status_code == 401


def test_only_an_administrator_creates_accounts(cast):
    assert cast.owner.post("/account/", {"action": "account", "username": "new"}).status_code == 403


def test_a_study_keeps_its_last_coordinator(cast):
    page = cast.owner.post(f"/studies/{cast.study.pk}/members/", {"username": "owner"}, follow=True)
    assert b"needs at least one coordinator" in page.content
    assert cast.study.memberships.filter(user=cast.owner.user).count() == 2


def test_the_schema_is_valid_and_names_every_field_of_a_score(cast, scan):
    from drf_spectacular.validation import validate_schema

    schema = cast.owner.get("/api/v1/schema/?format=json").json()
    validate_schema(schema)
    score = cast.owner.api("GET", f"scans/{scan}/").json()["score"]
    assert schema["components"]["schemas"]["Score"]["properties"].keys() == score.keys()
