"""Scoring in the background."""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial

from django.db import transaction

from labeling.jobs.models import UNFINISHED, Job, Queue, State
from labeling.jobs.outages import outage
from labeling.jobs.registry import Commit, job
from labeling.scans.models import Scan, ScanStatus
from labeling.scoring.services import SCORE_JOB, analyse_scan, outdated, record_score, unscorable
from labeling.scoring.versions import Pair, active_pair
from labeling.studies.access import Access
from labeling.studies.freezing import get_writable_study, is_frozen
from labeling.studies.models import Role, Study

RESCORED_AT_ONCE = 20


@job(SCORE_JOB, Queue.SCORING, timeout=timedelta(minutes=15))
def score(scan_id: int) -> Commit | None:
    scan = Scan.objects.select_related("study", "revision", "exam").filter(pk=scan_id).first()
    if scan is None or scan.revision is None:  # Withdrawn, or discarded from the inbox.
        return None
    return _analysed(scan, active_pair(scan.study))


@job("rescore", Queue.CHORES)
def rescore(study_id: int) -> Commit | None:
    """A few scans at a time, apart from the queue in which new uploads wait."""
    study = Study.objects.get(pk=study_id)
    pair = active_pair(study)
    some = outdated(study, pair).exclude(scan__in=unscorable(*UNFINISHED)).order_by("-scan")
    commits: list[Commit] = []
    for old in some.select_related("scan__study", "scan__revision", "scan__exam")[
        :RESCORED_AT_ONCE
    ]:
        try:
            commits.append(_analysed(old.scan, pair))
        except Exception as error:
            if outage(error):
                raise
            commits.append(partial(score.enqueue, old.scan_id))  # To fail alone, where it shows.

    def commit() -> None:
        if is_frozen(study):
            return
        for store in commits:
            store()
        rescore.enqueue(study_id)

    return commit if commits else None


@transaction.atomic
def start_rescoring(*, access: Access) -> None:
    """Score with the active models whatever others scored. Earlier scores are kept."""
    access.require(Role.COORDINATOR)
    get_writable_study(access.study)
    if not rescore.unfinished().filter(target=access.study.pk).exists():
        rescore.enqueue(access.study.pk)
        access.record("started rescoring")


def _analysed(scan: Scan, pair: Pair) -> Commit:
    analysis = analyse_scan(scan=scan, pair=pair)
    return lambda: record_score(scan=scan, pair=pair, analysis=analysis)


def scoring_problem(scan: Scan) -> str:
    """Return why `scan` has no score, if its last intake or scoring job failed."""
    kind = "intake" if scan.status == ScanStatus.PROCESSING else score.name
    last = Job.objects.filter(kind=kind, target=scan.pk).order_by("pk").last()
    return last.error if last and last.state == State.FAILED else ""


@transaction.atomic
def score_again(*, access: Access, scans: Iterable[Scan]) -> None:
    """Score under the active model and method. Earlier scores are kept."""
    access.require(Role.COORDINATOR)
    get_writable_study(access.study)
    waiting = set(
        Job.objects.filter(kind=score.name, state=State.QUEUED).values_list("target", flat=True)
    )
    for scan in scans:
        if scan.revision_id and scan.pk not in waiting:
            score.enqueue(scan.pk)
