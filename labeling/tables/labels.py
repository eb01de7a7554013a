"""Existing labels: first and last frames, or the reasons that a scan is inadequate."""

import re
from typing import Any

from django.core.exceptions import ValidationError

from inference.adequacy.criteria import Criterion
from inference.volumes.limits import MAX_FRAMES
from labeling.readings.answers import Answer
from labeling.readings.blinding import note_imported
from labeling.readings.models import Purpose
from labeling.readings.reference import answer_of
from labeling.readings.services import submit_reading
from labeling.scans import identity
from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access, access_to
from labeling.studies.models import Role, Study, User
from labeling.tables import cells
from labeling.tables.columns import SCAN_COLUMNS
from labeling.tables.table import Column, RowImporter, Table

_reason = cells.choice(
    **dict.fromkeys(Criterion, "") | {"artefact": "artifact", "femoral_head": "head"}
)
_verdict = cells.choice(yes="y true t 1 x adequate", no="n false f 0 inadequate")

COLUMNS = {
    "scan": Column(cells.whole(1, 2**31), "scanid scannumber"),
    **SCAN_COLUMNS,
    "adequate": Column(lambda cell: _verdict(cell) == "yes", "adequacy verdict"),
    "first_frame": Column(cells.whole(1, MAX_FRAMES), "first start startframe firstslice"),
    "last_frame": Column(cells.whole(1, MAX_FRAMES), "last end endframe lastslice"),
    "reasons": Column(
        lambda cell: [_reason(part) for part in re.findall(r"[^,;/|]*\w[^,;/|]*", cell)], "reason"
    ),
    "reader": Column(cells.text, "radiologist rater"),
}
MAX_ROWS = 1000
"""Other writers wait while a table is imported, and a label takes longer than a roster's row."""
_ANSWER = {"adequate", "first_frame", "last_frame", "reasons"}
_LOOKUPS = {
    "scan": "pk",
    "patient": "exam__patient__code",
    "exam": "exam__label",
    "side": "side",
    "manoeuvre": "manoeuvre",
    "repeat": "repeat",
}


def row_importer(access: Access, table: Table) -> RowImporter:
    if not table.headings.keys() & _ANSWER:
        raise ValidationError("A table of labels needs first_frame and last_frame columns.")
    if len(table.rows) > MAX_ROWS:
        raise ValidationError(f"Give at most {MAX_ROWS:,} rows of labels at a time.")
    seen: dict[tuple[Scan, User], Answer] = {}

    def import_row(values: dict[str, Any]) -> str:
        if not values.keys() & _ANSWER:
            return "No label"
        scan, reader = _scan(access.study, values), _reader(access, values.get("reader"))
        adequate = values.get("adequate", "reasons" not in values)
        answer = Answer(
            adequate=adequate,
            first_frame=values.get("first_frame"),
            last_frame=values.get("last_frame"),
            reasons=values.get("reasons", [] if adequate else [Criterion.OTHER.value]),
        )
        if seen.setdefault((scan, reader.user), answer) != answer:
            raise ValidationError("An earlier row gives this reader another label for this scan.")
        if reader.user != access.user:
            note_imported(access, scan)
        standing = scan.readings.filter(
            reader=reader.user, purpose=Purpose.READ, current=True
        ).first()
        # Never by comparing with a reading made here: a preview would then reveal it.
        if standing and not standing.imported:
            raise ValidationError(
                f"{reader.user} has already read scan #{scan.pk} in the reading room."
            )
        if standing and answer_of(standing) == answer:
            return f"Scan #{scan.pk}: already there"
        submit_reading(access=reader, scan=scan, answer=answer, importer=access)
        return f"Scan #{scan.pk}: {'label replaced' if standing else 'new label'}"

    return import_row


def _scan(study: Study, values: dict[str, Any]) -> Scan:
    if not values.keys() & {"scan", "file", "patient"}:
        raise ValidationError("Name the scan: by its number, its file, or its patient and side.")
    scans = study.scans.filter(
        status=ScanStatus.READY,
        **{_LOOKUPS[name]: values[name] for name in _LOOKUPS if name in values},
    )
    if "file" in values:
        scans = scans.filter(
            file_keys__key__in=identity.table_keys(study, values["file"])
        ).distinct()
    found = list(scans[:2])
    if len(found) != 1:
        raise ValidationError(
            "Several scans fit this row. Add a file, exam, manoeuvre or repeat."
            if found
            else "No scan of the study fits this row."
        )
    return found[0]


def _reader(access: Access, name: str | None) -> Access:
    readers = User.objects.filter(memberships__study=access.study, memberships__role=Role.READER)
    reader = readers.filter(username=name or access.user.username).first()
    if reader is None:
        raise ValidationError({"reader": f"{name or access.user} is not a reader in this study."})
    return access_to(reader, access.study.pk)
