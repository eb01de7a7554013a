"""What people type in a cell, as a value. Each reader raises ``ValueError`` with its cause."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

from dateutil import parser

_UNKNOWN = {"", "-", "?", "n/a", "na", "nan", "null", "unknown", "unk", "#n/a"}
_EXCEL_EPOCH = date(1899, 12, 30)
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
"""Parsing with each shows up a date that lacks its day, month or year."""
_NUMERIC_DATE = re.compile(r"\D*(\d{1,2}) ?([/. -]) ?(\d{1,2})[/. -]+(\d{2}|\d{4})\b")


def is_unknown(cell: str) -> bool:
    return cell.casefold() in _UNKNOWN


def text(cell: str) -> str:
    if len(cell) > 100 or not cell.replace("\xa0", " ").isprintable():
        raise ValueError("Use one line of at most 100 characters.")
    if not any(map(str.isalnum, cell)):
        raise ValueError("Use at least one letter or digit.")
    return cell


def whole(low: int, high: int) -> Callable[[str], int]:
    def read(cell: str) -> int:
        # Three digits after a mark are thousands, except that 1.000 may as well be one.
        digits = re.sub(r"(?<=\d)([\s']|[.,](?!000))(?=\d{3}$)", "", cell)
        number = re.fullmatch(r"#?\+?(\d{1,12})(?:[.,]00?)?", digits)
        if not number or not low <= int(number[1]) <= high:
            raise ValueError(f"Give a whole number from {low} to {high:,}.")
        return int(number[1])

    return read


def choice(**spellings: str) -> Callable[[str], str]:
    """Each keyword is a value, with its other spellings separated by spaces."""
    values = {
        word: value
        for value, others in spellings.items()
        for word in (value.replace("_", ""), *others.split())
    }

    def read(cell: str) -> str:
        try:
            return values[re.sub(r"[\s_.-]|hip$", "", re.sub(r"[.,]0+$", "", cell.casefold()))]
        except KeyError:
            raise ValueError(f"Give one of: {', '.join(spellings).replace('_', ' ')}.") from None

    return read


_yes_or_no = choice(yes="y true t 1 x", no="n false f 0")


def yes_or_no(cell: str) -> bool:
    return _yes_or_no(cell) == "yes"


def day_first(cells: list[str]) -> bool | None:
    """The order that a table's unambiguous dates show, if they show just one."""
    numbers = [(int(found[1]), int(found[3])) for found in map(_NUMERIC_DATE.match, cells) if found]
    orders = {first > 12 for first, second in numbers if (first > 12) != (second > 12)}
    return orders.pop() if len(orders) == 1 else None


def day(cell: str, order: bool | None = None) -> date:
    """``order`` is what ``day_first`` made of the table. Dotted dates always put the day first."""
    if serial := re.fullmatch(r"([3-6]\d{4})([.,]\d+)?", cell):
        return _EXCEL_EPOCH + timedelta(days=int(serial[1]))
    numeric = _NUMERIC_DATE.match(cell)
    order = True if numeric and numeric[2] == "." else order
    orders = [False] if re.match(r"\D*\d{4}", cell) else [True, False] if order is None else [order]
    try:
        readings = [
            {
                parser.parse(cell, default=default, dayfirst=first, ignoretz=True).date()
                for default in _DEFAULTS
            }
            for first in orders
        ]
    except ValueError, OverflowError:
        readings = []
    days = {one for reading in readings for one in reading}
    if not days or any(len(reading) > 1 for reading in readings) or min(days).year < 1980:
        raise ValueError("Give a whole date from 1980 on, such as 2026-03-14.")
    if len(days) > 1:
        raise ValueError(f"This may be {min(days)} or {max(days)}. Write it as year-month-day.")
    return days.pop()
