"""Rows of the database as columns in memory, on which a study's figures take milliseconds."""

from typing import Any

import polars as pl
from django.db.models import Aggregate, IntegerField, QuerySet, TextField
from django.db.models.functions import Cast


class _WholeColumn(Aggregate):
    """As the text of a JSON array."""

    function = "JSON_GROUP_ARRAY"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="JSON_AGG(%(expressions)s)::text")


def load(rows: QuerySet[Any], **columns: tuple[Any, Any]) -> pl.DataFrame:
    """Each column is a field or an expression, and its type. The rows come in no set order.

    A column arrives in one piece. Row by row, Python would take several times as long, and
    would wait for its interpreter lock at each.
    """
    wanted = {
        f"{name}_column": _WholeColumn(Cast(what, IntegerField()) if kind is pl.Boolean else what)
        for name, (what, kind) in columns.items()
    }
    texts = rows.aggregate(**wanted)
    return pl.DataFrame(
        {name: _typed(texts[f"{name}_column"] or "[]", kind) for name, (_, kind) in columns.items()}
    )


def _typed(array: str, kind: Any) -> pl.Series:
    sent_as = {pl.Datetime: pl.String, pl.Date: pl.String, pl.Boolean: pl.Int32}.get(kind, kind)
    values: pl.Series = pl.Series([array]).str.json_decode(pl.List(sent_as)).item()
    if kind is pl.Datetime:
        seconds = values.str.head(19).str.replace("T", " ", literal=True)
        return seconds.str.to_datetime("%Y-%m-%d %H:%M:%S", time_zone="UTC")
    return values.str.to_date("%Y-%m-%d") if kind is pl.Date else values.cast(kind)


def flatten_column(column: pl.Series) -> pl.Series:
    """Return the distinct non-null values in `column`, or in its lists."""
    values = column.explode() if column.dtype == pl.List else column
    return values.drop_nulls().unique()
