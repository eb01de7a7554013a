"""Every route, export and command: a marker in the output implies entitlement and an exposure."""

import io
from contextlib import contextmanager
from copy import deepcopy
from itertools import product

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import transaction
from django.urls import reverse

from ddhlab.cli import SITE_COMMANDS
from frontend.views.exports import KINDS
from labeling.jobs.file_ownership import allow_unowned_files
from labeling.jobs.runner import run
from labeling.readings.blinding.selections import SELECTIONS
from labeling.readings.models import Case, Exposure, Shown
from labeling.reports import runs
from labeling.reports.dashboards import DASHBOARDS
from labeling.reports.exports import TABLES
from labeling.reports.listing import SORTS
from labeling.reports.models import Export
from labeling.reports.scope import Scope
from labeling.scans.models import Scan
from labeling.studies.access import access_to
from labeling.studies.accounts import issue_token
from labeling.studies.invitations import find_invitation, invite
from labeling.studies.models import Exam
from labeling.workflows.exports import start_export
from tests.platform.conftest import ADEQUATE, Member
from tests.support.marked_study import MarkedStudy, create_marked_study
from tests.support.routes import list_routes
from tests.support.scans import MARKS

OPENING_ROUTES = {"scan", "api:scan", "pair", "bedside", "api:case", "api:next-case"}
"""A request for these asks for particular scans' results. Any other route is a list."""
EXPORT_ROUTES = {"export", "stored-export", "exam-report"}
FIGURE_ROUTES = {"dashboard", "panel", "run", "run-panel", "api:repeatability"}
UNRELEASED_STATES = {"privacy review", "inbox"}
BODIES = {
    "api:scan": ("patch", {"operator": "Another"}),
    "api:spacing": ("post", {"row_mm": 0.3, "column_mm": 0.3}),
    "api:readings": ("post", ADEQUATE),
    "api:measurements": ("post", MARKS),
    "api:preview": ("post", MARKS),
    "api:case-reading": ("post", ADEQUATE | {"version": 0}),
}
SCAN_FILTERS = ["", "operator=Lone", "site=North"]
QUERIES = {
    "study": SCAN_FILTERS,
    "dashboard": SCAN_FILTERS,
    "panel": SCAN_FILTERS[:2],
    "scans": ["", *(f"sort=-{key}" for key in SORTS), *(f"show={key}" for key in SELECTIONS)],
    "bedside": ["", "station=SCANNER"],
}


@pytest.fixture
def study(cast):
    return create_marked_study(cast)


@pytest.mark.parametrize(
    ("content", "expected_types"),
    [
        (b"1,600000,", {Shown.MODEL}),
        (b"frames 1 to 800000.", {Shown.READINGS}),
        (b"9,000.7 and 7000.3", {Shown.MODEL, Shown.READINGS}),
        (b"2027-01-09 11:30:14.600000+00:00", set()),
        (b"2027-01-09T11:30:14.800000Z", set()),
        (b"57.600000", set()),
    ],
)
def test_markers_are_found_in_values_but_not_in_fractional_digits(content, expected_types):
    markers = MarkedStudy({"ready": 1}).find_markers(content)
    assert markers == {("ready", shown) for shown in expected_types}


@contextmanager
def roll_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def get_entitlements(study, user_name):
    """Return the `(state, shown)` that the manual lets this member of the cast see."""
    north = ["ready", "paired neutral", "paired stressed", "privacy review", "paired with review"]
    return {
        "owner": set(product(study.scan_ids, Shown)),
        "reader": set(product(["read by all"], Shown)),
        "judge": {*product(["adjudicated"], Shown), ("disputed", Shown.READINGS)},
        "operator": set(product(north, [Shown.MODEL])),
        "elsewhere": set(),
        "observer": set(),
        "outsider": set(),
    }[user_name]


