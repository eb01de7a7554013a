"""Handing scans to readers: claims that are atomic, expire, and come in each reader's own order."""

import secrets
from datetime import timedelta
from random import Random
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Abs, Coalesce
from django.utils import timezone

from labeling.readings.models import Case, CaseState, Exposure, Measurement, Purpose, Reading
from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.freezing import is_frozen
from labeling.studies.models import Role, Split, Study, User

CLAIM = timedelta(minutes=30)
CLAIM_AHEAD = timedelta(minutes=3)
SKIP = timedelta(hours=12)
REPEAT_GAP = 5
"""A scan comes back as a repeat only after this many others."""
HAS_READABLE_SCAN = Q(scan__status=ScanStatus.READY, scan__needs_review=False)
"""Filters cases or readings to those of the scans that `readable` returns."""
_PRIME = 1_000_003


def next_case(*, access: Access, after: UUID | None = None) -> Case | None:
    """The person's oldest open case, or a new claim.

    A page fetches one case ahead by naming the one on screen as ``after``. The claim on that
    one is extended, and the one ahead is held only briefly, in case the reader leaves.
    """
    access.require(Role.READER, Role.ADJUDICATOR)
    term = CLAIM_AHEAD if after else CLAIM
    if case := _resume(access, after, term):
        return case
    # Choosing among many scans is slow, so other readers wait only while the choice is checked.
    while not access.study.locked_at and (offer := _choose(access)):
        purpose, scans, scan = offer
        with transaction.atomic():
            if is_frozen(access.study):
                break
            if scans.filter(pk=scan.pk).exists():
                expiry = timezone.now() + term
                return scan.cases.create(reader=access.user, purpose=purpose, expires_at=expiry)
    return None


def list_purposes(access: Access) -> list[Purpose]:
    """Return the purposes of the cases and readings that the roles in `access` allow."""
    purposes = [Purpose.READ, Purpose.REPEAT] * access.reads
    return purposes + [Purpose.ADJUDICATION] * access.adjudicates


@transaction.atomic
def _resume(access: Access, after: UUID | None, term: timedelta) -> Case | None:
    if is_frozen(access.study):
        return None
    mine = access.user.cases.filter(
        HAS_READABLE_SCAN, scan__study=access.study, purpose__in=list_purposes(access)
    )
    if after and (on_screen := mine.filter(pk=after).exclude(state=CaseState.SKIPPED).first()):
        renew(on_screen, access.study)
        mine = mine.exclude(pk=after)
    skipped_long_ago = Q(state=CaseState.SKIPPED, closed_at__lt=timezone.now() - SKIP)
    returning = mine.filter(Q(state=CaseState.OPEN) | skipped_long_ago)
    for case in list(returning.order_by("-scan__urgent", "created_at")):
        if renew(case, access.study, term):
            return case
    return None


def _choose(access: Access) -> tuple[Purpose, QuerySet[Scan], Scan] | None:
    for purpose, scans in _offers(access):
        if scan := _shuffled(scans, access.user).first():
            if purpose == Purpose.READ and access.study.least_sure_first:
                scan = _least_sure(scans, access.user, scan.urgent) or scan
            return purpose, scans, scan
    return None


def renew(case: Case, study: Study, term: timedelta = CLAIM) -> bool:
    """Extend a claim. One that lapsed comes back only if nobody has taken its place."""
    if case.state == CaseState.DONE or (case.state == CaseState.OPEN and case.expires_at is None):
        return True
    if not held_cases().filter(pk=case.pk).exists() and case.purpose != Purpose.REPEAT:
        wanting = _disputed(study) if case.purpose == Purpose.ADJUDICATION else _unread(study)
        if not wanting.filter(pk=case.scan_id).exists():
            return False
    case.state, case.expires_at = CaseState.OPEN, timezone.now() + term
    case.save(update_fields=["state", "expires_at"])
    return True


def waiting(access: Access) -> int:
    """How many scans the queue could still give this person, hidden repeats left out."""
    if access.study.locked_at:
        return 0
    held = (
        held_cases()
        .filter(HAS_READABLE_SCAN, reader=access.user, scan__study=access.study)
        .exclude(purpose=Purpose.REPEAT)
    )
    return held.count() + sum(scans.count() for scans in _fresh(access).values())


def bring_back_skipped(*, access: Access) -> None:
    skipped = access.user.cases.filter(scan__study=access.study, state=CaseState.SKIPPED)
    skipped.update(state=CaseState.OPEN, expires_at=timezone.now())


