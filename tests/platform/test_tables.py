import datetime
import io

import openpyxl
import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from labeling.readings.models import Reading, ReferenceLabel
from labeling.scans.models import Scan
from labeling.tables import cells, roster
from labeling.tables.table import read_table
from tests.support.scans import as_dicom, as_png, as_zip, coded

ROSTER = """patient,file,side,manoeuvre,exam_date,birth_date,operator,sex,breech
007,a/left.nii,left,neutral,2026-03-14,2026-02-01,Müller,female,yes
P2,b/left.nii,right,stressed,2026-04-02,2026-04-01,Müller,male,no
"""


def values(content):
    table = read_table(content, roster.COLUMNS)
    assert table.problems == []
    return [row.values for row in table.rows]


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet()
    for line in ROSTER.splitlines():
        sheet.append(
            [datetime.date.fromisoformat(c) if c[:4] == "2026" else c for c in line.split(",")]
        )
    sheet["A2"], sheet["A2"].number_format = 7, "000"
    book.save(file)
    return file.getvalue()


def respelled(*pairs):
    text = ROSTER
    for old, new in pairs:
        text = text.replace(old, new)
    return text.encode()


def dated(pattern):
    days = [datetime.date(2026, *day) for day in ((3, 14), (2, 1), (4, 2), (4, 1))]
    return respelled(*((str(day), day.strftime(pattern)) for day in days))


SAVED = {
    "semicolons in Windows-1252": ROSTER.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "BOM": ROSTER.encode("utf-8-sig"),
    "Unicode text": ROSTER.replace(",", "\t").encode("utf-16"),
    "title and empty rows": b"Hip study, 2026\n\n" + respelled(("\n", "\n,,,\n")),
    "total row": ROSTER.encode() + b"Total,2\n",
    "headings": respelled(
        ("patient", " Patient ID "), ("exam_date", "Exam Date"), ("birth_date", "DOB")
    ),
    "words": respelled((",left,", ", L ,"), ("right", "Right"), ("yes", "TRUE"), (",male", ",M")),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "dots": dated("%d.%m.%Y"),
    "month names": dated("%d-%b-%Y"),
    "times": dated("%Y-%m-%d 00:00:00"),
    "xlsx": workbook(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(name):
    assert values(SAVED[name]) == values(ROSTER.encode())


def test_a_truly_ambiguous_date_gets_a_message():
    (problem,) = read_table(b"patient,date\nP1,01/02/2026\nP2,03/03/2026", roster.COLUMNS).problems
    assert str(problem) == (
        "Row 2, column date: “01/02/2026”. This may be 2026-01-02 or 2026-02-01. "
        "Write it as year-month-day."
    )


@given(
    st.dates(datetime.date(2000, 1, 1), datetime.date(2040, 1, 1)),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y%m%d",
            "%d.%m.%Y",
            "%d %B %Y",
            "%b %d, %Y",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%a %d / %m / %Y",
        ]
    ),
)
def test_a_date_is_read_rightly_or_called_ambiguous(day, pattern):
    if "/" in pattern and day.day <= 12 and day.day != day.month:
        with pytest.raises(ValueError, match="may be"):
            cells.day(day.strftime(pattern))
    else:
        assert cells.day(day.strftime(pattern)) == day


@pytest.mark.parametrize("cell", ["March 2026", "14/03", "7", "soon", "31/02/2026"])
def test_part_of_a_date_is_not_completed(cell):
    with pytest.raises(ValueError, match="whole date"):
        cells.day(cell)


@given(
    st.binary(max_size=40) | st.text(',;"\nP1-/é\0', max_size=40).map(str.encode),
    st.sampled_from([0, 20, 73, 120]),
)
def test_any_bytes_give_a_table_or_a_message(junk, position):
    content = ROSTER.encode()
    try:
        outcome = read_table(content[:position] + junk + content[position:], roster.COLUMNS).rows
    except ValidationError as error:
        outcome = error.messages
    assert outcome


def send(cast, kind, text, *, preview=False):
    fields = {"kind": kind, "table": io.BytesIO(text.encode())} | (
        {} if preview else {"import": "yes"}
    )
    return cast.owner.post(f"/studies/{cast.study.pk}/tables/", fields).content.decode()


