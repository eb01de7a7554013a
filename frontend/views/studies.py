"""The list of studies, and a study's overview."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from frontend.forms.studies import NewStudyForm
from frontend.views.common import filter_choices, scope_of, study_page
from labeling.readings import queue
from labeling.reports import listing
from labeling.reports.attention import needs_attention
from labeling.reports.overview import overview
from labeling.reports.scope import Scope
from labeling.studies.access import access_to, signed_in, studies_of
from labeling.studies.services import create_study
from labeling.training.lookup import runs_of


def studies(request: HttpRequest) -> HttpResponse:
    form = NewStudyForm(request.POST or None, label_suffix="")
    if form.is_valid():
        made = create_study(name=form.cleaned_data["name"], creator=signed_in(request.user))
        return redirect("study", made.pk)
    mine = studies_of(request.user).order_by("-pk")
    return render(request, "frontend/studies.html", {"studies": mine, "form": form})


def study(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id)
    scope = scope_of(request, access) if access.sees_aggregates else Scope(access)
    latest = list(listing.find(scope, listing.Search()).ids[:8]) if access.sees_scans else None
    return study_page(
        request,
        access,
        "study",
        figures=overview(scope),
        attention=needs_attention(scope) if access.coordinates else (),
        waiting=queue.waiting(access) if access.reads or access.adjudicates else 0,
        rows=listing.rows_of(access, latest) if latest else (),
        runs=runs_of(access)[:3] if access.coordinates else (),
        **filter_choices(scope) if access.sees_aggregates else {},
    )
