"""Deleting scans with everything that derives from them."""

from django.db import transaction
from django.db.models import QuerySet

from labeling.jobs import registry
from labeling.jobs.erasure import QUARANTINE_STORAGE, erase_on_commit
from labeling.jobs.file_ownership import delete_abandoned_files
from labeling.jobs.models import UNFINISHED, Job
from labeling.jobs.write_ahead_log import truncate_log_on_commit
from labeling.readings.models import Case, Dispute, Exposure, Measurement, Reading, ReferenceLabel
from labeling.reports.models import Export, ExportKind
from labeling.scans import quarantine
from labeling.scans.models import Review, Revision, Scan, ScanStatus, Upload
from labeling.scoring.models import Score
from labeling.training.models import SnapshotEntry, TrainingRun
from labeling.workflows import training
from labeling.workflows.exports import erase_exports
from labeling.workflows.review import redact
from labeling.workflows.scoring import score
from labeling.workflows.uploads import take_in


@transaction.atomic
def delete_scans(scans: QuerySet[Scan]) -> int:
    """Delete `scans` with their files, readings and scores. Return the number deleted.

    Stored data sets of their study are deleted too, and a run that is reading them is restarted.
    The caller holds the study's mutex.
    """
    scans = Scan.objects.filter(pk__in=list(scans.values_list("pk", flat=True)))
    snapshots = SnapshotEntry.objects.filter(scan__in=scans).values("run")
    runs = list(TrainingRun.objects.filter(pk__in=snapshots, job__state__in=UNFINISHED))
    for run in runs:
        training.stop(run)
    studies = scans.exclude(exam=None).values("study")
    erase_exports(Export.objects.filter(study__in=studies, kind=ExportKind.DATASET))
    deleted_count = _delete_records(scans)
    for run in runs:
        training.start_again(run)
    transaction.on_commit(delete_abandoned_files, robust=True)
    truncate_log_on_commit()
    return deleted_count


def _delete_records(scans: QuerySet[Scan]) -> int:
    SnapshotEntry.objects.filter(scan__in=scans).update(
        scan=None, label=None, measurement=None, revision=None, prediction=None
    )
    kinds = [kind.name for kind in (take_in, score, redact)]
    jobs = Job.objects.filter(kind__in=kinds, target__in=scans.values("pk"))
    registry.cancel(jobs)
    jobs.exclude(error="").update(error="")
    uploads = Upload.objects.filter(scan__in=scans).exclude(held="").values_list("held", flat=True)
    erase_on_commit(map(quarantine.name_of, uploads), QUARANTINE_STORAGE)
    erase_on_commit(Revision.objects.filter(scan__in=scans).values_list("file", flat=True))
    siblings = Scan.objects.filter(batch__in=scans).exclude(pk__in=scans)
    for sibling in siblings.filter(status=ScanStatus.PROCESSING):  # Their one job was the first's.
        take_in.enqueue(sibling.pk)
    Scan.objects.filter(batch__in=scans).update(batch=None)
    scans.update(revision=None, status=ScanStatus.REFUSED)
    for model in (ReferenceLabel, Reading, Measurement, Dispute, Case, Exposure, Score, Review):
        model.objects.filter(scan__in=scans).delete()
    Revision.objects.filter(scan__in=scans).delete()
    return scans.delete()[1].get(Scan._meta.label, 0)
