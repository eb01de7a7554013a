"""The audit trail."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from frontend.forms.filters import AuditForm
from frontend.views.common import from_address, study_page
from frontend.views.files import table_file
from labeling.reports import audit
from labeling.reports.spreadsheets import CONTENT_TYPES
from labeling.studies.access import access_to
from labeling.studies.models import Role
from labeling.workflows.exports import start_audit_export

PAGE_SIZE = 100
MANY_EVENTS = 5000
"""More are exported in the background, so that they hold no reader up."""


def audit_trail(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    search = audit.AuditSearch(**from_address(request, AuditForm))
    pages = Paginator(audit.events(access, search).prefetch_related("user"), PAGE_SIZE)
    large = pages.count > MANY_EVENTS
    if request.method == "POST":
        kind = request.POST.get("kind", "csv")
        if kind not in CONTENT_TYPES:
            raise Http404
        if large:
            start_audit_export(access=access, search=search, kind=kind)
            return redirect("exports", study_id)
        table = audit.export_events(access=access, search=search)
        return table_file(table, kind, f"study-{study_id}-audit")
    return study_page(
        request,
        access,
        "audit",
        page=pages.get_page(request.GET.get("page")),
        large=large,
        actions=access.study.events.order_by("action").values_list("action", flat=True).distinct(),
    )
