"""One exam on one page."""

import io

from django.utils import timezone
from PIL import Image
from reportlab.platypus import Flowable, KeepInFrame

from inference.scoring.outlines import outlined
from inference.scoring.result import MEASUREMENTS, Outline
from labeling.readings import blinding
from labeling.reports.documents import typesetting as set_in
from labeling.reports.documents.typesetting import HEIGHT, WIDTH, paragraph
from labeling.reports.dynamic import BY_READERS, Assessment, listed_assessments
from labeling.reports.panels import Column
from labeling.scans import pixels
from labeling.scans.models import Manoeuvre, Scan, Side
from labeling.scoring.models import Score
from labeling.studies.access import Access
from labeling.studies.models import Exam, Role

_VALUE = Column("", "", "", 1)
_COLUMN_WEIGHTS = (18, 16, *[11] * len(MEASUREMENTS), 10)
type _Judged = tuple[Scan, Score | None, bool | None]
"""A scan, its score, and its verdict: the reference label's, else the model's."""


def exam_report(*, access: Access, exam: Exam) -> bytes:
    access.require(Role.COORDINATOR)
    scans = exam.scans.select_related("revision").order_by("manoeuvre", "repeat", "pk")
    judged = [_judged(access, scan) for scan in scans]
    pairs = listed_assessments(access, [exam], include_unreviewed=False)
    age = "age unknown" if exam.age_days is None else f"{exam.age_days} days old"
    operators = ", ".join(sorted({scan.operator for scan in scans} - {""}))
    facts = [access.study.name, exam.label, age, exam.site, operators and f"scanned by {operators}"]
    title = f"{exam.patient.code}, {exam.day}"
    story: list[Flowable] = [
        paragraph(title, set_in.TITLE),
        paragraph(" · ".join(filter(None, facts))),
    ]
    for side in Side:
        finding = getattr(exam, f"get_{side}_finding_display")()
        story.append(paragraph(f"{side.label} hip", set_in.SECTION))
        story += [paragraph(f"Clinical finding: {finding.lower()}.")] if finding else []
        story += _hip(
            [one for one in judged if one[0].side == side], [p for p in pairs if p.side == side]
        )
    scores = [score for _, score, _ in judged if score]
    models = ", ".join(sorted({score.model_version for score in scores})) or "none"
    simulated = any(score.anatomy_version.simulated_only for score in scores)
    story += [
        paragraph("Notes", set_in.HEADING),
        paragraph(
            "Values are the model's, each ± its uncertainty. A reference label outranks the "
            "model's adequacy. An inadequate scan's values are unreliable, and it has no Graf "
            "type. Graf types are indicative, and no cut-off is validated "
            f"for 3D values. Models: {models}."
            + (" The measurements were learned from simulated data only." if simulated else "")
            + f" Made on {timezone.localdate()}."
        ),
    ]
    access.record("exported", f"exam {exam.pk}")
    return set_in.typeset(access.study, title, [KeepInFrame(WIDTH, HEIGHT, story, mode="shrink")])


def _judged(access: Access, scan: Scan) -> _Judged:
    if scan.needs_review:
        return scan, None, None
    score = blinding.open_score(access, scan)
    return scan, score, score.deciding_adequate if score else None


def _describe_adequacy(scan: Scan, score: Score | None) -> str:
    if score is None:
        return "In privacy review" if scan.needs_review else "Not scored"
    source = "model" if score.reference_adequate is None else "reference label"
    if score.deciding_adequate and not score.adequate:
        source += "; the model says inadequate"
    return f"{'Adequate' if score.deciding_adequate else 'Inadequate'} ({source})"


def _format_value(score: Score | None, name: str) -> str:
    """Return the measurement `name` with its uncertainty, marked if the scan is inadequate."""
    if score is None or (value := getattr(score, name)) is None:
        return "—"
    uncertainty = _VALUE.show(score.result["uncertainty"].get(name))
    formatted = f"{_VALUE.show(value)}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{uncertainty}"
    return formatted if score.deciding_adequate else f"{formatted} unreliable"


def _hip(judged: list[_Judged], pairs: list[Assessment]) -> list[Flowable]:
    if not judged:
        return [paragraph("Not scanned.")]
    parts: list[Flowable] = []
    if decentred := [adequate for _, score, adequate in judged if score and score.decentred]:
        caveat = "" if any(decentred) else ", but only on an inadequate scan"
        parts.append(paragraph(f"The femoral head looks decentred{caveat}.", set_in.ALERT))
    for pair in pairs:
        value = " ".join(pair.missing) or f"{pair.delta_fhc3d_pct:z.1f} points."
        if pair.measured_by == BY_READERS:
            value += (
                f" Measured by readers: FHC3D {pair.neutral_fhc3d_pct:.1f}% neutral, "
                f"{pair.stressed_fhc3d_pct:.1f}% stressed."
            )
        parts.append(paragraph(f"ΔFHC3D, repeat {pair.repeat}: {value}"))
    headings = [
        "Scan",
        "Adequacy",
        *(" ".join(named) for named in MEASUREMENTS.values()),
        "Graf type",
    ]
    lines = [
        [
            f"#{scan.pk} {scan.manoeuvre}, repeat\N{NO-BREAK SPACE}{scan.repeat}",
            _describe_adequacy(scan, score),
            *(_format_value(score, name) for name in MEASUREMENTS),
            (score and score.graf_type) or "—",
        ]
        for scan, score, _ in judged
    ]
    shown = [
        _picture(*max(usable, key=lambda one: (-one[0].repeat, one[0].pk)))
        for manoeuvre in Manoeuvre
        if (
            usable := [
                (scan, score)
                for scan, score, adequate in judged
                if adequate and score and scan.manoeuvre == manoeuvre
            ]
        )
    ]
    return [
        *parts,
        set_in.grid([headings, *lines], column_weights=_COLUMN_WEIGHTS),
        set_in.side_by_side(shown, 3),
    ]


def _picture(scan: Scan, score: Score) -> list[Flowable]:
    frame = score.best_frame or (scan.stored.frames + 1) // 2
    shapes = [Outline(**one) for one in score.drawing.outlines if one["frame"] == frame]
    out = io.BytesIO()
    Image.fromarray(outlined(pixels.load(scan.stored, [frame]), 1, shapes)).save(
        out, "JPEG", quality=90
    )
    caption = paragraph(f"#{scan.pk} {scan.manoeuvre}, frame {frame}")
    return [set_in.picture(out.getvalue(), WIDTH / 3 - 8, 140), caption]
