"""A person's own account, and an administrator's care of the others."""

import secrets

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from frontend.forms.accounts import NewAccountForm, TokenForm
from frontend.views.common import checked, full_address, reporting
from labeling.studies import accounts
from labeling.studies.access import signed_in
from labeling.studies.models import User
from labeling.studies.second_factor import has_device


def account(request: HttpRequest) -> HttpResponse:
    user, shown_once = signed_in(request.user), {}
    match request.POST.get("action"):
        case "token":
            with reporting(request):
                name = checked(TokenForm(request.POST))["name"]
                shown_once = {"token": accounts.issue_token(user=user, name=name)}
        case "revoke":
            with reporting(request, "Your tokens no longer work."):
                accounts.revoke_tokens(user=user)
        case "account":
            accounts.require_administrator(user)
            with reporting(request):
                password = secrets.token_urlsafe(12)
                name = checked(NewAccountForm(request.POST))["username"]
                shown_once = {
                    "created": accounts.create_account(name=name, password=password).username,
                    "password": password,
                }
    return _page(request, user, **shown_once)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    user = signed_in(request.user)
    with reporting(request, "That token no longer works."):
        accounts.revoke_tokens(user=user, only=get_object_or_404(user.tokens, pk=token_id))
    return redirect("account")


@require_POST
def manage(request: HttpRequest, user_id: int) -> HttpResponse:
    administrator, action = signed_in(request.user), request.POST.get("action")
    accounts.require_administrator(administrator)
    user = get_object_or_404(User, pk=user_id)
    with reporting(request):
        if action in ("activate", "deactivate"):
            accounts.set_active(by=administrator, user=user, active=action == "activate")
        elif action in ("reset", "lost-phone"):
            parts = accounts.begin_reset(user=user, without_code=action == "lost-phone")
            link = full_address(request, reverse("reset", args=parts))
            return _page(request, administrator, reset=user.username, link=link)
    return redirect("account")


def _page(request: HttpRequest, user: User, **shown_once: str) -> HttpResponse:
    context = {
        "tokens": user.tokens.order_by("pk"),
        "coded": has_device(user),
        "people": User.objects.order_by("-is_active", "username") if user.is_superuser else (),
    }
    return render(request, "frontend/account.html", context | shown_once)
