"""The guard that keeps a locked study's data frozen.

A write to patients, exams, filed scans, readings, measurements, reference labels or scores starts
with `get_writable_study`, in a request and again when a job commits.
"""

from django.core.exceptions import ValidationError

from labeling.studies.models import Study
from labeling.studies.mutex import acquire_study_mutex


class StudyFrozenError(ValidationError):
    def __init__(self) -> None:
        super().__init__(
            "The study is locked for analysis, so its data cannot change. "
            "A coordinator can unlock it under Settings."
        )


def is_frozen(study: Study) -> bool:
    """Return whether `study` is locked. The result holds until the transaction ends."""
    return acquire_study_mutex(study).locked_at is not None


def get_writable_study(study: Study) -> Study:
    """Acquire the mutex of `study` and return its current row, or raise `StudyFrozenError`."""
    current_study = acquire_study_mutex(study)
    if current_study.locked_at is not None:
        raise StudyFrozenError
    return current_study
