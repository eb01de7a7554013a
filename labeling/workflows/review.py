"""Passing privacy review, applying its crop and masks, and returning a scan to it."""

from collections.abc import Sequence
from functools import partial

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404

from labeling.jobs.models import Job, Queue, State
from labeling.jobs.registry import Commit, job
from labeling.readings.cases import ConflictError
from labeling.readings.translation import translate_measurements
from labeling.reports.models import ExportKind
from labeling.scans import pixels, review
from labeling.scans.models import Review, Revision, Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.freezing import StudyFrozenError, get_writable_study
from labeling.studies.models import Role
from labeling.training.models import CachedFeatures
from labeling.workflows.exports import erase_exports
from labeling.workflows.scoring import score


def get_writable_scan(access: Access, scan: Scan) -> Scan:
    """Acquire the study's mutex and return the current row of `scan`, for a coordinator."""
    access.require(Role.COORDINATOR)
    get_writable_study(access.study)
    current_scan = Scan.objects.select_related("study", "revision").filter(pk=scan.pk).first()
    if current_scan is None:
        raise Http404
    if current_scan.status not in (ScanStatus.READY, ScanStatus.WAITING):
        raise ValidationError(f"The scan cannot be changed: its status is {current_scan.status}.")
    return current_scan


@transaction.atomic
def pass_review(
    *,
    access: Access,
    scan: Scan,
    crop: review.Box,
    masks: Sequence[review.Box],
    version: int | None = None,
) -> None:
    """Record the decision and enqueue its redaction. Repeating a decision changes nothing.

    `version` is the scan's `review_version` when the reviewer loaded its image.
    """
    scan = get_writable_scan(access, scan)
    if version not in (None, scan.review_version):
        raise ConflictError(
            "stale",
            "This scan has changed since its image was loaded, so it was not passed. "
            "Reload the page and review it again.",
        )
    if previous := Review.objects.filter(scan=scan).first():
        if (previous.crop, previous.masks) == (list(crop), list(map(list, masks))):
            return
        message = (
            f"{previous.reviewer} has already passed this scan with a different crop or masks, so "
            "these were not applied. To change it, return it to privacy review on its details page."
        )
        raise ValidationError(message) if version is None else ConflictError("stale", message)
    if not scan.needs_review or scan.exam is None:
        raise ValidationError("This scan is not waiting for privacy review.")
    review.validate_boxes(scan.stored, crop, masks)
    Review.objects.create(scan=scan, reviewer=access.user, crop=crop, masks=masks)
    access.record("passed privacy review", f"scan {scan.pk}")
    redact.enqueue(scan.pk)


@transaction.atomic
def return_to_review(*, access: Access, scan: Scan) -> None:
    """Hide `scan` from readers until it is passed again. A pass not yet applied is dropped."""
    scan = get_writable_scan(access, scan)
    if not scan.needs_review or Review.objects.filter(scan=scan).exists():
        start_review(scan)
        access.record("returned to privacy review", f"scan {scan.pk}")


def start_review(scan: Scan) -> None:
    """Hide `scan`, and delete the stored data sets that may hold its pixels."""
    if scan.status == ScanStatus.READY and not scan.needs_review:
        datasets = scan.study.exports.filter(kind=ExportKind.DATASET)
        erase_exports(datasets.exclude(job__finished_at__lt=scan.created_at))
    Review.objects.filter(scan=scan).delete()
    scan.needs_review = True
    scan.review_version += 1
    scan.save(update_fields=["needs_review", "review_version"])


def replace_pixels(scan: Scan, revision: Revision, *, row_offset: int, column_offset: int) -> None:
    """Give `scan` the unsaved `revision`, and update what derives from its pixels.

    Adding the offsets to a position in the previous revision gives that position in `revision`.
    """
    CachedFeatures.objects.filter(revision__scan=scan).delete()
    review.replace_revision(scan, revision)
    translate_measurements(scan, row_offset=row_offset, column_offset=column_offset)
    # The score's outlines are in the previous revision's coordinates.
    scan.scores.filter(current=True).update(current=False)
    score.enqueue(scan.pk)


def get_redaction_errors(scans: Sequence[Scan]) -> dict[int, str]:
    """Return, by scan id, the error of each scan's last redaction if that failed."""
    jobs = Job.objects.filter(kind=redact.name, target__in=[scan.pk for scan in scans])
    last_jobs = {row.target: row for row in jobs.order_by("pk")}
    return {scan_id: row.error for scan_id, row in last_jobs.items() if row.state == State.FAILED}


def _drop_pending_review(scan_id: int, _: str = "") -> None:
    """Put the scan back on the review list."""
    Review.objects.filter(scan=scan_id, scan__needs_review=True).delete()


@job("redact", Queue.SCORING, on_failure=_drop_pending_review)
def redact(scan_id: int) -> Commit | None:
    pending = Review.objects.filter(scan=scan_id, scan__needs_review=True)
    decision = pending.select_related("scan__study", "scan__revision").first()
    if decision is None:
        return None
    source = decision.scan.stored
    revision = pixels.store(decision.scan.study_id, review.redact(pixels.load(source), decision))
    revision.origin_row = source.origin_row + decision.crop[0]
    revision.origin_column = source.origin_column + decision.crop[1]
    return partial(_commit_redaction, decision, revision)


def _commit_redaction(decision: Review, revision: Revision) -> None:
    """Release the scan, unless it was returned, restored, deleted or locked during the job."""
    scan = decision.scan
    try:
        get_writable_study(scan.study)
    except StudyFrozenError:
        _drop_pending_review(scan.pk)
    if Review.objects.filter(pk=decision.pk, scan__needs_review=True).exists():
        replace_pixels(
            scan, revision, row_offset=-decision.crop[0], column_offset=-decision.crop[1]
        )
        Scan.objects.filter(pk=scan.pk).update(needs_review=False)
