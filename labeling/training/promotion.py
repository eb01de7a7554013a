"""What becomes of a candidate that passed the gate."""

from labeling.scoring import versions
from labeling.scoring.models import ModelVersion, Task
from labeling.studies.access import Access
from labeling.studies.models import Role, Study, User
from labeling.training.models import TrainingRun


def decide(run: TrainingRun, candidate: ModelVersion) -> None:
    study = Study.objects.get(pk=run.study_id)
    row = TrainingRun.objects.filter(pk=run.pk)
    active = versions.active_pair(study)
    if (active.of(run.task), active.anatomy) != (run.rival, run.trunk):
        row.update(gate_reason="An active model was changed during the run.")
    elif run.task == Task.ANATOMY or study.promotion_needs_approval or candidate.consent_withdrawn:
        _stop_waiting(study, run.task)
        row.update(awaiting_approval=True)
    else:
        promote(study=study, version=candidate, user=None)


def promote(*, study: Study, version: ModelVersion, user: User | None) -> None:
    """A candidate that still waits was compared with another model, so its approval lapses."""
    versions.activate(study=study, version=version, user=user)
    study.runs.filter(model_version=version).update(promoted=True)
    _stop_waiting(study, version.task)


def decline(*, access: Access, run: TrainingRun) -> None:
    access.require(Role.COORDINATOR)
    if TrainingRun.objects.filter(pk=run.pk, awaiting_approval=True).update(
        awaiting_approval=False, gate_reason=f"{run.gate_reason} A coordinator declined it."
    ):
        access.record("declined model", run.model_version)


def _stop_waiting(study: Study, task: str) -> None:
    study.runs.filter(model_version__task=task).update(awaiting_approval=False)
