"""A coordinator's say in who reads what, and when."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from labeling.readings.models import Case, CaseState, Purpose
from labeling.readings.queue import held_cases, readable
from labeling.scans.models import Scan
from labeling.studies.access import Access
from labeling.studies.freezing import get_writable_study
from labeling.studies.models import Role, User


@transaction.atomic
def assign(*, access: Access, scan: Scan, reader: User) -> None:
    """Reserve a scan for ``reader``. If its places are all held, the newest claim gives way."""
    access.require(Role.COORDINATOR)
    study = get_writable_study(access.study)
    if not access.study.memberships.filter(user=reader, role=Role.READER).exists():
        raise ValidationError(f"{reader} is not a reader in this study.")
    if not readable(access.study).filter(pk=scan.pk).exists():
        raise ValidationError(f"Scan {scan.pk} is not ready to be read.")
    done = scan.readings.filter(current=True, purpose=Purpose.READ)
    places = study.readers_per_scan - done.count()
    if places < 1 or scan.readings.filter(reader=reader, current=True).exists():
        raise ValidationError(f"Scan {scan.pk} needs no reading from {reader}.")
    others = (
        held_cases()
        .filter(scan=scan, purpose=Purpose.READ)
        .exclude(reader=reader)
        .order_by("created_at")
    )
    Case.objects.filter(pk__in=[case.pk for case in others[places - 1 :]]).update(
        expires_at=timezone.now()
    )
    scan.cases.update_or_create(
        reader=reader, purpose=Purpose.READ, defaults={"state": CaseState.OPEN, "expires_at": None}
    )
    access.record("assigned", f"scan {scan.pk} to user {reader.pk}")


@transaction.atomic
def release(*, access: Access, scans: QuerySet[Scan]) -> None:
    """Return assigned scans to the common queue."""
    access.require(Role.COORDINATOR)
    Case.objects.filter(scan__in=scans, state=CaseState.OPEN, expires_at=None).update(
        expires_at=timezone.now()
    )


def prioritise(*, access: Access, scans: QuerySet[Scan], urgent: bool) -> None:
    access.require(Role.COORDINATOR)
    scans.update(urgent=urgent)
