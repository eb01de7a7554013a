"""Keeping readers' landmarks on the same anatomy when a scan is cropped or its crop is undone."""

from typing import Any

from labeling.scans.models import Scan


def translate_landmarks(
    landmarks: dict[str, Any], *, row_offset: int, column_offset: int
) -> dict[str, Any]:
    return {
        name: [value[0] + column_offset, value[1] + row_offset]
        if isinstance(value, list)
        else value
        for name, value in landmarks.items()
    }


def translate_measurements(scan: Scan, *, row_offset: int, column_offset: int) -> None:
    """Express every measurement of `scan` in the coordinates of its new revision.

    Rows are updated in place: no value changes, and training snapshots and data sets pair
    superseded rows too with the current pixels.
    """
    for measurement in scan.measurements.all():
        measurement.landmarks = translate_landmarks(
            measurement.landmarks, row_offset=row_offset, column_offset=column_offset
        )
        measurement.revision = scan.stored
        measurement.save(update_fields=["landmarks", "revision"])
