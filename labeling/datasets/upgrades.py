"""Corrections to data sets that earlier releases wrote."""

from collections.abc import Mapping
from typing import Any

from labeling.readings.recomputing import compute_stored_values, is_default_roof
from labeling.scans.models import Revision


def upgrade_measurements(rows: list[dict[str, Any]], revisions: Mapping[int, Revision]) -> None:
    """Recompute, in place, the manifest's measurement `rows` from releases up to 0.3.0.

    Those have no `invalid_reason`. `revisions` is keyed by the manifest's scan id.
    """
    old_rows = [row for row in rows if "invalid_reason" not in row]
    displaced = set()
    for row in sorted(old_rows, key=lambda row: row["id"], reverse=True):
        revision = revisions[row["scan"]]
        key = row["scan"], row["reader"]
        row |= compute_stored_values(row["landmarks"], revision)
        if is_default_roof(row["landmarks"], [revision]):
            if row["current"]:
                displaced.add(key)
            row |= {"current": False, "retracted": True}
        elif key in displaced:
            displaced.remove(key)
            row["current"] = True
