"""Changing a study's settings and roles, which bear on its queue and its labels."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from labeling.jobs.models import Queue
from labeling.jobs.registry import job
from labeling.readings.models import CaseState
from labeling.readings.reference import derive_reference
from labeling.studies.access import Access
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Role, Study, User
from labeling.studies.mutex import acquire_study_mutex
from labeling.studies.services import describe_roles, get_roles, set_roles


@transaction.atomic
def change_settings(*, access: Access, changes: dict[str, object]) -> None:
    access.require(Role.COORDINATOR)
    Study.objects.filter(pk=access.study.pk).update(**changes)
    access.record("changed settings", ", ".join(changes))
    if changes.keys() & {"readers_per_scan", "tolerance_frames"}:
        get_writable_study(access.study)
        derive_references.enqueue(access.study.pk)


@transaction.atomic
def change_roles(
    *, access: Access, user: User, roles: Collection[str], site: str = "", loaded_roles: str = ""
) -> None:
    """Replace the roles of `user`, unless they differ from the `loaded_roles` that a page showed.

    Scans assigned to someone who no longer reads go back to the queue.
    """
    acquire_study_mutex(access.study)
    current_roles = describe_roles(*get_roles(access.study, user))
    if loaded_roles and current_roles not in (loaded_roles, describe_roles(roles, site)):
        raise ValidationError(
            f"Nothing was saved: since you opened this page, someone set the roles of {user} to "
            f"{current_roles}. Check them, then make your change again."
        )
    set_roles(access=access, user=user, roles=roles, site=site)
    if Role.READER not in roles:
        assigned = user.cases.filter(
            scan__study=access.study, state=CaseState.OPEN, expires_at=None
        )
        assigned.update(expires_at=timezone.now())


@job("derive references", Queue.CHORES)
def derive_references(study_id: int) -> None:
    study = Study.objects.get(pk=study_id)
    for scan in list(
        study.scans.filter(readings__isnull=False).distinct().select_related("revision")
    ):
        derive_reference(scan)
