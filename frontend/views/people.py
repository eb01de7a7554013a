"""Who is in a study, and who is invited."""

from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from frontend.forms.studies import InvitationForm, MemberForm
from frontend.views.common import (
    checked,
    full_address,
    reporting,
    study_page,
)
from labeling.studies import invitations
from labeling.studies.access import Access, access_to
from labeling.studies.models import Role
from labeling.studies.services import add_roles, describe_roles, get_roles
from labeling.workflows.studies import change_roles


def members(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    if request.method != "POST":
        return _people(request, access)
    with reporting(request, "Roles saved."):
        values = checked(MemberForm(request.POST))
        user = values.pop("username")
        if "add" in request.POST:
            add_roles(access=access, user=user, roles=values["roles"], site=values["site"])
        else:
            change_roles(access=access, user=user, **values)
    if Role.COORDINATOR not in get_roles(access.study, access.user)[0]:
        return redirect("studies")
    return redirect("members", study_id)


@require_POST
def invite(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    with reporting(request):
        secret = invitations.invite(access=access, **checked(InvitationForm(request.POST)))
        link = full_address(request, reverse("invitation", args=[secret]))
        return _people(request, access, link=link)
    return redirect("members", study_id)


@require_POST
def uninvite(request: HttpRequest, study_id: int, invitation_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    with reporting(request, "That link no longer works."):
        invitation = get_object_or_404(access.study.invitations, pk=invitation_id)
        invitations.revoke(access=access, invitation=invitation)
    return redirect("members", study_id)


def _people(request: HttpRequest, access: Access, **more: str) -> HttpResponse:
    held: dict[str, dict[str, Any]] = defaultdict(lambda: {"roles": [], "site": ""})
    rows = access.study.memberships.order_by("user__username")
    for name, role, site in rows.values_list("user__username", "role", "site"):
        held[name]["roles"].append(role)
        held[name]["site"] += site
    for member in held.values():
        member["description"] = describe_roles(member["roles"], member["site"])
    waiting = invitations.open_invitations().filter(study=access.study).order_by("pk")
    context = {"members": dict(held).items(), "roles": Role.choices, "invitations": waiting}
    return study_page(request, access, "people", **context, **more)