def _offers(access: Access) -> list[tuple[Purpose, QuerySet[Scan]]]:
    fresh = _fresh(access)
    offers = list(fresh.items())
    if access.reads and access.study.repeat_percent:
        mine = access.user.readings.filter(
            scan__study=access.study, current=True, purpose=Purpose.READ
        )
        repeats = access.user.cases.filter(scan__study=access.study, purpose=Purpose.REPEAT)
        due = repeats.count() + 1 <= mine.count() * access.study.repeat_percent / 100
        # By chance, and only among new scans, so that a reader cannot count their way to one.
        if due and secrets.randbelow(2) and fresh[Purpose.READ].exists():
            recent = list(mine.order_by("-pk").values_list("scan", flat=True)[:REPEAT_GAP])
            earlier = (
                readable(access.study).filter(pk__in=mine.values("scan")).exclude(pk__in=recent)
            )
            if not access.study.assisted:
                earlier = earlier.exclude(exposures__user=access.user)
            offers.insert(0, (Purpose.REPEAT, earlier.exclude(pk__in=repeats.values("scan"))))
    return offers


def _fresh(access: Access) -> dict[Purpose, QuerySet[Scan]]:
    """Scans that want a person and that this one has not met, disputes first."""
    readings = Reading.objects.filter(scan=OuterRef("pk"), reader=access.user, current=True)
    cases = Case.objects.filter(scan=OuterRef("pk"), reader=access.user)
    fresh = {}
    if access.adjudicates:
        met = Exists(readings.filter(purpose=Purpose.READ)) | Exists(
            cases.filter(purpose=Purpose.ADJUDICATION)
        )
        fresh[Purpose.ADJUDICATION] = _disputed(access.study).exclude(met)
    if access.reads:
        fresh[Purpose.READ] = _unread(access.study).exclude(Exists(readings) | Exists(cases))
    return fresh


def readable(study: Study) -> QuerySet[Scan]:
    return study.scans.filter(status=ScanStatus.READY, needs_review=False)


def held_cases() -> QuerySet[Case]:
    return Case.objects.filter(
        Q(expires_at=None) | Q(expires_at__gt=timezone.now()), state=CaseState.OPEN
    )


def _unread(study: Study) -> QuerySet[Scan]:
    claims = held_cases().filter(scan=OuterRef("pk"), purpose=Purpose.READ).values("scan")
    claimed = Coalesce(Subquery(claims.annotate(n=Count("*")).values("n")), 0)
    short = readable(study).filter(readings_done__lt=study.readers_per_scan)
    return short.alias(taken=F("readings_done") + claimed).filter(taken__lt=study.readers_per_scan)


def _disputed(study: Study) -> QuerySet[Scan]:
    claimed = held_cases().filter(scan=OuterRef("pk"), purpose=Purpose.ADJUDICATION)
    return readable(study).filter(dispute__isnull=False).exclude(Exists(claimed))


def _shuffled(scans: QuerySet[Scan], reader: User) -> QuerySet[Scan]:
    rng = Random(reader.pk)  # noqa: S311 - an order, not a secret
    mixed = (F("pk") * rng.randrange(_PRIME // 9, _PRIME) + rng.randrange(_PRIME)) % _PRIME
    return scans.order_by("-urgent", mixed * mixed % _PRIME)


def _least_sure(scans: QuerySet[Scan], reader: User, urgent: bool) -> Scan | None:
    """Test patients' scans come at their usual rate, so no model chooses what it is judged on."""
    peers = scans.filter(urgent=urgent)
    tested = peers.filter(exam__patient__split=Split.TEST)
    if secrets.randbelow(max(1, peers.count())) < tested.count():
        return _shuffled(tested, reader).first()
    doubt = Abs(F("scores__adequacy_probability") - 0.5)
    learnable = peers.exclude(exam__patient__split=Split.TEST).filter(scores__current=True)
    return learnable.order_by(doubt, "pk").first()


def next_to_measure(access: Access, *, after: int = 0) -> Reading | None:
    """The reader's own adequate reading of a scan for which they have seen no other answer."""
    mine = {"scan": OuterRef("scan"), "reader": access.user, "retracted": False}
    seen = Exposure.objects.filter(scan=OuterRef("scan"), user=access.user)
    readings = access.user.readings.filter(
        scan__in=readable(access.study), current=True, purpose=Purpose.READ, adequate=True
    )
    measurements = Measurement.objects.filter(current=True, **mine)
    fresh = readings.exclude(Exists(seen)).exclude(Exists(measurements))
    # In the order of upload, so that two readers measure the same scans.
    return fresh.filter(scan__gt=after).order_by("scan").first()
