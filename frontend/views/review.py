"""Privacy review, and the privacy forms on a scan's details page."""

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from frontend.views.common import reporting, study_page
from labeling.reports.audit import AuditSearch, events
from labeling.scans.lookup import visible_scans
from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access, access_to
from labeling.studies.models import Role
from labeling.workflows.discarding import discard_scan
from labeling.workflows.originals import restore_original
from labeling.workflows.review import get_redaction_errors, return_to_review

REVIEW_PAGE_SIZE = 12


def review(request: HttpRequest, study_id: int) -> HttpResponse:
    """List the scans that wait for review, starting with the one in the `scan` parameter."""
    access = access_to(request.user, study_id, Role.COORDINATOR)
    if request.method == "POST":
        return _apply_action(request, access)
    waiting = (
        visible_scans(access)
        .filter(status=ScanStatus.READY, needs_review=True, review=None)
        .alias(is_requested=Q(pk=_parse_scan_id(request.GET.get("scan", "0"))))
        .order_by("-is_requested", "pk")
    )
    scans = list(waiting[:REVIEW_PAGE_SIZE])
    errors = get_redaction_errors(scans)
    rows = [(scan, errors.get(scan.pk)) for scan in scans]
    return study_page(request, access, "review", rows=rows, total=waiting.count())


def _parse_scan_id(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise BadRequest("The parameter scan must be a scan's number.")
    return int(text)


def _apply_action(request: HttpRequest, access: Access) -> HttpResponse:
    scan_id = _parse_scan_id(request.POST.get("scan", ""))
    if events(access, AuditSearch(action="discarded", subject=f"scan {scan_id}")).exists():
        messages.info(request, f"Scan #{scan_id} was already discarded.")
        return redirect("scans", access.study.pk)
    scan = get_object_or_404(visible_scans(access).exclude(revision=None), pk=scan_id)
    with reporting(request):
        match request.POST.get("action"):
            case "return":
                return_to_review(access=access, scan=scan)
                messages.success(request, f"Scan #{scan.pk} is hidden from readers.")
                return _redirect_to_review(scan)
            case "restore":
                restore_original(
                    access=access,
                    scan=scan,
                    files=request.FILES.getlist("file"),
                    keep_readings="keep_readings" in request.POST,
                )
                messages.success(
                    request, f"Scan #{scan.pk} has its original pixels and is hidden from readers."
                )
                return _redirect_to_review(scan)
            case "discard":
                if not request.POST.get("confirmed"):
                    raise ValidationError("Tick the confirmation to discard the scan.")
                discard_scan(access=access, scan=scan)
                messages.success(request, f"Scan #{scan.pk} is erased.")
                return redirect("bedside" if "bedside" in request.GET else "scans", scan.study_id)
            case _:
                raise BadRequest("The parameter action must be return, restore or discard.")
    return redirect("details", scan.pk)


def _redirect_to_review(scan: Scan) -> HttpResponse:
    if scan.status == ScanStatus.WAITING:
        return redirect("details", scan.pk)
    return redirect(reverse("review", args=[scan.study_id], query={"scan": scan.pk}))
