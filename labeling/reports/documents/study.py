"""The study report: every dashboard's tables and figures."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from django.utils import timezone
from reportlab.platypus import CondPageBreak, Flowable

from labeling.readings.blinding.aggregates import get_blind_access
from labeling.reports import charts
from labeling.reports.dashboards import DASHBOARDS
from labeling.reports.documents import typesetting as set_in
from labeling.reports.documents.typesetting import WIDTH, paragraph
from labeling.reports.panels import Panel
from labeling.reports.scope import Scope
from labeling.scoring.models import ModelVersion

_DPI = 170


def study_report(scope: Scope, on_progress: Callable[[float], None]) -> bytes:
    """Return the PDF. It may be passed on, so the minimum group size applies whoever makes it."""
    study = scope.access.study
    scope = replace(scope, access=get_blind_access(scope.access))
    filters = ", ".join(
        "consented and eligible patients" if name == "eligible" else f"{name} {value}"
        for name, value in scope.filters.items()
    )
    locked = study.locked_at and f"locked since {timezone.localdate(study.locked_at)}"
    sections: list[Flowable] = []
    model_names: set[str] = set()
    for done, dashboard in enumerate(DASHBOARDS.values()):
        on_progress(done / len(DASHBOARDS))
        panels = dashboard.panels(scope)
        model_names.update(name for panel in panels for name in panel.models)
        sections += [CondPageBreak(230), paragraph(dashboard.title, set_in.SECTION)]
        sections += _laid_out(panels)
    introduction = paragraph(
        f"Study report of {timezone.localdate()}, on {filters or 'the whole study'}. "
        f"The study is {locked or 'not locked'}. Each figure names the models behind it."
        + _describe_simulated_models(model_names)
    )
    story = [paragraph(study.name, set_in.TITLE), introduction, *sections]
    return set_in.typeset(study, f"{study.name}: study report", story)


def _describe_simulated_models(model_names: set[str]) -> str:
    # The classical method's forests have no ModelVersion, and learn only from simulated data.
    clinical = ModelVersion.objects.filter(name__in=model_names, simulated_only=False)
    names = sorted(model_names - set(clinical.values_list("name", flat=True)))
    return f" These have seen only simulated data: {', '.join(names)}." if names else ""


def _laid_out(panels: list[Panel]) -> Iterator[Flowable]:
    """Figures go two abreast. Tables take the page's width, and may run over its end."""
    for figures, run in groupby(panels, lambda panel: panel.table is None and bool(panel.chart)):
        if figures:
            cells = [_parts(panel) for panel in run]
            yield from (set_in.side_by_side(cells[n : n + 2]) for n in range(0, len(cells), 2))
        else:
            yield from (
                part
                for panel in run
                for part in (CondPageBreak(200 if panel.chart else 100), *_parts(panel))
            )


def _parts(panel: Panel) -> list[Flowable]:
    parts: list[Flowable] = [paragraph(panel.title, set_in.HEADING)]
    parts += [paragraph(alert, set_in.ALERT) for alert in panel.alerts]
    parts += [paragraph(panel.note)] if panel.note else []
    if panel.models:
        parts.append(paragraph(f"Models: {', '.join(panel.models)}."))
    if panel.chart:
        png = charts.draw(panel.chart, "png", dpi=_DPI)
        parts.append(set_in.picture(png, WIDTH / 2 - 6, WIDTH))
    if panel.table:
        parts.append(set_in.grid(panel.table.grid(), WIDTH if panel.wide else 0.7 * WIDTH))
    return parts
