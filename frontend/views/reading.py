"""The reading room, whose script gets every case from the API, and a person's own readings."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from frontend.views.common import checked, reporting, study_page
from labeling.readings import editing, queue
from labeling.readings.models import CRITERION_CHOICES
from labeling.studies.access import access_to
from labeling.studies.models import Role

PAGE_SIZE = 50


class EditReadingForm(forms.Form):
    reading = forms.IntegerField(error_messages={"required": "Choose a reading to edit."})


def room(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.READER, Role.ADJUDICATOR)
    if request.method == "POST":
        queue.bring_back_skipped(access=access)
        return redirect("read", study_id)
    held = access.coordinates and access.study.scans.filter(needs_review=True).exists()
    next_url = request.GET.get("next", "")
    return study_page(
        request,
        access,
        "room",
        criteria=CRITERION_CHOICES,
        held=held,
        return_url=next_url if url_has_allowed_host_and_scheme(next_url, None) else "",
    )


def my_readings(request: HttpRequest, study_id: int) -> HttpResponse:
    """List the user's readings. A POST opens one in the reading room, which returns to `next`."""
    access = access_to(request.user, study_id, Role.READER, Role.ADJUDICATOR)
    if request.method == "POST":
        with reporting(request):
            reading_id = checked(EditReadingForm(request.POST))["reading"]
            case = editing.get_or_create_editing_case(access=access, reading_id=reading_id)
            query = {"case": str(case.pk), "next": request.POST.get("next", request.path)}
            return redirect(reverse("read", args=[study_id], query=query))
        return redirect("my-readings", study_id)
    readings = editing.list_own_readings(access).select_related("scan__exam__patient")
    page = Paginator(readings, PAGE_SIZE).get_page(request.GET.get("page"))
    return study_page(
        request,
        access,
        "my_readings",
        page=page,
        rows=editing.build_reading_rows(access, page),
        shows_scan_ids=not editing.has_hidden_repeats(access.study),
    )
