"""Tables and charts as downloads, and charts for pages."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse

from frontend.views.common import attachment
from labeling.reports import spreadsheets
from labeling.reports.panels import Panel, Table
from labeling.studies.access import Access
from labeling.studies.models import Consent

PICTURES = {"svg": "image/svg+xml", "png": "image/png"}
_KEPT_SECONDS = 600


@dataclass(frozen=True)
class Shown:
    panel: Panel
    key: str
    """Names its chart as the page had it, so that the picture need not read the study again."""


def for_a_page(access: Access, panels: list[Panel]) -> list[Shown]:
    shown = [Shown(panel, secrets.token_hex(8)) for panel in panels]
    prefix = _get_cache_prefix(access)
    charts = {prefix + one.key: one.panel for one in shown if one.panel.chart}
    cache.set_many(charts, _KEPT_SECONDS)
    return shown


def panel_file(
    request: HttpRequest, access: Access, panels: Callable[[], list[Panel]], slug: str, kind: str
) -> HttpResponse:
    key = request.GET.get("shown", "")
    kept = cache.get(_get_cache_prefix(access) + key) if key.isalnum() and len(key) < 20 else None
    panel = kept or next((one for one in panels() if one.slug == slug), None)
    name = f"study-{access.study.pk}-{slug}"
    if panel and panel.table and kind in spreadsheets.CONTENT_TYPES:
        access.record("exported", f"table {slug}")
        return table_file(panel.table, kind, name)
    if not (panel and panel.chart and kind in PICTURES):
        raise Http404
    draw = import_module("labeling.reports.charts").draw  # Matplotlib is slow to import.
    if key:
        response = HttpResponse(draw(panel.chart, kind, on_dark=True), PICTURES[kind])
    else:
        access.record("exported", f"figure {slug}")
        response = attachment(draw(panel.chart, kind), PICTURES[kind], f"{name}.{kind}")
    response["Content-Security-Policy"] = (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    )
    return response


def table_file(table: Table, kind: str, name: str) -> HttpResponse:
    if kind not in spreadsheets.CONTENT_TYPES:
        raise Http404
    content = spreadsheets.write(table, kind)
    return attachment(content, spreadsheets.CONTENT_TYPES[kind], f"{name}.{kind}")


def _get_cache_prefix(access: Access) -> str:
    """Return a prefix for the user's cached panels that changes when a patient withdraws."""
    withdrawn_count = access.study.patients.filter(consent=Consent.WITHDRAWN).count()
    return f"chart-{access.study.pk}-{access.user.pk}-{withdrawn_count}-"
