"""One patient's two hips, visit by visit."""

from dataclasses import dataclass

from labeling.reports.dynamic import Assessment, listed_assessments
from labeling.reports.listing import Row, rows_of
from labeling.scans.models import Scan, Side
from labeling.studies.access import Access
from labeling.studies.models import Exam, Patient


@dataclass(frozen=True)
class Hip:
    side: Side
    rows: list[Row]
    pairs: list[Assessment]


@dataclass(frozen=True)
class Visit:
    exam: Exam
    hips: list[Hip]


def visits(access: Access, patient: Patient) -> list[Visit]:
    """The latest first."""
    exams = list(patient.exams.order_by("-day", "-pk"))
    scans = Scan.objects.filter(exam__in=exams).order_by("repeat", "manoeuvre", "pk")
    rows = rows_of(access, list(scans.values_list("pk", flat=True)))
    pairs = listed_assessments(access, exams)

    def hip(exam: Exam, side: Side) -> Hip:
        return Hip(
            side,
            [row for row in rows if (row.scan.exam_id, row.scan.side) == (exam.pk, side)],
            [pair for pair in pairs if (pair.exam, pair.side) == (exam.pk, side)],
        )

    return [Visit(exam, [hip(exam, side) for side in Side]) for exam in exams]
