"""Who may do what in a study. Every page, call and image starts from an ``Access``."""

from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from labeling.studies.models import AuditEvent, Membership, Role, Study, User

type Visitor = AbstractBaseUser | AnonymousUser

UPLOADERS = (Role.COORDINATOR, Role.OPERATOR)
WITH_SCANS = (*UPLOADERS, Role.READER, Role.ADJUDICATOR)
WITH_AGGREGATES = (Role.COORDINATOR, Role.OBSERVER)


@dataclass(frozen=True)
class Access:
    study: Study
    user: User
    roles: frozenset[str]
    lists_scores: bool
    site: str = ""
    """An operator's."""
    for_sharing: bool = False
    """The output is a file that people with fewer rights may open."""

    @property
    def coordinates(self) -> bool:
        return Role.COORDINATOR in self.roles

    @property
    def reads(self) -> bool:
        return Role.READER in self.roles

    @property
    def adjudicates(self) -> bool:
        return Role.ADJUDICATOR in self.roles

    @property
    def operates(self) -> bool:
        return Role.OPERATOR in self.roles

    @property
    def uploads(self) -> bool:
        return self.coordinates or self.operates

    @property
    def sees_scans(self) -> bool:
        return not self.roles.isdisjoint(WITH_SCANS)

    @property
    def sees_aggregates(self) -> bool:
        return not self.roles.isdisjoint(WITH_AGGREGATES)

    def require(self, *any_of: Role) -> None:
        if self.roles.isdisjoint(any_of):
            raise PermissionDenied(f"This needs the role of {' or '.join(any_of)} in the study.")

    def record(self, action: str, subject: object = "") -> None:
        AuditEvent.objects.create(
            study=self.study, user=self.user, action=action, subject=str(subject)
        )

    def record_once(self, action: str, subject: str) -> None:
        """Like ``record``, but a burst of requests for one thing makes one event."""
        lately = timezone.now() - timedelta(minutes=10)
        events = AuditEvent.objects.filter(user=self.user, subject=subject, at__gt=lately)
        if not events.filter(action=action, study=self.study).exists():
            self.record(action, subject)


def signed_in(visitor: Visitor) -> User:
    if not isinstance(visitor, User):
        raise PermissionDenied
    return visitor


def studies_of(visitor: Visitor) -> QuerySet[Study]:
    return Study.objects.filter(pk__in=Membership.objects.filter(user=visitor.pk).values("study"))


def access_to(visitor: Visitor, study_id: int, *any_of: Role) -> Access:
    """Raises ``Http404`` for an outsider, who must not learn that the study exists."""
    rows = list(Membership.objects.filter(user=visitor.pk, study=study_id).select_related("study"))
    if not rows:
        raise Http404
    roles = frozenset(row.role for row in rows)
    lists_scores, site = any(row.lists_scores for row in rows), max(row.site for row in rows)
    access = Access(rows[0].study, signed_in(visitor), roles, lists_scores, site)
    if any_of:
        access.require(*any_of)
    return access
