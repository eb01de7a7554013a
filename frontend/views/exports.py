"""Tables, the study report and the data set."""

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from frontend.views.common import reporting, scope_of, study_page
from frontend.views.files import table_file
from labeling.reports import spreadsheets
from labeling.reports.exports import TABLES, export_table
from labeling.reports.models import ExportKind
from labeling.reports.panels import Table
from labeling.studies.access import WITH_AGGREGATES, access_to
from labeling.studies.models import Role
from labeling.workflows.exports import delete_export, exports_of, open_export, start_export

KINDS = [
    *ExportKind.values,
    *(f"{name}.{kind}" for name in TABLES for kind in spreadsheets.CONTENT_TYPES),
]
MANY_SCANS = 1000
"""A larger study's tables are made in the background, so that they hold no reader up."""


def exports(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, *WITH_AGGREGATES)
    if (kind := request.POST.get("kind")) in KINDS:
        start_export(scope=scope_of(request, access), kind=kind)
        return redirect("exports", study_id)
    made = list(exports_of(access))
    return study_page(
        request,
        access,
        "exports",
        exports=made,
        busy=any(one.unfinished for one in made),
        large=access.study.scans.count() > MANY_SCANS,
        tables=TABLES.items(),
    )


@require_POST
def stored(request: HttpRequest, study_id: int, export_id: int) -> HttpResponseBase:
    access = access_to(request.user, study_id, *WITH_AGGREGATES)
    export = get_object_or_404(exports_of(access), pk=export_id)
    if "delete" in request.POST:
        delete_export(access=access, export=export)
        return redirect("exports", study_id)
    file = open_export(access=access, export=export)
    return FileResponse(file, as_attachment=True, filename=export.filename)


@require_POST
def table(request: HttpRequest, study_id: int, name: str, kind: str) -> HttpResponse:
    """A POST, because an export unblinds: a stray link or a prefetch must not cause one."""
    access = access_to(request.user, study_id, Role.COORDINATOR)
    if name not in TABLES or kind not in spreadsheets.CONTENT_TYPES:
        raise Http404
    with reporting(request):
        if "dictionary" in request.POST:
            columns = spreadsheets.dictionary(Table(TABLES[name].columns, ()))
            return table_file(columns, kind, f"{name}-dictionary")
        return table_file(export_table(access=access, name=name), kind, f"study-{study_id}-{name}")
    return redirect("exports", study_id)
