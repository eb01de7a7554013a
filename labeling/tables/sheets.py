"""A file's bytes as the grids of cells that they might be."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from charset_normalizer import from_bytes
from django.core.exceptions import ValidationError

MAX_BYTES = 5 * 1024**2
MAX_ROWS = 3000
MAX_COLUMNS = 200
_MAX_UNPACKED_BYTES = 100 * 1024**2
_MAX_LINES = 100_000

type Grid = list[list[str]]


def grids(content: bytes) -> list[Grid]:
    """One for each sheet of a workbook, or for each delimiter that text may use."""
    if len(content) > MAX_BYTES:
        raise ValidationError(f"The table is larger than the limit of {MAX_BYTES // 1024**2} MB.")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValidationError("This is an old or a protected Excel file. Save it as xlsx or CSV.")
    if content.startswith(b"PK\x03\x04"):
        return _sheets(content)
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise ValidationError("The file is neither xlsx nor text. Save it as xlsx or CSV UTF-8.")
    try:
        return [
            _grid(
                csv.reader(
                    io.StringIO(str(text), newline=""), delimiter=mark, skipinitialspace=True
                )
            )
            for mark in ",;\t|"
        ]
    except csv.Error as error:
        raise ValidationError("The CSV file is malformed: check its quotation marks.") from error


def _grid(rows: Iterable[Iterable[str]]) -> Grid:
    return [[cell.strip() for cell in islice(row, MAX_COLUMNS)] for row in islice(rows, _MAX_LINES)]


def _sheets(content: bytes) -> list[Grid]:
    import openpyxl  # noqa: PLC0415 - slow to load

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            too_large = sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES
        if not too_large:
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            return [
                _grid(_cells(sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"
            ]
    except Exception as error:  # openpyxl meets damage with every kind of exception.
        raise ValidationError("The xlsx file is damaged, or is not a workbook.") from error
    raise ValidationError("The workbook is too large once unpacked. Save only the table.")


def _cells(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()
    for row in sheet.iter_rows():
        yield [_shown(cell.value, cell.number_format or "") for cell in row[:MAX_COLUMNS]]


def _shown(value: object, number_format: str) -> str:
    """A code such as 007 may be the number 7 under the format 000."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    padding = len(number_format) if re.fullmatch("0+", number_format) else 0
    return "" if value is None else str(value).zfill(padding)
