"""One scan with its result, a pair side by side, and measuring blind."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from frontend.views.common import from_address, study_page
from inference.scoring.result import MEASUREMENTS
from labeling.api.frames import describe_picture
from labeling.readings import blinding, queue
from labeling.readings.measurements import get_own_measurements, is_measurable
from labeling.readings.models import Measurement
from labeling.reports.dynamic import listed_assessments
from labeling.scans.lookup import open_scan
from labeling.scans.models import Scan, ScanStatus
from labeling.scoring.models import Score
from labeling.studies.access import Access, access_to
from labeling.studies.models import Role
from labeling.studies.patients import open_exam
from labeling.workflows.scoring import scoring_problem

_PAGE_SIZE = 10
_VALUE_FIELDS = [(name, *labels) for name, labels in MEASUREMENTS.items() if name != "alpha3d_deg"]


class _OwnMeasurementForm(forms.Form):
    scan = forms.IntegerField(required=False, min_value=1, max_value=2**31)


def scan(request: HttpRequest, scan_id: int) -> HttpResponse:
    access, scan = open_scan(request.user, scan_id)
    if scan.status in (ScanStatus.PROCESSING, ScanStatus.REFUSED):
        return study_page(request, access, "scan_pending", scan=scan)
    score, opinions = blinding.open_score(access, scan), blinding.open_opinions(access, scan)
    may_measure = (
        (access.reads or access.adjudicates)
        and is_measurable(scan)
        and not access.study.locked_at
        and blinding.may_open(access, scan)
    )
    own_measurement = next(
        (row for row in opinions.measurements if row.reader == access.user), None
    )
    return study_page(
        request,
        access,
        "scan",
        scan=scan,
        score=score,
        opinions=opinions,
        unblinded=blinding.may_open_score(access, scan),
        may_measure=may_measure,
        own_measurement=own_measurement,
        value_fields=_VALUE_FIELDS,
        problem="" if score else scoring_problem(scan),
        data=_for_a_viewer(scan, score) | _get_editor_data(access, scan, own_measurement),
    )


def measure_blind(request: HttpRequest, study_id: int, after: int) -> HttpResponse:
    """The first scan past `after` that the reader found adequate and knows nothing else of.

    With `?scan=ID`, the reader's own measurement of that scan. Neither shows another answer.
    """
    access = access_to(request.user, study_id, Role.READER)
    own_measurements = get_own_measurements(access)
    page = Paginator(own_measurements, _PAGE_SIZE).get_page(request.GET.get("page"))
    if access.study.locked_at:
        return study_page(request, access, "measure")
    own_measurement = None
    if scan_id := from_address(request, _OwnMeasurementForm)["scan"]:
        own_measurement = own_measurements.filter(scan=scan_id).first()
        if own_measurement is None:
            return redirect("measure", study_id, scan_id - 1)
        scan, frame_range = own_measurement.scan, None
    elif reading := queue.next_to_measure(access, after=after):
        middle = ((reading.first_frame or 1) + (reading.last_frame or 1)) // 2
        scan = reading.scan
        frame_range = {
            "first_frame": reading.first_frame,
            "last_frame": reading.last_frame,
            "best_frame": reading.best_frame or middle,
        }
    else:
        return study_page(request, access, "measure", skipped=bool(after), page=page)
    editor_data = _get_editor_data(access, scan, own_measurement)
    return study_page(
        request,
        access,
        "measure",
        scan=scan,
        data=_for_a_viewer(scan, None) | editor_data | {"result": frame_range},
        own_measurement=own_measurement,
        value_fields=_VALUE_FIELDS,
        page=page,
    )


def pair(request: HttpRequest, exam_id: int, side: str, repeat: int) -> HttpResponse:
    access, exam = open_exam(request.user, exam_id)
    scans = exam.scans.filter(side=side, repeat=repeat).select_related("revision")
    scores = {one.pk: (one, blinding.open_score(access, one)) for one in scans}
    found = [
        one
        for one in listed_assessments(access, [exam])
        if (one.side, one.repeat) == (side, repeat)
    ]
    if not found:
        raise Http404
    hip = found[0]
    halves = [
        (*scores[scan], fhc3d)
        for scan, fhc3d in (
            (hip.neutral_scan, hip.neutral_fhc3d_pct),
            (hip.stressed_scan, hip.stressed_fhc3d_pct),
        )
        if scan
    ]
    data = [_for_a_viewer(scan, score) for scan, score, _ in halves]
    return study_page(request, access, "pair", exam=exam, hip=hip, halves=halves, data=data)


def _for_a_viewer(scan: Scan, score: Score | None) -> dict[str, Any]:
    return {
        "scan": scan.pk,
        "picture": describe_picture(scan, reverse("api:scan-frames", args=[scan.pk])),
        "result": score.result if score else None,
        "outlines": score.drawing.outlines if score else [],
        "curve": score.drawing.curve if score else [],
    }


def _get_editor_data(access: Access, scan: Scan, measurement: Measurement | None) -> dict[str, Any]:
    """Return the editor's input. Landmarks on an earlier revision would lie off the anatomy."""
    is_usable = measurement and measurement.revision_id == scan.revision_id
    landmarks = measurement.landmarks if measurement and is_usable else None
    return {"user": access.user.pk, "landmarks": landmarks}
