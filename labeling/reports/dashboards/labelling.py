"""The reading backlog, its pace, and each reader's part."""

import math
from datetime import timedelta

import polars as pl
from django.db.models import Count, Q, Sum
from django.db.models.functions import Least
from django.utils import timezone

from labeling.readings.blinding import aggregates, progress
from labeling.readings.models import Dispute
from labeling.reports.dashboards.shared import over_time, reader_names
from labeling.reports.panels import Chart, Column, Layer, Panel, Table, count, text
from labeling.reports.scope import Scope

PACE_DAYS = 14


def panels(scope: Scope) -> list[Panel]:
    readings = aggregates.load_reading_times(scope.of_scans)
    here = readings.with_columns(
        day=pl.col("at").dt.convert_time_zone(timezone.get_current_timezone_name()).dt.date(),
        recent=pl.col("at") > timezone.now() - timedelta(days=PACE_DAYS),
    )
    backlog = _backlog(scope, here)
    if here.is_empty():
        return [backlog, Panel("pace", "Pace", "Nothing has been read here yet.", behind=None)]
    return [backlog, _pace(here), _readers(here)]


def _backlog(scope: Scope, here: pl.DataFrame) -> Panel:
    wanted = scope.access.study.readers_per_scan
    scans = scope.scans().aggregate(
        all=Count("*"),
        held=Count("pk", filter=Q(needs_review=True)),
        done=Sum(Least("readings_done", wanted), default=0),
    )
    to_do, today = scans["all"] * wanted - scans["done"], timezone.localdate()
    # A study that began reading this week is not slowed by the days before it.
    began = here.select(pl.col("day").min()).item() or today
    days = min(PACE_DAYS, max(1, (today - began).days + 1))
    pace = int(here["recent"].sum()) / days
    figures = {
        "scans": scans["all"],
        "labelled": progress.count_labelled(scope.scans()),
        "disputed": scope.of_scans(Dispute.objects.all()).count(),
        "in_review": scans["held"],
        "backlog": to_do,
        "pace": pace,
        "finish": today + timedelta(math.ceil(to_do / pace)) if pace and to_do else None,
        "seconds": here["seconds"].median(),
    }
    columns = [
        count("scans", "Scans", "Scans that have a patient and a side."),
        count("labelled", "Labelled", "Scans with a reference label."),
        count("disputed", "To adjudicate", "Scans on which the readers disagree."),
        count("in_review", "In privacy review", "Scans that readers cannot see yet."),
        count("backlog", "Readings still needed", "Until each scan has its readers."),
        Column("pace", "Readings a day", f"Over the last {PACE_DAYS} days.", 1),
        text("finish", "Expected finish", "At that pace, if no more scans arrive."),
        Column("seconds", "Seconds a read", "The median.", 0),
    ]
    note = f"The finish assumes the pace of the last {PACE_DAYS} days, and no new scans."
    table = Table.of(columns, [figures], sideways=True)
    return Panel("backlog", "Backlog", note, table, behind={"show": "unlabelled"})


def _pace(readings: pl.DataFrame) -> Panel:
    period, name, days = over_time(readings["day"])
    counts = readings.group_by(period).len().sort("day")
    bars = Layer("bars", counts["day"].to_list(), counts["len"].to_list(), width=0.8 * days)
    chart = Chart("", f"Readings a {name}", [bars])
    return Panel(
        "pace", "Pace", "Imported labels are left out.", chart=chart, behind={"show": "labelled"}
    )


def _readers(readings: pl.DataFrame) -> Panel:
    seconds = pl.col("seconds")
    readers = readings.group_by("reader").agg(
        pl.len(),
        pl.col("recent").sum(),
        seconds.median(),
        low=seconds.quantile(0.25, "linear"),
        high=seconds.quantile(0.75, "linear"),
    )
    names = reader_names(readers["reader"])
    rows = sorted(
        (names[reader], *figures, None if low is None else (low, high))
        for reader, *figures, low, high in readers.rows()
    )
    columns = [
        text("reader", "Reader", "Their username."),
        count("readings", "Readings", "Scans read, without repeats, adjudications and imports."),
        count("recent", f"In the last {PACE_DAYS} days", "Readings in that time."),
        Column("seconds", "Seconds a read", "The median.", 0),
        Column("seconds_iqr", "Middle half", "Interquartile range of the seconds.", 0, True),
    ]
    links = [{"reader": row[0]} for row in rows]
    return Panel("readers", "By reader", table=Table(columns, rows, links), behind=None)
