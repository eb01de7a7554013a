"""Getting scans and tables in, and putting their details right."""

from dataclasses import asdict
from datetime import timedelta

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from frontend.forms.scans import DetailsForm, ProfileForm, ScanSpacingForm, SpacingForm, TableForm
from frontend.sessions import note_activity
from frontend.views.common import checked, reporting, study_page
from inference.volumes.limits import MAX_FILE_BYTES
from labeling.reports.bedside import REPEATS, bedside
from labeling.reports.listing import rows_of
from labeling.scans.details import Details, declared_spacing, delete_profile, save_profile
from labeling.scans.lookup import open_scan
from labeling.scans.models import ScanStatus
from labeling.scans.placing import details_of
from labeling.studies.access import UPLOADERS, access_to
from labeling.studies.models import Role
from labeling.tables.sheets import MAX_BYTES
from labeling.workflows.corrections import correct_scan, set_spacing
from labeling.workflows.imports import TABLE_KINDS, import_table
from labeling.workflows.scoring import scoring_problem


def upload(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, *UPLOADERS)
    return study_page(request, access, "upload", max_bytes=MAX_FILE_BYTES, spacing=SpacingForm())


def outcome(request: HttpRequest, scan_id: int) -> HttpResponse:
    """The state of each scan in an upload, which the upload page polls until all are final."""
    access, first = open_scan(request.user, scan_id)
    scans = [first.pk, *first.siblings.order_by("pk").values_list("pk", flat=True)]
    rows = [
        (row, "" if row.scored else scoring_problem(row.scan)) for row in rows_of(access, scans)
    ]
    unsettled = any(
        not (row.scored or problem or row.scan.status == ScanStatus.REFUSED)
        for row, problem in rows
    )
    # If intake committed since `first` was read, `rows` may lack scans of the upload.
    unchanged = access.study.scans.filter(pk=first.pk, status=first.status)
    unsettled = unsettled or not unchanged.exists()
    return study_page(
        request,
        access,
        "_outcome",
        first=first,
        rows=rows,
        unsettled=unsettled,
        poll_delay_ms=_get_poll_delay_ms(timezone.now() - first.created_at),
    )


def _get_poll_delay_ms(upload_age: timedelta) -> int:
    """Back off, so that polling for a long queue of uploads leaves the CPU to their scoring."""
    return min(max(300, upload_age / 10 // timedelta(milliseconds=1)), 5000)


def details(request: HttpRequest, scan_id: int) -> HttpResponse:
    access, scan = open_scan(request.user, scan_id, stored=True)
    access.require(Role.COORDINATOR)
    action = request.POST.get("action")
    sizes = {name: getattr(scan.stored, name) for name in ("frame_mm", "row_mm", "column_mm")}
    form = DetailsForm(
        request.POST if action == "details" else None,
        initial=asdict(details_of(scan)),
        label_suffix="",
    )
    spacing = ScanSpacingForm(
        request.POST if action == "spacing" else None,
        initial=sizes | {"parallel": bool(sizes["frame_mm"])},
        label_suffix="",
    )
    if action:
        with reporting(request):
            if action == "details":
                correct_scan(access=access, scan=scan, details=Details(**checked(form)))
            elif action == "spacing":
                set_spacing(access=access, scan=scan, spacing=declared_spacing(**checked(spacing)))
            else:
                raise BadRequest("The parameter action must be details or spacing.")
            messages.success(request, f"Scan #{scan.pk} is saved.")
            return redirect("bedside" if "bedside" in request.GET else "scans", scan.study_id)
        if form.is_stale or spacing.is_stale:
            return redirect(request.get_full_path())
    return study_page(request, access, "details", scan=scan, form=form, spacing=spacing)


@require_POST
def scanners(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    is_removal = "remove" in request.POST
    with reporting(request, f"The scanner profile is {'removed' if is_removal else 'saved'}."):
        values = checked(ProfileForm(request.POST, prefix="profile"))
        name = values.pop("name")
        if is_removal:
            delete_profile(access=access, name=name)
        else:
            save_profile(access=access, name=name, spacing=declared_spacing(**values))
    return redirect("settings", study_id)


def tables(request: HttpRequest, study_id: int) -> HttpResponse:
    """The browser sends the file for the preview and again to import it, so it is never stored."""
    access = access_to(request.user, study_id, Role.COORDINATOR)
    if request.method != "POST":
        columns = {kind: importer.COLUMNS for kind, importer in TABLE_KINDS.items()}
        return study_page(request, access, "tables", form=TableForm(), columns=columns.items())
    preview = "import" not in request.POST
    try:
        given = checked(TableForm(request.POST, request.FILES))
        table = import_table(
            access=access,
            kind=given["kind"],
            content=given["table"].read(MAX_BYTES + 1),
            preview=preview,
        )
    except ValidationError as error:
        return study_page(request, access, "_table", refusal=" ".join(error.messages))
    return study_page(request, access, "_table", table=table, preview=preview)


def at_the_bedside(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, *UPLOADERS)
    now = bedside(access, request.GET.get("station", "").replace("\0", ""))
    if now.scan:  # Whoever is scanning has no hand free for the screen.
        note_activity(request, now.scan.created_at.timestamp())
    return study_page(request, access, "bedside", now=now, repeats=REPEATS.values())
