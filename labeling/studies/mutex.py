"""The study mutex without the guard of `freezing`. A lint rule lists who may import it."""

from labeling.studies.models import Study


def acquire_study_mutex(study: Study) -> Study:
    """Block the study's other writers until the transaction ends, and return its current row."""
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)
