"""Locking a study for analysis, and unlocking it."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from labeling.readings.models import Purpose, ReferenceLabel, Source
from labeling.readings.reference import derive_reference
from labeling.scans.models import Scan, ScanStatus
from labeling.studies.access import Access
from labeling.studies.freezing import is_frozen
from labeling.studies.models import Role, Study
from labeling.workflows.corrections import match_inbox
from labeling.workflows.review import redact
from labeling.workflows.scoring import rescore, score
from labeling.workflows.studies import derive_references


@transaction.atomic
def lock_study(*, access: Access) -> bool:
    """Freeze the study's data. Return whether a rescoring is under way, which then stops."""
    access.require(Role.COORDINATOR)
    if is_frozen(access.study):
        return False
    _require_no_pending_changes(access.study)
    Study.objects.filter(pk=access.study.pk).update(locked_at=timezone.now())
    access.record("locked the study")
    return rescore.unfinished().filter(target=access.study.pk).exists()


@transaction.atomic
def unlock_study(*, access: Access) -> None:
    """Allow changes again, and file the scans that arrived while the study was locked."""
    access.require(Role.COORDINATOR)
    if is_frozen(access.study):
        Study.objects.filter(pk=access.study.pk).update(locked_at=None)
        access.record("unlocked the study")
        match_inbox(access=access)
        _restore_decisions(access.study)


def _restore_decisions(study: Study) -> None:
    """Derive the labels of adjudicated scans again, which no upgrade does in a locked study."""
    decided_labels = ReferenceLabel.objects.filter(current=True, source=Source.ADJUDICATION)
    adjudicated_scans = study.scans.filter(readings__purpose=Purpose.ADJUDICATION).distinct()
    for scan in adjudicated_scans.exclude(pk__in=decided_labels.values("scan")):
        derive_reference(scan)


def _require_no_pending_changes(study: Study) -> None:
    """Raise if a job has yet to complete a change, since the lock would keep it half done."""
    filed_scans = Scan.objects.filter(study=study, status=ScanStatus.READY)
    unscored_scans = filed_scans.exclude(scores__current=True)
    pending_jobs = {
        "Labels are being derived from new settings": derive_references.unfinished().filter(
            target=study.pk
        ),
        "Scans are being cropped": redact.unfinished().filter(target__in=filed_scans.values("pk")),
        "Scans are waiting for their score": score.unfinished().filter(
            target__in=unscored_scans.values("pk")
        ),
    }
    for cause, jobs in pending_jobs.items():
        if jobs.exists():
            raise ValidationError(f"{cause}, so the study was not locked. Try again in a moment.")
