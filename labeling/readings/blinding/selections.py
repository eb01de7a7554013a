"""Named sets of scans. A dashboard counts one, and the scan list shows the same one."""

from dataclasses import dataclass

from django.db.models import (
    BigIntegerField,
    Case,
    Count,
    Exists,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    QuerySet,
    When,
)
from django.db.models.lookups import In

from inference.volumes import Kind
from labeling.readings.blinding.joins import judged, verdict_is
from labeling.readings.models import Dispute, Measurement, Reading
from labeling.scans.models import Manoeuvre, Revision, Scan, ScanStatus, Side
from labeling.scoring.models import Score
from labeling.scoring.services import unscorable
from labeling.studies.models import Exam

_READY, _OPEN = Q(status=ScanStatus.READY), Q(acknowledged=False)
_VOLUMES = Revision.objects.filter(kind=Kind.VOLUME)
_VOLUME = Q(Exists(_VOLUMES.filter(pk=OuterRef("revision"))))
_SAME_HIP = Scan.objects.filter(exam=OuterRef("exam"), side=OuterRef("side"))
_SAME_PAIR = _SAME_HIP.filter(repeat=OuterRef("repeat"))
_PARTNERS = _SAME_PAIR.filter(~Q(manoeuvre=OuterRef("manoeuvre")), revision__kind=Kind.VOLUME)
_MAKES_UP_FOR_IT = judged(_SAME_PAIR.filter(manoeuvre=OuterRef("manoeuvre"))).filter(
    ~Q(pk=OuterRef("pk")),
    verdict_is(True) | Q(pk__gt=OuterRef("pk")),
    Q(revision__kind=Kind.VOLUME) | ~Exists(_VOLUMES.filter(pk=OuterRef(OuterRef("revision")))),
)
_LATER_VISIT = Exam.objects.filter(
    Exists(
        Scan.objects.filter(
            exam=OuterRef("pk"),
            side=OuterRef(OuterRef("side")),
            manoeuvre=OuterRef(OuterRef("manoeuvre")),
        )
    ),
    patient=OuterRef("exam__patient"),
    day__gt=OuterRef("exam__day"),
)
_SCORES = Score.objects.filter(current=True)
_DECENTRED = _SCORES.filter(decentred=True).values("scan")
_WITHOUT_FHC3D = _SCORES.filter(fhc3d_pct=None).values("scan")
_MEASURED = Q(
    pk__in=Measurement.objects.filter(retracted=False, alpha_deg__isnull=False).values("scan")
)

_RELEASED = _READY & Q(needs_review=False)
_USABLE = _RELEASED & verdict_is(True) & _VOLUME

# Numbers for a hip at an exam and for a volume's place in it, so that hips can be counted whole.
_HIP = ExpressionWrapper(
    F("exam") * 2 + Case(When(side=Side.LEFT, then=0), default=1), BigIntegerField()
)
_PLACE = F("repeat") * 2 + Case(When(manoeuvre=Manoeuvre.NEUTRAL, then=0), default=1)
_WHOLE_HIPS = (
    judged(Scan.objects.all())
    .filter(_RELEASED, verdict_is(True), repeat__lte=2, revision__kind=Kind.VOLUME)
    .values(hip=_HIP)
    .alias(places=Count(_PLACE, distinct=True))
    .filter(places=4)
)
_RETESTED = Q(In(_HIP, _WHOLE_HIPS.values("hip").query), repeat__lte=2)


@dataclass(frozen=True)
class Selection:
    title: str
    condition: Q
    tells: bool = False
    """Being in it gives away a score or a label."""

    def of(self, scans: QuerySet[Scan]) -> QuerySet[Scan]:
        return judged(scans).filter(self.condition)


SELECTIONS = {
    "unlabelled": Selection("Unlabelled", _READY & Q(label__isnull=True)),
    "labelled": Selection("Labelled", Q(label__isnull=False)),
    "read": Selection("Read", Q(Exists(Reading.objects.filter(scan=OuterRef("pk"))))),
    "measured": Selection("Measured by a reader", _MEASURED),
    "disputed": Selection("To adjudicate", Q(pk__in=Dispute.objects.values("scan"))),
    "adequate": Selection("Adequate", _READY & verdict_is(True), tells=True),
    "inadequate": Selection("Inadequate", _READY & verdict_is(False), tells=True),
    "decentred": Selection("Decentred", _READY & _OPEN & Q(pk__in=_DECENTRED), tells=True),
    "rescan": Selection(
        "Rescan owed",
        _READY & _OPEN & Q(verdict_is(False), ~Exists(_MAKES_UP_FOR_IT), ~Exists(_LATER_VISIT)),
        tells=True,
    ),
    "unpaired": Selection(
        "Lacks its other volume", _READY & _OPEN & Q(~Exists(_PARTNERS)) & _VOLUME
    ),
    "unmeasured": Selection(
        "Paired, but without FHC3D",
        Q(pk__in=_WITHOUT_FHC3D)
        & _OPEN
        & Q(verdict_is(True), Exists(_PARTNERS), ~_MEASURED, _VOLUME),
        tells=True,
    ),
    "neutral": Selection(
        "Adequate and neutral",
        _RELEASED & Q(verdict_is(True), manoeuvre=Manoeuvre.NEUTRAL),
        tells=True,
    ),
    "paired": Selection(
        "In an adequate pair",
        _USABLE & Q(Exists(judged(_PARTNERS).filter(_RELEASED, verdict_is(True)))),
        tells=True,
    ),
    "retested": Selection("In an adequate test and retest", _RETESTED & _USABLE, tells=True),
    "left-out": Selection("Left out of test and retest", _READY & ~_RETESTED & _VOLUME, tells=True),
    "review": Selection("In privacy review", _READY & Q(needs_review=True)),
    "inbox": Selection("In the inbox", Q(status=ScanStatus.WAITING)),
    "refused": Selection("Refused", _OPEN & Q(status=ScanStatus.REFUSED)),
    "failed": Selection("Scoring failed", _READY & Q(pk__in=unscorable())),
    "acknowledged": Selection("Dealt with", Q(acknowledged=True)),
}