def test_a_preview_stores_nothing_and_an_import_files_the_uploads_that_it_names(cast):
    early = cast.upload(name="left.nii", patient="", side="", match=True)
    assert "Import 2 rows" in send(cast, "roster", ROSTER, preview=True)
    assert cast.study.patients.count() == 0
    for _ in range(2):
        assert "2 rows imported" in send(cast, "roster", ROSTER.replace("a/left", "LEFT"))
    assert list(cast.study.patients.order_by("pk").values_list("code", "sex", "breech")) == [
        ("007", "female", True),
        ("P2", "male", False),
    ]
    later = cast.upload(
        as_zip({"export/b/left.nii": as_dicom(coded().pixels)}), patient="", side="", match=True
    )
    described = [
        (s.exam.patient.code, s.side, s.manoeuvre, s.age_days, s.operator)
        for s in Scan.objects.filter(pk__in=[early, later]).order_by("pk")
    ]
    assert described == [
        ("007", "left", "neutral", 41, "Müller"),
        ("P2", "right", "stressed", 1, "Müller"),
    ]
    assert cast.study.patients.get(code="007").exams.count() == 1


def test_numbered_pictures_that_a_roster_names_stay_apart(cast):
    send(cast, "roster", "patient,file,side\nA,1.png,L\nB,2,R")
    pictures = {f"{number}.png": as_png(frame) for number, frame in enumerate(coded(2).pixels, 1)}
    cast.upload(as_zip(pictures), patient="", side="", match=True)
    assert list(
        Scan.objects.order_by("pk").values_list("exam__patient__code", "revision__kind")
    ) == [("A", "still"), ("B", "still")]


def test_one_bad_row_imports_nothing_and_every_problem_is_placed(cast):
    page = send(cast, "roster", ROSTER + "P3,c,<up>,,,,,,\n007,,,,,,,male,\n")
    assert "<td>4</td><td>side</td><td>“&lt;up&gt;”. Give one of: left, right.</td>" in page
    assert "<td>5</td><td>sex</td><td>An earlier row says otherwise.</td>" in page
    assert cast.study.patients.count() == 0


def test_labels_find_their_scans_by_file_or_patient_and_are_not_called_blind(cast):
    first, second = cast.upload(name="one.nii"), cast.upload(side="right")
    table = (
        "file,patient,side,first,last,reasons,reader\n"
        "one,,,3,9,,\n,P1,R,,,Femoral head; artifact,reader\n"
    )
    assert "Give a frame from 1 to 40" in send(cast, "labels", table.replace("3,9", "3,41"))
    assert "Several scans fit" in send(cast, "labels", table.replace(",R,", ",,"))
    assert not Reading.objects.exists()
    for _ in range(2):
        assert "2 rows imported" in send(cast, "labels", table)
    assert list(
        ReferenceLabel.objects.order_by("scan").values_list(
            "scan", "first_frame", "last_frame", "reasons"
        )
    ) == [
        (first, 3, 9, []),
        (second, None, None, ["femoral_head", "artefact"]),
    ]
    assert [(r.reader.username, r.blind) for r in Reading.objects.order_by("scan")] == [
        ("owner", False),
        ("reader", False),
    ]
    cast.reader.read(second)
    assert "already read" in send(cast, "labels", table)


def test_a_longer_path_in_a_roster_fits_a_file_only_if_it_ends_in_all_that_is_known_of_it(cast):
    send(cast, "roster", "patient,file,side\nA,C:\\scans\\A\\l.nii,L\nB,C:\\scans\\B\\l.nii,L")

    def patient(name):
        scan = cast.upload(patient="", side="", match=True, name=name)
        return cast.owner.api("GET", f"scans/{scan}/").json()["patient"]

    assert [patient(name) for name in ("B/l.nii", "C/l.nii", "l.nii")] == ["B", None, None]


def test_a_roster_that_comes_after_its_files_gives_the_same_result(cast):
    cast.study.scanners.create(name="4DL", frame_mm=0.7, row_mm=0.3, column_mm=0.3)
    fields = {"patient": "", "side": "", "match": True, "manoeuvre": "stressed"}
    cast.upload(as_dicom(coded(3).pixels), name="early", **fields)
    send(
        cast,
        "roster",
        "patient,file,side,manoeuvre,scanner\nA,early,L,neutral,4DL\nA,late,L,neutral,4DL",
    )
    cast.upload(as_dicom(coded(4).pixels), name="late", **fields)
    assert {(scan.manoeuvre, scan.stored.frame_mm) for scan in Scan.objects.all()} == {
        ("stressed", 0.7)
    }
