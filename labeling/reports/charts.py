"""Charts as SVG or PNG."""

import datetime
import io
import threading
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from labeling.reports.panels import Chart, Layer

SIZE_INCHES = (6.4, 3.6)
MANY_POINTS = 1500
# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#0072b2", "#b5a800", "#999999")
_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's settings and fonts are shared between threads.


def draw(chart: Chart, kind: str, *, on_dark: bool = False, dpi: int = 300) -> bytes:
    ink, faint = ("#c3ccd8", "#333c49") if on_dark else ("#222222", "#dddddd")
    style: dict[Any, Any] = {
        "text.parse_math": False,  # An operator's name may hold a dollar sign.
        "svg.fonttype": "none",
        "font.size": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.edgecolor": ink,
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), ink),
    }
    with _ONE_AT_A_TIME, mpl.rc_context(style):
        figure = Figure(SIZE_INCHES)
        labels = [layer.label for layer in chart.layers if layer.label]
        across = 3 if max(map(len, labels), default=0) < 18 else 2
        legend_rows = -(-len(labels) // across)
        axes = figure.add_axes((0.11, 0.15, 0.86, 0.81 - 0.06 * legend_rows))
        axes.grid(axis="y", color=faint, linewidth=0.6)
        _plot(axes, chart, ink, across)
        out = io.BytesIO()
        figure.savefig(out, format=kind, dpi=120 if on_dark else dpi, transparent=on_dark)
    return out.getvalue()


def _plot(axes: Axes, chart: Chart, ink: str, legend_columns: int) -> None:
    colours, colour, named = cycle(_COLOURS), ink, []
    for layer in chart.layers:
        if layer.kind not in ("band", "guide", "level"):
            colour = next(colours)
        artist = _layer(axes, layer, colour, ink)
        if layer.label:
            named.append((artist, layer.label[:28]))
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.set_ylim(*chart.y_range)
    days = [x for layer in chart.layers for x in layer.x[:1] if isinstance(x, datetime.date)]
    if chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories)
        axes.set_xlim(-0.6, len(chart.categories) - 0.4)
    elif days:
        _date_axis(axes, [x for layer in chart.layers for x in layer.x])
    elif chart.whole_x:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if all(isinstance(y, int) for layer in chart.layers for y in layer.y[:1]):
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    if named:
        artists, labels = zip(*named, strict=True)
        axes.legend(
            artists,
            labels,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=legend_columns,
            frameon=False,
        )


def _layer(axes: Axes, layer: Layer, colour: str, ink: str) -> Any:
    x, y = layer.x, layer.y
    match layer.kind:
        case "bars":
            return axes.bar(x, y, layer.width, color=colour)
        case "band":
            low, high = np.subtract(y, layer.width), np.add(y, layer.width)
            return axes.fill_between(x, low, high, color=colour, alpha=0.22, linewidth=0)
        case "level":
            return [axes.axhline(at, color=ink, linewidth=1, linestyle="--") for at in y][-1]
        case "guide":
            return axes.plot(x, y, ":", color=ink, linewidth=1.2)[0]
        case "points":
            many = len(x) > MANY_POINTS
            look: dict[str, Any] = {"markersize": 2 if many else 5, "alpha": 0.35 if many else 0.8}
            return axes.plot(x, y, "o", color=colour, mew=0, rasterized=many, **look)[0]
    marker = "o" if layer.kind == "trend" and len(x) < 60 else ""
    style = "steps-post" if layer.kind == "steps" else "default"
    return axes.plot(x, y, color=colour, marker=marker, markersize=4, drawstyle=style)[0]


def _date_axis(axes: Axes, days: list[datetime.date]) -> None:
    margin = max(datetime.timedelta(days=4), (max(days) - min(days)) / 25)
    axes.set_xlim(*dates.date2num([min(days) - margin, max(days) + margin]))  # type: ignore[no-untyped-call]
    locator = dates.AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
