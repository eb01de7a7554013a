"""A study's settings and its lock."""

from copy import copy

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from frontend.forms.scans import ProfileForm
from frontend.forms.studies import SettingsForm
from frontend.views.common import (
    changes,
    reporting,
    study_page,
)
from labeling.studies.access import access_to
from labeling.studies.models import Role
from labeling.workflows.locking import lock_study, unlock_study
from labeling.workflows.studies import change_settings


def settings(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    form = SettingsForm(request.POST or None, instance=copy(access.study), label_suffix="")
    if form.is_valid():
        with reporting(request, "Settings saved."):
            change_settings(access=access, changes=changes(form))
        return redirect("settings", study_id)
    profile_form = ProfileForm(label_suffix="", prefix="profile")
    return study_page(request, access, "settings", form=form, profile_form=profile_form)


@require_POST
def lock(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    if "lock" not in request.POST:
        with reporting(request, "The study is unlocked."):
            unlock_study(access=access)
        return redirect("settings", study_id)
    with reporting(request, "The study is locked."):
        if lock_study(access=access):
            messages.warning(request, "Rescoring stopped, so some scores are from earlier models.")
    return redirect("settings", study_id)
