"""Blinding: the only access to scores, and to other users' readings, labels and measurements.

A reader gets none of them for a scan before submitting their own reading. A coordinator can open
any scan, and an operator the scores of their own site. Each function here records an `Exposure`
for the rows that it returns, and a later reading or measurement by that user is not blind.

`aggregates` is for figures over many scans, and is imported by its own name. `lint/blinding.py`
rejects any other access from pages, the API, reports and commands.
"""

from labeling.readings.blinding.exporting import (
    export_everything,
    export_labels,
    export_measurements,
    export_readings,
    export_scores,
    inherit_exposures,
)
from labeling.readings.blinding.exposure import (
    has_seen,
    note_imported,
    record_predictions,
    record_results,
)
from labeling.readings.blinding.listing import (
    filter_listable,
    list_scores,
    lists_everything,
    search_scans,
    show_groups,
    show_predictions,
)
from labeling.readings.blinding.opening import (
    Opinions,
    disputed_readings,
    may_open,
    may_open_score,
    open_opinions,
    open_score,
    suggestion,
)

__all__ = [
    "Opinions",
    "disputed_readings",
    "export_everything",
    "export_labels",
    "export_measurements",
    "export_readings",
    "export_scores",
    "filter_listable",
    "has_seen",
    "inherit_exposures",
    "list_scores",
    "lists_everything",
    "may_open",
    "may_open_score",
    "note_imported",
    "open_opinions",
    "open_score",
    "record_predictions",
    "record_results",
    "search_scans",
    "show_groups",
    "show_predictions",
    "suggestion",
]
