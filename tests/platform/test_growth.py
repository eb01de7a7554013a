"""How each request's work grows with the study. It is counted, on SQLite, and never timed."""

from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling.readings.blinding.selections import SELECTIONS
from labeling.reports.dashboards import DASHBOARDS
from tests.platform.conftest import Member
from tests.support.large_study import fill

SEARCHES = ["", "reader=simulated-1", "sort=-fhc3d", "patient=S0", "finding=lax", "split=test"]
OF_A_READER = ["", "scans/", "scans/?sort=-fhc3d", "measure/0/", "my-readings/"]
OF_A_COORDINATOR = [
    *("", "?operator=Operator+1", "patients/", "models/", "audit/", "bedside/", "review/"),
    *(f"dashboards/{name}/" for name in DASHBOARDS),
    *(f"scans/?{query}" for query in SEARCHES),
    *(f"scans/?show={name}" for name in SELECTIONS),
]


def cost(request):
    """Its queries, once it has nothing new to record, and the instructions that they take."""
    request()
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(100), 100)
    with CaptureQueriesContext(connection) as asked:
        request()
    connection.connection.set_progress_handler(None, 0)
    return len(asked), sum(steps)


@pytest.mark.slow
def test_four_times_the_scans_take_no_more_queries_and_about_four_times_the_work(cast, settings):
    settings.IDLE_MINUTES = 10_000  # Or a slow run counts the periodic write to the session.
    cast.study.memberships.update(lists_scores=True)
    fill(cast.study, 240, unread=0.1, used=True)
    reader = Member("simulated-1", cast.study, "adjudicator")
    visits = {
        cast.owner: OF_A_COORDINATOR,
        reader: OF_A_READER,
        Member("simulated-2", cast.study, "coordinator"): ["", "scans/?show=adequate"],
        Member("operator", cast.study, "operator", site="Site 1"): OF_A_READER[:3],
    }
    requests = {
        f"{person.user} {page}": partial(person.page, cast.at(page))
        for person, pages in visits.items()
        for page in pages
    }
    requests["run"] = lambda: cast.owner.page(f"/runs/{cast.study.runs.latest('pk').pk}/")

    def claim(person):
        person.api("POST", f"cases/{person.next_case(cast.study)['id']}/skip/")

    requests["claim"] = partial(claim, Member("simulated-3"))

    small = {name: cost(request) for name, request in requests.items()}
    fill(cast.study, 720, unread=0.1, used=True)
    grown = {name: (*small[name], *cost(request)) for name, request in requests.items()}
    # A reader's page has up to three queries that it makes only if it has something to show.
    spare = {name: 3 * name.startswith("simulated-1") for name in grown}
    assert [name for name, (few, _, many, _) in grown.items() if many > few + spare[name]] == []
    assert [name for name, (_, few, _, many) in grown.items() if many > 6 * few + 10_000] == []
