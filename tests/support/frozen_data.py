"""The rows that a locked study must not change."""

from labeling.readings.models import Dispute, Measurement, Reading, ReferenceLabel
from labeling.scans.models import Revision, Scan
from labeling.scoring.models import Score
from labeling.studies.models import Exam, Patient, Study

WORKFLOW_FIELDS = {"urgent", "acknowledged", "batch_id"}


def read_frozen_rows(study):
    """Return each frozen row as text, with the name of its table."""
    scans = Scan.objects.filter(study=study, status="ready")
    scan_models = (Revision, Reading, ReferenceLabel, Dispute, Measurement, Score)
    tables = [
        Study.objects.filter(pk=study.pk).values("readers_per_scan", "tolerance_frames"),
        Patient.objects.filter(study=study).values(),
        Exam.objects.filter(patient__study=study).values(),
        scans.values(),
        *(model.objects.filter(scan__in=scans).values() for model in scan_models),
    ]
    return {
        f"{table.model.__name__} {[item for item in row.items() if item[0] not in WORKFLOW_FIELDS]}"
        for table in tables
        for row in table
    }
