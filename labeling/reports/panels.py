"""What a dashboard is made of. Pages, spreadsheets, pictures and the report all draw on these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

type Query = Mapping[str, object]
"""Arguments of the scan list."""


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    meaning: str
    """For the data dictionary."""
    digits: int | None = None
    """For a number; ``None`` for anything else."""
    interval: bool = False
    """Its values are pairs, which a spreadsheet gets as two columns."""

    def show(self, value: Any) -> str:
        if value is None:
            return "—"
        if self.interval:
            return " to ".join(f"{end:z,.{self.digits}f}" for end in value)
        if self.digits is None:
            return str(value)
        if self.name == "p" and value < 0.001:
            return "< 0.001"
        return f"{value:z,.{self.digits}f}"


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Iterable[Sequence[Any]]
    links: Sequence[Query] = ()
    """For each row, the scans behind it."""
    sideways: bool = False
    """Shown with its columns as rows, because it has few rows and many columns."""

    @classmethod
    def of(
        cls, columns: Sequence[Column], records: Iterable[Mapping[str, Any]], **rest: Any
    ) -> Table:
        return cls(columns, [[one.get(c.name) for c in columns] for one in records], **rest)

    def grid(self) -> list[list[str]]:
        """As people see it, with the headings first."""
        lines = [[column.title for column in self.columns]]
        lines += [list(map(Column.show, self.columns, row, strict=True)) for row in self.rows]
        return [list(line) for line in zip(*lines, strict=True)] if self.sideways else lines


@dataclass(frozen=True)
class Layer:
    kind: Literal["line", "steps", "trend", "points", "bars", "band", "guide", "level"]
    """A trend is a line with markers. A guide is dashed, and a level is one across the chart."""
    x: Sequence[Any]
    y: Sequence[float]
    label: str = ""
    width: float | Sequence[float] = 0
    """A bar's width, or a band's half widths."""


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    layers: Sequence[Layer]
    categories: Sequence[str] = ()
    """Names for x = 0, 1, 2 and so on."""
    y_range: tuple[float | None, float | None] = (None, None)
    whole_x: bool = False


@dataclass(frozen=True)
class Panel:
    slug: str
    title: str
    note: str = ""
    """Its method or, if it has neither table nor chart, why not."""
    table: Table | None = None
    chart: Chart | None = None
    behind: Query | None = field(default_factory=dict)
    """The scans that it rests on; ``None`` if it is not about scans."""
    alerts: Sequence[str] = ()
    models: Sequence[str] = ()
    """The names of the models whose scores its figures use."""

    @property
    def wide(self) -> bool:
        if self.table is None or self.chart is not None:
            return False
        return len(self.table.grid()[0]) > (3 if self.table.sideways else 4)


def text(name: str, title: str, meaning: str) -> Column:
    return Column(name, title, meaning)


def count(name: str, title: str, meaning: str) -> Column:
    return Column(name, title, meaning, 0)
