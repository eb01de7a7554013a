"""Who counts as signed in. Pages are closed by default."""

import time
import unicodedata
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from frontend.middleware import View
from labeling.studies.access import signed_in
from labeling.studies.second_factor import has_device

ACTIVE_AT, CODED = "active_at", "coded"
_WITHOUT_A_CODE = ("second-factor", "sign-in", "sign-out", "healthz", "readyz")


def idle_timeout(get_response: View) -> View:
    """A page that refreshes itself is not a person at work."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if auth.SESSION_KEY in request.session:
            idle = time.time() - request.session.setdefault(ACTIVE_AT, time.time())
            if idle > 60 * settings.IDLE_MINUTES:
                auth.logout(request)
                messages.info(request, "You were signed out after a time without activity.")
            elif not (request.method == "GET" and request.headers.get("HX-Request")):
                note_activity(request, time.time())
        return get_response(request)

    return middleware


def note_activity(request: HttpRequest, at: float) -> None:
    # Only now and then, because each note is a write to the database.
    if at - request.session.get(ACTIVE_AT, 0) > 2 * settings.IDLE_MINUTES:
        request.session[ACTIVE_AT] = at


class SecondFactorRequired(MiddlewareMixin):
    """Where the site demands codes, a session without one can do nothing but set one up."""

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if (
            not settings.REQUIRE_TOTP
            or not request.user.is_authenticated
            or request.session.get(CODED)
        ):
            return None
        if has_device(signed_in(request.user)):
            auth.logout(request)
            return None
        route = request.resolver_match
        if route is None or route.view_name in _WITHOUT_A_CODE:
            return None
        if route.namespace == "api":
            return JsonResponse({"detail": "Set up two-step sign-in first."}, status=403)
        return redirect("second-factor")


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if request.headers.get("HX-Request"):
            # Otherwise the sign-in page would be swapped into a corner of the current one.
            return HttpResponseClientRefresh()
        return super().handle_no_permission(request, view_func)


def attempted_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """As the sign-in form reads it, so that another spelling of a name is not a fresh start."""
    typed = (credentials or request.POST).get("username") or ""
    return unicodedata.normalize("NFKC", str(typed)).strip().replace("\0", "")[:150]
