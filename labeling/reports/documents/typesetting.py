"""The look that the reports share."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import matplotlib as mpl
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Image, Paragraph, SimpleDocTemplate, Table

from inference.scoring.result import NOTICE
from labeling.studies.models import Study

MARGIN = 16 * mm
WIDTH, HEIGHT = A4[0] - 2 * MARGIN - 12, A4[1] - 2 * MARGIN - 12

# PDF's built-in fonts lack Δ and most accents.
for _name in ("DejaVuSans", "DejaVuSans-Bold"):
    pdfmetrics.registerFont(
        TTFont(_name, Path(mpl.get_data_path(), "fonts", "ttf", f"{_name}.ttf"))
    )


def _style(size: float, *, bold: bool = False, **more: object) -> ParagraphStyle:
    font = "DejaVuSans-Bold" if bold else "DejaVuSans"
    return ParagraphStyle("", fontName=font, fontSize=size, leading=1.3 * size, **more)  # type: ignore[arg-type]


TITLE = _style(17, bold=True, spaceAfter=5)
SECTION = _style(13, bold=True, spaceBefore=14, spaceAfter=2)
HEADING = _style(10, bold=True, spaceBefore=9, spaceAfter=3)
BODY = _style(8.5, spaceAfter=3)
ALERT = _style(8.5, bold=True, spaceAfter=3, textColor=colors.HexColor("#a03000"))
_CELL, _HEAD = _style(7), _style(7, bold=True)


def paragraph(words: object, style: ParagraphStyle = BODY) -> Paragraph:
    """Users' text stays text: ReportLab would read tags in it."""
    return Paragraph(escape(str(words)), style)


def grid(
    lines: Sequence[Sequence[object]], width: float = WIDTH, column_weights: Sequence[float] = ()
) -> Table:
    """The first line is the heading. Without `column_weights`, widths follow the columns' text."""
    shares = column_weights or [
        max(
            min(24, max(len(str(cell)) for cell in column[1:] or [""])),
            1.15 * min(20, max(len(word) for cell in column for word in str(cell).split() or [""])),
        )
        + 2
        for column in zip(*lines, strict=True)
    ]
    cells = [
        [paragraph(cell, _CELL if n else _HEAD) for cell in line] for n, line in enumerate(lines)
    ]
    everywhere = (0, 0), (-1, -1)
    style: list[Any] = [
        ("LINEBELOW", *everywhere, 0.25, colors.lightgrey),
        ("LINEBELOW", (0, 0), (-1, 0), 0.6, colors.black),
        ("VALIGN", *everywhere, "BOTTOM"),
        *((f"{side}PADDING", *everywhere, 2) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")),
    ]
    widths = [width * share / sum(shares) for share in shares]
    return Table(cells, widths, style=style, repeatRows=1, hAlign="LEFT")


def picture(png: bytes, width: float, height: float) -> Image:
    return Image(io.BytesIO(png), width, height, kind="proportional", hAlign="LEFT")


def side_by_side(cells: Sequence[Sequence[Flowable]], across: int = 2) -> Table:
    padded = [*cells, *[[]] * (across - len(cells))]
    style = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEFTPADDING", (0, 0), (-1, -1), 0)]
    return Table([padded], [WIDTH / across] * across, style=style)


def typeset(study: Study, title: str, story: list[Flowable]) -> bytes:
    def footer(canvas: Canvas, _: object) -> None:
        canvas.setFont("DejaVuSans", 7)
        notice = f"{NOTICE}." + (" Simulated data." if study.simulated else "")
        canvas.drawString(MARGIN + 6, MARGIN / 2, notice)
        canvas.drawRightString(A4[0] - MARGIN - 6, MARGIN / 2, str(canvas.getPageNumber()))

    out = io.BytesIO()
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), MARGIN)
    document = SimpleDocTemplate(out, pagesize=A4, title=title, author="ddhlab", **margins)  # type: ignore[arg-type]
    document.build(story, onFirstPage=footer, onLaterPages=footer)
    return out.getvalue()
