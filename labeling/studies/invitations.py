"""Joining a study by a link that works once."""

import secrets
from collections.abc import Collection
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from labeling.studies.access import Access
from labeling.studies.accounts import digest
from labeling.studies.models import Invitation, Membership, Role, User
from labeling.studies.services import describe_roles

LIFETIME = timedelta(days=7)


def open_invitations() -> QuerySet[Invitation]:
    """An invitation lapses with time, and with its sender's right to have sent it."""
    sender = Membership.objects.filter(
        study=OuterRef("study"),
        user=OuterRef("invited_by"),
        user__is_active=True,
        role=Role.COORDINATOR,
    )
    return Invitation.objects.filter(Exists(sender), expires_at__gt=timezone.now())


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().filter(digest=digest(secret)).first()


@transaction.atomic
def invite(*, access: Access, roles: Collection[str], site: str = "", note: str = "") -> str:
    """Returns the link's secret, which is not stored."""
    access.require(Role.COORDINATOR)
    if not access.user.may_invite:  # Or anyone could make accounts, through a study of their own.
        raise ValidationError(
            "Your account cannot invite new people. Add existing accounts by their username."
        )
    if not roles:
        raise ValidationError("Tick at least one role.")
    secret = secrets.token_urlsafe(24)
    access.study.invitations.create(
        digest=digest(secret),
        roles=sorted(roles),
        site=site,
        note=note,
        invited_by=access.user,
        expires_at=timezone.now() + LIFETIME,
    )
    access.record("invited", describe_roles(roles, site))
    return secret


@transaction.atomic
def revoke(*, access: Access, invitation: Invitation) -> None:
    access.require(Role.COORDINATOR)
    access.study.invitations.filter(pk=invitation.pk).delete()
    access.record("revoked an invitation", describe_roles(invitation.roles, invitation.site))


@transaction.atomic
def accept(*, invitation: Invitation, user: User, new: bool) -> None:
    """Add the invitation's roles to any that ``user`` holds."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise ValidationError("This invitation has been used.")
    if new or Role.COORDINATOR in invitation.roles:
        User.objects.filter(pk=user.pk).update(may_invite=Role.COORDINATOR in invitation.roles)
    study, roles = invitation.study, describe_roles(invitation.roles, invitation.site)
    for role in invitation.roles:
        has_site = role == Role.OPERATOR and invitation.site
        defaults = {"site": invitation.site} if has_site else {}
        study.memberships.update_or_create(user=user, role=role, defaults=defaults)
    study.events.create(user=user, action="joined", subject=f"user {user.pk}: {roles}")
