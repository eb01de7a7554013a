"""The dashboards. Each is a list of panels, from a scope. None of them names a scan or patient."""

from collections.abc import Callable
from dataclasses import dataclass

from labeling.readings.blinding.aggregates import may_summarise
from labeling.reports.dashboards import (
    agreement,
    dynamic,
    enrolment,
    labelling,
    measurements,
    models,
    quality,
)
from labeling.reports.dashboards.shared import HIDDEN_PANEL
from labeling.reports.panels import Panel
from labeling.reports.scope import Scope
from labeling.studies.access import WITH_AGGREGATES


@dataclass(frozen=True)
class Dashboard:
    title: str
    make: Callable[[Scope], list[Panel]]
    of_results: bool = True
    """It draws on scores or on readers' answers."""

    def panels(self, scope: Scope) -> list[Panel]:
        scope.access.require(*WITH_AGGREGATES)
        if self.of_results and not may_summarise(scope.access, scope.get_released_scans()):
            return [HIDDEN_PANEL]
        return self.make(scope)


DASHBOARDS = {
    "enrolment": Dashboard("Enrolment", enrolment.panels, of_results=False),
    "labelling": Dashboard("Labelling", labelling.panels, of_results=False),
    "quality": Dashboard("Scan quality", quality.panels),
    "agreement": Dashboard("Agreement", agreement.panels),
    "dynamic": Dashboard("Test and retest", dynamic.panels),
    "measurements": Dashboard("Measurements", measurements.panels),
    "models": Dashboard("Models over time", models.panels, of_results=False),
}