def list_urls(cast, study, user):
    """Yield each route's name with each of its URLs. A new path parameter raises `KeyError`."""
    training_run = cast.study.runs.get()
    with roll_back():
        scope = Scope(access_to(Member("unblinded", cast.study, "coordinator").user, cast.study.pk))
        panels = [
            (name, panel.slug)
            for name, dashboard in DASHBOARDS.items()
            for panel in dashboard.panels(scope)
            if panel.table
        ]
    issue_token(user=cast.owner.user)
    report = start_export(scope=Scope(cast.access), kind="report")
    with allow_unowned_files():
        Export.objects.update(file=default_storage.save("report", ContentFile(b"A report")))
    values = {
        "study_id": [cast.study.pk],
        "scan_id": study.scan_ids.values(),
        "case_id": Case.objects.filter(reader=user).values_list("pk", flat=True)
        or [Case.objects.earliest("created_at").pk],
        "run_id": [training_run.pk],
        "version_id": [training_run.model_version_id],
        "patient_id": cast.study.patients.values_list("pk", flat=True),
        "exam_id": Exam.objects.values_list("pk", flat=True),
        "export_id": [report.pk],
        "token_id": [cast.owner.user.tokens.get().pk],
        "user_id": [cast.second.user.pk],
        "secret": [invite(access=cast.access, roles=["observer"])],
        "invitation_id": [find_invitation(invite(access=cast.access, roles=["reader"])).pk],
        "uidb64": ["x"],
        "token": ["x"],
        "side": ["left"],
        "repeat": [1],
        "after": [0],
    }
    arguments = {
        "export": [(cast.study.pk, name, "csv") for name in TABLES],
        "dashboard": [(cast.study.pk, name) for name in DASHBOARDS],
        "panel": [(cast.study.pk, name, slug, "csv") for name, slug in panels],
        "run-panel": [(training_run.pk, panel.slug, "csv") for panel in runs.panels(training_run)],
    }
    for name, parameters in list_routes():
        for args in arguments.get(name) or product(*(values[key] for key in parameters)):
            for query in QUERIES.get(name, [""]):
                yield name, f"{reverse(name, args=args)}?{query}"


def sweep_routes(cast, study, member):
    """Yield the route, URL, status, markers and exposures of each request, from the same state."""
    for name, url in list(list_urls(cast, study, member.user)):
        method, body = BODIES.get(name, ("post", None))
        options = {"content_type": "application/json"} if body else {}
        requests = [("get", None, {}), *[(method, body, options)] * url.endswith("?")]
        for method, body, options in requests:
            cookies = deepcopy(member.cookies)
            with roll_back():
                response = getattr(member, method)(url, body, **options)
                markers = study.find_markers(response.getvalue())
                yield name, url, response.status_code, markers, study.get_exposures(member.user)
            member.cookies = cookies  # Signing out deletes the session's cookie.


LISTS = {"study", "scans", "outcome", "api:scans"}
COORDINATOR_OPENS = {"scan", "api:scan", "pair", "bedside", "export", "exam-report"}
COORDINATOR_LISTS = LISTS | {"patient", "api:dynamic", "run", "dashboard", "panel"}
slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("user_name", "show_scores", "expected_routes"),
    [
        ("reader", False, {"scan", "api:scan"}),
        pytest.param("owner", False, COORDINATOR_OPENS, marks=slow),
        pytest.param("owner", True, COORDINATOR_OPENS | COORDINATOR_LISTS, marks=slow),
        pytest.param("reader", True, {"scan", "api:scan"} | LISTS, marks=slow),
        pytest.param("judge", False, {"scan", "api:scan", "api:case", "api:next-case"}, marks=slow),
        pytest.param("operator", True, {"scan", "api:scan", "bedside"} | LISTS, marks=slow),
        pytest.param("elsewhere", True, set(), marks=slow),
        pytest.param("observer", False, set(), marks=slow),
        pytest.param("outsider", False, set(), marks=slow),
    ],
)
def test_every_route_records_what_it_shows_and_shows_only_what_it_may(
    cast, study, user_name, show_scores, expected_routes
):
    member = getattr(cast, user_name)
    member.user.memberships.update(lists_scores=show_scores)
    entitlements = get_entitlements(study, user_name)
    violations = []
    disclosing_routes = set()
    found_routes = set()
    for name, url, status, markers, exposures in sweep_routes(cast, study, member):
        problems = {
            "not entitled": markers - entitlements,
            "not recorded": markers - exposures,
            "not asked for": not (show_scores or name in OPENING_ROUTES | EXPORT_ROUTES)
            and exposures,
            "not released": name in EXPORT_ROUTES | FIGURE_ROUTES
            and {state for state, _ in markers} & UNRELEASED_STATES,
            "server error": status == 500,
        }
        violations += [(url, problem, rows) for problem, rows in problems.items() if rows]
        disclosing_routes |= {name} if markers else set()
        found_routes |= {name} if status not in (404, 405) else set()
    assert violations == []
    assert disclosing_routes == expected_routes
    if user_name == "owner":  # A route that was never reached proves nothing.
        assert {name for name, _ in list_routes()} - found_routes == {"api:case-draft"}


