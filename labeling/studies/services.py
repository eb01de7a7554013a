"""Creating studies and changing who is in them."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import transaction

from labeling.studies.access import WITH_SCANS, Access
from labeling.studies.models import Membership, Role, Study, User
from labeling.studies.mutex import acquire_study_mutex


@transaction.atomic
def create_study(*, name: str, creator: User, simulated: bool = False) -> Study:
    study = Study.objects.create(name=name, simulated=simulated)
    for role in (Role.COORDINATOR, Role.READER):
        Membership.objects.create(study=study, user=creator, role=role)
    return study


@transaction.atomic
def set_roles(*, access: Access, user: User, roles: Collection[str], site: str = "") -> None:
    """With no roles, ``user`` leaves the study. Their readings stay."""
    access.require(Role.COORDINATOR)
    acquire_study_mutex(access.study)
    members = access.study.memberships
    members.filter(user=user).exclude(role__in=roles).delete()
    for role in roles:
        at = {"site": site if role == Role.OPERATOR else ""}
        members.update_or_create(user=user, role=role, defaults=at)
    if not members.filter(role=Role.COORDINATOR).exists():
        raise ValidationError("A study needs at least one coordinator.")
    if Role.COORDINATOR in roles and access.user.may_invite:
        User.objects.filter(pk=user.pk).update(may_invite=True)
    access.record("set roles", f"user {user.pk}: {describe_roles(roles, site)}")


@transaction.atomic
def add_roles(*, access: Access, user: User, roles: Collection[str], site: str = "") -> None:
    """Give `user` these `roles` besides those that they hold."""
    if not roles:
        raise ValidationError(f"Tick at least one role for {user}.")
    acquire_study_mutex(access.study)
    current_roles, current_site = get_roles(access.study, user)
    if current_site and site not in ("", current_site):
        raise ValidationError(
            f"{user} is an operator at {current_site}. Change the site in their own row."
        )
    set_roles(access=access, user=user, roles={*current_roles, *roles}, site=site or current_site)


def get_roles(study: Study, user: User) -> tuple[list[str], str]:
    """Return the roles of `user` in `study`, and their site as an operator."""
    sites_by_role = dict(study.memberships.filter(user=user).values_list("role", "site"))
    return list(sites_by_role), sites_by_role.get(Role.OPERATOR, "")


def describe_roles(roles: Collection[str], site: str) -> str:
    named = (f"{role} at {site}" if role == Role.OPERATOR and site else role for role in roles)
    return ", ".join(sorted(named)) or "none"


def list_scores(*, access: Access, shown: bool) -> None:
    """Store whether lists may show this person scores that they have not seen yet."""
    access.require(*WITH_SCANS)
    access.study.memberships.filter(user=access.user).update(lists_scores=shown)
    access.record("asked to see scores" if shown else "hid scores")
