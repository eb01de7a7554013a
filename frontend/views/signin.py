"""Ways in: signing in, an invitation, a reset link, and setting up a second factor."""

from base64 import b32encode
from datetime import timedelta
from typing import Any

import segno
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from frontend.forms.accounts import CodeForm, JoinForm, SignInForm
from frontend.sessions import CODED
from frontend.views.common import reporting
from labeling.studies import invitations, second_factor
from labeling.studies.access import signed_in


class SignIn(auth.LoginView):
    template_name = "frontend/sign_in.html"
    authentication_form = SignInForm

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        self.request.session[CODED] = form.coded
        # A fixed moment, which activity does not put off.
        self.request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
        return response


class Reset(auth.PasswordResetConfirmView):
    template_name = "frontend/reset.html"
    success_url = reverse_lazy("sign-in")

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, "Your password is set. Sign in with it.")
        return super().form_valid(form)


@login_not_required
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found, known = invitations.find_invitation(secret), request.user.is_authenticated
    if found is None:
        return render(request, "frontend/invitation.html", status=404)
    form = JoinForm(request.POST if request.method == "POST" else None, label_suffix="")
    if request.method == "POST" and (known or form.is_valid()):
        done = "You have joined the study." if known else "Your account is ready. Sign in."
        with reporting(request, done), transaction.atomic():
            invitations.accept(
                invitation=found,
                user=signed_in(request.user) if known else form.save(),
                new=not known,
            )
        return redirect("study", found.study_id)
    return render(request, "frontend/invitation.html", {"invitation": found, "form": form})


def set_up_second_factor(request: HttpRequest) -> HttpResponse:
    """Or, for someone who has one, turn it off."""
    user, form = signed_in(request.user), CodeForm(request.POST or None, label_suffix="")
    has_one = second_factor.has_device(user)
    if form.is_valid():
        if second_factor.check_code(user, form.cleaned_data["code"], confirming=not has_one):
            if has_one:
                second_factor.remove_device(user)
            request.session[CODED] = not has_one
            messages.success(request, f"Two-step sign-in is {'off' if has_one else 'on'}.")
            return redirect("account")
        form.add_error("code", "That code is wrong or used. Try the next one.")
    context: dict[str, Any] = {"form": form, "required": settings.REQUIRE_TOTP}
    if not has_one:
        device = second_factor.pending_device(user)
        context["key"] = b32encode(device.bin_key).decode()
        context["picture"] = segno.make_qr(device.config_url).svg_inline(scale=4, light="#fff")
    return render(request, "frontend/second_factor.html", context)
