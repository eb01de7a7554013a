"""The list of scans."""

from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from frontend.forms.filters import SearchForm
from frontend.forms.scans import ScanActionForm
from frontend.views.common import (
    checked,
    filter_choices,
    from_address,
    reporting,
    scope_of,
    study_page,
)
from labeling.readings import assignments
from labeling.readings.blinding.selections import SELECTIONS
from labeling.reports import listing
from labeling.reports.scope import Scope
from labeling.scans.models import Scan
from labeling.studies.access import WITH_SCANS, Access, access_to
from labeling.studies.models import Role, User
from labeling.studies.services import list_scores
from labeling.workflows.corrections import acknowledge
from labeling.workflows.scoring import score_again

PAGE_SIZE = 50


def scans(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, *WITH_SCANS)
    if request.method == "POST":
        access.require(Role.COORDINATOR)
        with reporting(request, "Done."), transaction.atomic():
            _act(access, **checked(ScanActionForm(access.study, request.POST)))
        return redirect(request.get_full_path())
    scope = scope_of(request, access) if access.coordinates else Scope(access)
    search = listing.Search(**from_address(request, SearchForm))
    found = listing.find(scope, search)
    page = Paginator(found.ids, PAGE_SIZE).get_page(request.GET.get("page"))
    return study_page(
        request,
        access,
        "scans",
        page=page,
        rows=listing.rows_of(access, list(page), tells=found.tells),
        hidden=found.hidden,
        search=search,
        form=ScanActionForm(access.study),
        selections=SELECTIONS.items(),
        **filter_choices(scope) if access.coordinates else {},
    )


def _act(access: Access, action: str, scans: QuerySet[Scan], reader: User) -> None:
    match action:
        case "urgent" | "routine":
            assignments.prioritise(access=access, scans=scans, urgent=action == "urgent")
        case "assign":
            for scan in scans:
                assignments.assign(access=access, scan=scan, reader=reader)
        case "release":
            assignments.release(access=access, scans=scans)
        case "score":
            score_again(access=access, scans=list(scans))
        case "dealt" | "reopen":
            acknowledge(access=access, scans=scans, dealt_with=action == "dealt")


@require_POST
def show_scores(request: HttpRequest, study_id: int) -> HttpResponse:
    list_scores(access=access_to(request.user, study_id), shown="shown" in request.POST)
    return HttpResponse(status=204, headers={"HX-Trigger": "scores-toggled"})
