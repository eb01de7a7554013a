"""Accounts, their API tokens, and ways back in that need no mail server."""

import hashlib
import secrets
from datetime import timedelta

from axes.utils import reset as lift_lockout
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.tokens import default_token_generator
from django.contrib.sessions.models import Session
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from labeling.studies.models import ApiToken, Invitation, User
from labeling.studies.second_factor import remove_device


def create_account(*, name: str, password: str | None, admin: bool = False) -> User:
    """Without a password the account can use a token, but cannot sign in."""
    user = User(username=name, is_superuser=admin)
    if password is not None:
        validate_password(password, user)
    user.set_password(password)
    user.full_clean()
    user.save()
    return user


def require_administrator(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("This needs an administrator.")


def begin_reset(*, user: User, without_code: bool = False) -> tuple[str, str]:
    """The parts of a link at which to choose a password. It works once, and until they sign in."""
    if not user.is_active:
        raise ValidationError(f"The account {user} is deactivated.")
    if without_code:
        remove_device(user)
    lift_lockout(username=user.username)
    who = urlsafe_base64_encode(str(user.pk).encode())
    return who, default_token_generator.make_token(user)


@transaction.atomic
def set_active(*, by: User, user: User, active: bool) -> None:
    """A deactivated account is signed out at once, and reactivation restores only its password."""
    require_administrator(by)
    if user == by:
        raise ValidationError("You cannot deactivate your own account.")
    # Also on reactivation: release 0.3.0 left a deactivated account's sessions and links stored.
    if User.objects.filter(pk=user.pk).exclude(is_active=active).update(is_active=active):
        _revoke_credentials(user)


def _revoke_credentials(user: User) -> None:
    """Invalidate the sessions, API tokens, reset links and open invitations of `user`."""
    sessions = Session.objects.filter(expire_date__gt=timezone.now())
    session_keys = [
        session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(user.pk)
    ]
    Session.objects.filter(pk__in=session_keys).delete()
    revoke_tokens(user=user)
    Invitation.objects.filter(invited_by=user).delete()
    # A reset link is signed over `last_login`, in whole seconds, so changing that invalidates it.
    user.refresh_from_db(fields=["last_login"])
    user.last_login = (user.last_login or user.date_joined) + timedelta(seconds=1)
    user.save(update_fields=["last_login"])


def issue_token(*, user: User, name: str = "") -> str:
    """Only the token's hash is stored, so this is the one time that it can be shown."""
    token = secrets.token_hex(24)
    ApiToken.objects.create(user=user, name=name, digest=digest(token))
    return token


def revoke_tokens(*, user: User, only: ApiToken | None = None) -> None:
    (user.tokens.filter(pk=only.pk) if only else user.tokens.all()).delete()


def token_owner(token: str) -> User | None:
    return User.objects.filter(tokens__digest=digest(token), is_active=True).first()


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
