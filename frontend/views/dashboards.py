"""The dashboards, and their tables and figures as files."""

from django.http import Http404, HttpRequest, HttpResponse

from frontend.views.common import filter_choices, scope_of, study_page
from frontend.views.files import for_a_page, panel_file
from labeling.reports.dashboards import DASHBOARDS
from labeling.reports.scope import Scope
from labeling.studies.access import WITH_AGGREGATES, access_to


def dashboard(request: HttpRequest, study_id: int, name: str) -> HttpResponse:
    scope = _scope(request, study_id, name)
    return study_page(
        request,
        scope.access,
        "dashboard",
        current=name,
        dashboards=DASHBOARDS.items(),
        title=DASHBOARDS[name].title,
        shown=for_a_page(scope.access, DASHBOARDS[name].panels(scope)),
        **filter_choices(scope),
    )


def download(request: HttpRequest, study_id: int, name: str, slug: str, kind: str) -> HttpResponse:
    scope = _scope(request, study_id, name)
    return panel_file(request, scope.access, lambda: DASHBOARDS[name].panels(scope), slug, kind)


def _scope(request: HttpRequest, study_id: int, name: str) -> Scope:
    access = access_to(request.user, study_id, *WITH_AGGREGATES)
    if name not in DASHBOARDS:
        raise Http404
    return scope_of(request, access)
