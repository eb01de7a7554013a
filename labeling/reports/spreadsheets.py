"""A table as CSV or xlsx, and its data dictionary. Users' text never becomes a formula."""

import csv
import datetime
import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.core.exceptions import ValidationError

from labeling.reports.panels import Table, text

CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_MAX_SHEET_ROWS = 2**20
_ROWS_A_REPORT = 1000


def write(table: Table, kind: str, on_progress: Callable[[float], None] = lambda _: None) -> bytes:
    rows = list(table.rows)
    if kind == "xlsx" and len(rows) >= _MAX_SHEET_ROWS:
        raise ValidationError("A sheet cannot hold so many rows. Export it as CSV.")
    whole = len(rows) * (2 if kind == "xlsx" else 1)  # Packing a sheet takes as long as filling it.

    def counted() -> Iterator[Sequence[Any]]:
        for number, row in enumerate(rows):
            if number % _ROWS_A_REPORT == 0:
                on_progress(number / whole)
            yield row

    return (_as_xlsx if kind == "xlsx" else as_csv)(Table(table.columns, counted()))


def as_csv(table: Table) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerows(map(_defused, line) for line in _lines(table))
    return out.getvalue().encode("utf-8-sig")  # The byte order mark makes Excel read UTF-8.


def _as_xlsx(table: Table) -> bytes:
    """The dictionary is the second sheet."""
    import xlsxwriter  # noqa: PLC0415 - slow to load

    out = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(out, options) as book:
        for name, content in (("Data", table), ("Dictionary", dictionary(table))):
            sheet = book.add_worksheet(name)
            # XlsxWriter takes "{=...}" for an array formula, whatever the options say.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, 2 * len(content.columns), 18)
            for number, line in enumerate(_lines(content)):
                sheet.write_row(number, 0, line)
    return out.getvalue()


def dictionary(table: Table) -> Table:
    columns = [text("column", "Column", "Its name."), text("meaning", "Meaning", "What it holds.")]
    return Table(columns, list(_headings(table)))


def _headings(table: Table) -> Iterator[tuple[str, str]]:
    for column in table.columns:
        if column.interval:
            for end in ("low", "high"):
                yield f"{column.name}_{end}", f"{column.meaning} Its {end} end."
        else:
            yield column.name, column.meaning


def _lines(table: Table) -> Iterator[Sequence[Any]]:
    yield [name for name, _ in _headings(table)]
    for row in table.rows:
        line: list[Any] = []
        for column, value in zip(table.columns, row, strict=True):
            if column.interval:
                line += value or (None, None)
            elif isinstance(value, list):
                line.append("; ".join(value))
            else:
                line.append(str(value) if isinstance(value, datetime.date) else value)
        yield line


def _defused(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
