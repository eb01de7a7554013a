"""Scoring a stored scan."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from inference.scoring import Analysis, Method, analyse
from labeling.jobs.models import Job, Queue, State
from labeling.scans import pixels
from labeling.scans.models import Manoeuvre, Scan, ScanStatus
from labeling.scoring.models import Drawing, Score
from labeling.scoring.versions import Pair
from labeling.studies.freezing import is_frozen
from labeling.studies.models import Study

SCORE_JOB = "score"


def analyse_scan(*, scan: Scan, pair: Pair) -> Analysis:
    return analyse(
        pixels.load(scan.stored),
        pair.models(),
        method=Method(scan.study.method),
        age_days=scan.age_days,
        stressed=scan.manoeuvre == Manoeuvre.STRESSED,
    )


@transaction.atomic
def record_score(*, scan: Scan, pair: Pair, analysis: Analysis) -> None:
    """Store the score, unless the scan's pixels were replaced or frozen during the analysis."""
    writable_scans = Scan.objects.select_for_update().filter(pk=scan.pk, revision=scan.stored)
    if is_frozen(scan.study):
        writable_scans = writable_scans.exclude(status=ScanStatus.READY)
    if not writable_scans.exists():
        return
    details = asdict(analysis.result)
    columns = {name: details.pop(name) for name in Score.COLUMNS}
    # A repeated run stores nothing. A job that was enqueued after the current score adds a row.
    later_jobs = Job.objects.filter(
        kind=SCORE_JOB, target=scan.pk, created_at__gt=OuterRef("created_at")
    )
    duplicates = scan.scores.filter(
        ~Exists(later_jobs),
        current=True,
        revision=scan.stored,
        adequacy_version=pair.adequacy,
        anatomy_version=pair.anatomy,
        **columns,
    )
    if duplicates.exists():
        return
    scan.scores.filter(current=True).update(current=False)
    score = scan.scores.create(
        revision=scan.stored,
        adequacy_version=pair.adequacy,
        anatomy_version=pair.anatomy,
        details=details,
        **columns,
    )
    outlines = [asdict(outline) for outline in analysis.outlines]
    Drawing.objects.create(score=score, outlines=outlines, curve=analysis.curve)


def outdated(study: Study, pair: Pair) -> QuerySet[Score]:
    """Current scores that other models gave, or another method."""
    by_the_model = Q(model_version__endswith=f"+{pair.anatomy}")
    same_method = by_the_model if study.method == Method.LEARNED else ~by_the_model
    return Score.objects.filter(scan__study=study, current=True).exclude(
        same_method, adequacy_version=pair.adequacy, anatomy_version=pair.anatomy
    )


def unscorable(*also: State) -> QuerySet[Job, Any]:
    """The ids of scans whose scoring has failed, or ``also`` stands so, since their last score."""
    since = Score.objects.filter(
        scan=OuterRef("target"), current=True, created_at__gt=OuterRef("created_at")
    )
    # The queue adds nothing, but leads SQLite to the index that skips finished jobs.
    jobs = Job.objects.filter(state__in=(State.FAILED, *also), queue=Queue.SCORING, kind=SCORE_JOB)
    return jobs.exclude(Exists(since)).values("target")
