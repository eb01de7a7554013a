"""What a coordinator should deal with now."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import Q
from django.template.defaultfilters import pluralize

from labeling.jobs import presence
from labeling.jobs.models import State
from labeling.readings.blinding import aggregates, progress
from labeling.readings.blinding.selections import SELECTIONS
from labeling.reports.operators import struggling
from labeling.reports.panels import Query
from labeling.reports.scope import Scope
from labeling.scans.models import Manoeuvre
from labeling.scoring.flags import get_training_warnings
from labeling.scoring.models import Task
from labeling.studies.exam_dates import EARLIEST_DAY, get_latest_day
from labeling.training.drift import drift

_COUNTED = {
    "decentred": "scan{s} with a decentred hip",
    "failed": "scan{s} that could not be scored",
    "refused": "refused upload{s}",
    "inbox": "scan{s} in the inbox, with no patient or no side",
    "review": "scan{s} awaiting privacy review",
    "rescan": "rescan{s} owed",
    "unpaired": "incomplete pair{s}",
    "unmeasured": "paired volume{s} without FHC3D, for a reader to measure",
    "disputed": "scan{s} to adjudicate",
}
_LOCKED_INBOX = "scan{s} in the inbox, where uploads wait until the study is unlocked"
_MAX_DATE_ITEMS = 5
_URGENT = ("decentred", "failed")
_DOWN = {
    "scoring": "No scoring worker is running, so uploads wait.",
    "training": "No training worker is running, so runs wait.",
    "chores": "No chores worker is running, so exports and rescoring wait.",
    presence.SCHEDULER: "The scheduler is not running, so interrupted work is not picked up.",
}


@dataclass(frozen=True)
class Item:
    text: str
    page: str = ""
    """The name of the page on which to deal with it."""
    query: Query = field(default_factory=dict)
    urgent: bool = False
    record: int | None = None
    """What that page is about, if not the study."""


def needs_attention(scope: Scope) -> list[Item]:
    down = [Item(_DOWN[part], urgent=True) for part in presence.absent()]
    return sorted(
        [*down, *_scans(scope), *_get_date_items(scope), *_models(scope)],
        key=lambda item: not item.urgent,
    )


def _scans(scope: Scope) -> Iterator[Item]:
    scans = scope.narrow(scope.access.study.scans.all())
    dynamic = scope.access.study.scans.filter(manoeuvre=Manoeuvre.STRESSED).exists()
    may_count_scans = aggregates.may_summarise(scope.access, scope.scans())
    may_count_infants = aggregates.may_summarise(scope.access, scope.scans(), "exam__patient")
    templates = _COUNTED | {"inbox": _LOCKED_INBOX} if scope.access.study.locked_at else _COUNTED
    for name, words in templates.items():
        may_count = may_count_infants if name == "decentred" else may_count_scans
        if (SELECTIONS[name].tells and not may_count) or (name == "unpaired" and not dynamic):
            continue
        distinct_fields = ("exam", "side", "repeat") if name == "unpaired" else ()
        if total := aggregates.count_selected(scans, name, *distinct_fields):
            text, query = f"{total:,} {words.format(s=pluralize(total))}", {"show": name}
            page = "review" if name == "review" else "scans"
            yield Item(text, page, scope.filters | query, name in _URGENT)
    if not may_count_scans:
        yield Item("With so few scans, decentred hips and rescans are hidden while you are blind.")
    elif not may_count_infants:
        yield Item("With so few infants, decentred hips are hidden while you are blind.")
    for one in struggling(scope.scans()):
        theirs = {"operator": one.operator, "show": "inadequate"}
        yield Item(str(one), "scans", scope.filters | theirs)


def _get_date_items(scope: Scope) -> Iterator[Item]:
    """Point to the exams that release 0.3.0 stored with a day that is now refused."""
    exams = Scope(scope.access).exams().exclude(day__range=(EARLIEST_DAY, get_latest_day()))
    rows = list(exams.order_by("pk").values_list("patient", "patient__code", "day"))
    for patient_id, code, day in rows[:_MAX_DATE_ITEMS]:
        text = f"An exam of {code} has the impossible date {day}. Figures by date leave it out."
        yield Item(text, "patient", record=patient_id)
    if (remaining_count := len(rows) - _MAX_DATE_ITEMS) > 0:
        yield Item(f"{remaining_count:,} more exam{pluralize(remaining_count)} with such a date")


def _models(scope: Scope) -> Iterator[Item]:
    study = scope.access.study
    for run in study.runs.filter(awaiting_approval=True).values_list("pk", flat=True):
        yield Item(f"The model of run {run} awaits your approval.", "run", record=run)
    ended = study.runs.filter(job__state__in=(State.SUCCEEDED, State.FAILED)).order_by("-pk")
    for run, state in ended.values_list("pk", "job__state")[:1]:
        if state == State.FAILED:
            yield Item(f"Training run {run} failed.", "run", urgent=True, record=run)
    if study.exports.order_by("-pk").values_list("job__state", flat=True).first() == State.FAILED:
        yield Item("The last export failed.", "exports", urgent=True)
    if fall := drift(study):
        yield Item(str(fall), "models")
    in_use = study.active_models.filter(task=Task.ANATOMY, previous__isnull=False).first()
    if in_use and progress.has_other_anatomy_model(study, in_use.version_id):
        yield Item("Some scans were measured by another anatomy model, and do not pair.", "models")
    for active in study.active_models.filter(task=Task.ANATOMY).select_related("version"):
        for warning in get_training_warnings(active.version):
            yield Item(f"Active model {active.version}: {warning}", "models")
    tainted = Q(version__consent_withdrawn=True)
    if study.active_models.filter(tainted).exists():
        yield Item("An active model learned from a patient who has since withdrawn.", "models")
