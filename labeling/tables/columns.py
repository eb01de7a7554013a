"""The columns by which both kinds of table name a scan."""

from labeling.tables import cells
from labeling.tables.table import Column

SCAN_COLUMNS = {
    "file": Column(str, "filename filepath path scanfile", private=True, verbatim=True),
    "patient": Column(
        cells.text,
        "patientid patientcode code studycode studyid subject subjectid participant",
        verbatim=True,
    ),
    "exam": Column(cells.text, "visit examname examid visitid"),
    "side": Column(cells.choice(left="l lt", right="r rt"), "hip laterality"),
    "manoeuvre": Column(
        cells.choice(neutral="n rest unstressed", stressed="s stress"), "maneuver manoeuver"
    ),
    "repeat": Column(cells.whole(1, 999), "repetition"),
}
