"""The counts on a study's page."""

from dataclasses import dataclass

from labeling.readings.blinding import aggregates, progress
from labeling.reports.scope import Scope
from labeling.scans.models import ScanStatus
from labeling.studies.models import Consent


@dataclass(frozen=True)
class Overview:
    patients: int
    ready: int
    processing: int
    labelled: int
    scored: int
    scored_in_review: int
    """Scored scans that `adequate` does not count, because they are in privacy review."""
    adequate: int | None
    """By the model. ``None`` for someone who may see no summary of scores."""


def overview(scope: Scope) -> Overview:
    score_counts = aggregates.count_scores(scope.of_scans)
    summarised = scope.access.sees_aggregates and aggregates.may_summarise(
        scope.access, scope.get_released_scans().filter(progress.IS_SCORED)
    )
    return Overview(
        patients=scope.patients().exclude(consent=Consent.WITHDRAWN).count(),
        ready=scope.scans().count(),
        processing=scope.access.study.scans.filter(status=ScanStatus.PROCESSING).count(),
        labelled=progress.count_labelled(scope.scans()),
        scored=score_counts["scored"],
        scored_in_review=score_counts["in_review"],
        adequate=score_counts["adequate"] if summarised else None,
    )