def assert_recorded(study, user, content, name):
    markers = study.find_markers(content)
    assert markers <= study.get_exposures(user), name
    assert UNRELEASED_STATES.isdisjoint(state for state, _ in markers), name
    table = TABLES.get(name.partition(".")[0])
    assert bool(markers) == (name == "dataset" or bool(table and table.has_results)), name
    if not markers:
        assert study.get_exposures(user) == set(), name


def test_every_export_is_recorded_for_its_maker_and_for_whoever_fetches_it(cast, study):
    colleague = Member("colleague", cast.study, "coordinator", "reader")
    cast.owner.user.memberships.update(lists_scores=True)
    for kind in KINDS:
        Exposure.objects.all().delete()
        if "." in kind:
            with roll_back():
                content = cast.owner.post(cast.at(f"exports/{kind}")).content
                assert_recorded(study, cast.owner.user, content, kind)
        export = start_export(scope=Scope(cast.access), kind=kind)
        run(export.job_id)
        for member in (cast.owner, colleague):
            content = member.post(cast.at(f"exports/{export.pk}/")).getvalue()
            assert_recorded(study, member.user, content, kind)


@slow
def test_a_stored_export_is_recorded_by_what_it_holds_not_by_todays_scans(cast, study):
    colleague = Member("colleague", cast.study, "coordinator", "reader")
    export = start_export(scope=Scope(cast.access), kind="scores.csv")
    run(export.job_id)
    Scan.objects.filter(pk=study.scan_ids["ready"]).update(needs_review=True)
    Scan.objects.filter(pk=study.scan_ids["privacy review"]).update(needs_review=False)
    assert colleague.post(cast.at(f"exports/{export.pk}/")).getvalue()
    exposed_states = {state for state, _ in study.get_exposures(colleague.user)}
    assert ("ready" in exposed_states, "privacy review" in exposed_states) == (True, False)


COMMANDS_WITHOUT_A_MEMBER = {"serve", "run", "listen", "ready", "backup", "restore"}
"""They run the site's processes or copy its whole database, and print no study's records."""


@slow
def test_every_site_command_records_what_it_writes(cast, study, tmp_path, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: "a long new password")
    as_owner = ["--study", str(cast.study.pk)]
    roster = tmp_path / "roster.csv"
    roster.write_text("patient,sex\nA,F\n")
    exports = {
        "dataset": [tmp_path / "dataset.zip"],
        "report": [tmp_path / "report.pdf"],
        **{name: ["--table", name, tmp_path / f"{name}.csv"] for name in TABLES},
    }
    for name, arguments in exports.items():
        with roll_back():
            call_command("export", *as_owner, *arguments, stdout=io.StringIO())
            assert_recorded(study, cast.owner.user, arguments[-1].read_bytes(), name)
    others = {
        "import": [*as_owner, "--roster", roster],
        "train": [*as_owner, "--no-wait"],
        "adduser": ["newcomer", "--token"],
        "resetlink": ["reader"],
        "changepassword": ["reader"],
    }
    monkeypatch.setattr("labeling.workflows.training.what_is_missing", lambda *_: [])
    for name, arguments in others.items():
        output = io.StringIO()
        call_command(name, *arguments, stdout=output, stderr=output)
        assert_recorded(study, cast.owner.user, output.getvalue().encode(), name)
    assert {"export", *others, *COMMANDS_WITHOUT_A_MEMBER} == set(SITE_COMMANDS)
