"""Finding a table's header, reading its cells, and collecting its problems by row and column."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction

from labeling.tables import cells
from labeling.tables.sheets import MAX_ROWS, Grid, grids

_HEADER_WITHIN = 30


@dataclass(frozen=True)
class Column:
    read: Callable[[str], Any]
    aliases: str = ""
    """Other headings, separated by spaces, in lower case and without punctuation."""
    private: bool = False
    """Its cells identify a patient, so they are not shown back."""
    verbatim: bool = False
    """Words such as NA are values here, not gaps."""


@dataclass(frozen=True)
class Problem:
    row: int
    column: str
    message: str

    def __str__(self) -> str:
        return f"Row {self.row}{self.column and f', column {self.column}'}: {self.message}"


@dataclass
class Row:
    number: int
    values: dict[str, Any]
    """By column, for the cells that hold something."""
    outcome: str = ""


type RowImporter = Callable[[dict[str, Any]], str]


@dataclass
class Table:
    columns: Mapping[str, Column]
    headings: dict[str, str]
    ignored: list[str]
    rows: list[Row] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def apply(self, import_row: RowImporter) -> None:
        """Import each row that could be read, going on past failures so that all of them show."""
        unreadable = {problem.row for problem in self.problems}
        for row in (row for row in self.rows if row.number not in unreadable):
            try:
                with transaction.atomic():
                    row.outcome = import_row(row.values)
            except ValidationError as error:
                by_column = (
                    error.message_dict
                    if hasattr(error, "error_dict")
                    else {NON_FIELD_ERRORS: error.messages}
                )
                for name, messages in by_column.items():
                    self.problems.append(
                        Problem(row.number, self.headings.get(name, ""), " ".join(messages))
                    )
        self.problems.sort(key=lambda problem: problem.row)

    @property
    def shown_columns(self) -> list[str]:
        return [
            name
            for name in self.columns
            if name in self.headings and not self.columns[name].private
        ]

    def shown_rows(self) -> list[tuple[Row, list[Any]]]:
        return [
            (row, [row.values.get(name, "") for name in self.shown_columns]) for row in self.rows
        ]


def read_table(content: bytes, columns: Mapping[str, Column]) -> Table:
    """Raises ``ValidationError`` if there is no table; a cell's fault becomes a ``Problem``."""
    names = {
        alias: name
        for name, column in columns.items()
        for alias in (_plain(name), *column.aliases.split())
    }
    grid, start = _find_header(grids(content), names)
    header = grid[start]
    places: dict[str, int] = {}
    for index, heading in enumerate(header):
        if (name := names.get(_plain(heading))) and places.setdefault(name, index) != index:
            raise ValidationError(
                f"The columns {header[places[name]]} and {heading} mean the same. Keep one."
            )
    table = Table(
        columns,
        {name: header[index] for name, index in places.items()},
        [heading for heading in header if heading and _plain(heading) not in names],
    )
    lines = [
        (number, line)
        for number, line in enumerate(grid[start + 1 :], start + 2)
        if not all(map(cells.is_unknown, line)) and line != header
    ]
    if lines and _plain(next(filter(None, lines[-1][1]))) in ("total", "totals", "grandtotal"):
        lines.pop()
    if not 0 < len(lines) <= MAX_ROWS:
        raise ValidationError(f"The table has {len(lines):,} rows; give from 1 to {MAX_ROWS:,}.")
    dates = [index for name, index in places.items() if columns[name].read is cells.day]
    order = cells.day_first(
        [line[index] for _, line in lines for index in dates if index < len(line)]
    )
    for number, line in lines:
        table.rows.append(row := Row(number, {}))
        if any(line[len(header) :]) or any(
            "\n" in cell and cell.count(",") + cell.count(";") > len(places) for cell in line
        ):
            table.problems.append(
                Problem(
                    number,
                    "",
                    "Its cells do not line up with the header. Check its quotation marks.",
                )
            )
            continue
        for name, index in places.items():
            column, cell = columns[name], line[index] if index < len(line) else ""
            if not cell or (cells.is_unknown(cell) and not column.verbatim):
                continue
            try:
                row.values[name] = cells.day(cell, order) if index in dates else column.read(cell)
            except ValueError as error:
                quoted = "" if column.private else f"“{cell[:40]}”. "
                table.problems.append(Problem(number, header[index], f"{quoted}{error}"))
    return table


def _find_header(candidates: list[Grid], names: Mapping[str, str]) -> tuple[Grid, int]:
    """The grid and row in which most of the known headings stand."""
    counts = [
        max(
            (
                (sum(_plain(cell) in names for cell in row), -index)
                for index, row in enumerate(grid[:_HEADER_WITHIN])
            ),
            default=(0, 0),
        )
        for grid in candidates
    ]
    known, minus_index = best = max(counts, default=(0, 0))
    if not known:
        expected = ", ".join(dict.fromkeys(names.values()))
        raise ValidationError(
            f"No header row was found. The columns that are read are: {expected}."
        )
    if known > 1 and sum(count == known for count, _ in counts) > 1:
        raise ValidationError("Several sheets hold such a table. Save each by itself.")
    return candidates[counts.index(best)], -minus_index


def _plain(heading: str) -> str:
    return re.sub(r"\((?:[ymdn/ -]+|yes/no|l/r|m/f)\)|[\W_]", "", heading.casefold())
