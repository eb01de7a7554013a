"""Values as pages show them."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any
from urllib.parse import urlencode

from django import template

from inference.scoring.result import MEASUREMENTS
from labeling.reports.panels import Query, Table
from labeling.scoring.models import Score
from labeling.studies.access import Access

register = template.Library()


@register.filter
def measurements(result: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "label": label,
            "unit": unit if unit == "°" else f" {unit}",
            "value": result[name],
            "uncertainty": result["uncertainty"].get(name),
            "why": result["unmeasured"].get(name),
        }
        for name, (label, unit) in MEASUREMENTS.items()
        if result["kind"] == "volume" or "3d" not in name
    ]


@register.filter
def number(value: float | None, digits: int = 1) -> str:
    return "—" if value is None else f"{value:.{digits}f}"


@register.filter
def percent(share: float | None) -> str:
    return "—" if share is None else f"{share:.0%}"


@register.filter
def words(codes: list[str]) -> str:
    return ", ".join(code.replace("_", " ") for code in codes)


@register.simple_tag
def polyline(values: list[float], beside: list[float], epochs: int | None) -> str:
    """Points in a view box of 100 by 30, with 0 at the bottom, on the scale of ``beside`` too."""
    top, steps = max([*values, *beside], default=0) or 1, max((epochs or len(values)) - 1, 1)
    return " ".join(
        f"{100 * i / steps:.1f},{29 - 28 * value / top:.2f}" for i, value in enumerate(values)
    )


@register.filter
def duration(seconds: int) -> str:
    if seconds < 90:
        return f"{max(seconds, 1)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@register.simple_tag
def address(*queries: Mapping[str, object] | str, **more: object) -> str:
    """A query string, in which later arguments outrank earlier ones. Empty ones are skipped."""
    merged = {key: value for one in (*queries, more) if one for key, value in dict(one).items()}  # type: ignore[arg-type]
    return f"?{urlencode(merged)}" if merged else ""


@register.filter
def lines(table: Table) -> list[tuple[list[tuple[str, bool]], Query | None]]:
    """Headings, then rows. Each has its cells, with whether they are numbers, and its link."""
    grid = table.grid()
    numbers = [column.digits is not None for column in table.columns]
    numbers = [False] + [True] * (len(grid[0]) - 1) if table.sideways else numbers
    cells = (list(zip(line, numbers, strict=True)) for line in grid)
    return list(zip_longest(cells, [None, *table.links]))


@register.filter
def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return words(value) if isinstance(value, list) else str(value)


@register.filter
def may_toggle_scores(access: Access) -> bool:
    """Return whether "Show scores" changes what this user's lists hold."""
    is_blinded = access.reads or access.adjudicates
    return is_blinded and (access.uploads or not access.study.repeat_percent)


@register.filter
def one_score_per_model(rows: list[Any]) -> list[Score]:
    return list({row.score.model_version: row.score for row in rows if row.score}.values())
