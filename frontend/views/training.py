"""Training runs and model versions."""

from copy import copy

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from frontend.forms.studies import RetrainingForm, RunForm
from frontend.views.common import attachment, changes, checked, reporting, study_page
from frontend.views.files import for_a_page, panel_file
from labeling.reports import runs
from labeling.scoring import versions
from labeling.scoring.flags import get_training_warnings
from labeling.scoring.models import Task
from labeling.scoring.services import outdated
from labeling.studies.access import access_to
from labeling.studies.models import Role
from labeling.training.drift import drift
from labeling.training.lookup import open_run, queue_position, runs_of
from labeling.training.promotion import decline
from labeling.training.snapshots import what_is_missing
from labeling.training.triggers import new_labels
from labeling.workflows.scoring import rescore, start_rescoring
from labeling.workflows.studies import change_settings
from labeling.workflows.training import cancel_run, make_active, retry_run, start_run


def models(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    study, form = access.study, RunForm(request.POST or None, label_suffix="")
    if request.method == "POST":
        with reporting(request):
            return redirect("run", start_run(access=access, **checked(RunForm(request.POST))).pk)
    active = versions.active_pair(study)
    return study_page(
        request,
        access,
        "models",
        active=[active.adequacy, active.anatomy],
        in_use=study.active_models.select_related("version", "previous").order_by("task"),
        versions=[
            (version, get_training_warnings(version))
            for version in versions.versions_for(study)[:100]
        ],
        training_warnings=get_training_warnings(active.anatomy),
        runs=runs_of(access)[:50],
        missing=what_is_missing(study),
        anatomy_missing=what_is_missing(study, Task.ANATOMY),
        new_labels=new_labels(study).count(),
        drift=drift(study),
        outdated=outdated(study, active).count(),
        rescoring=rescore.unfinished().filter(target=study_id).exists(),
        form=form,
        retraining=RetrainingForm(instance=study, label_suffix=""),
    )


@require_POST
def retraining(request: HttpRequest, study_id: int) -> HttpResponse:
    access = access_to(request.user, study_id, Role.COORDINATOR)
    with reporting(request, "Settings saved."):
        form = RetrainingForm(request.POST, instance=copy(access.study))
        change_settings(access=access, changes=changes(form))
    return redirect("models", study_id)


@require_POST
def score_all_again(request: HttpRequest, study_id: int) -> HttpResponse:
    with reporting(request):
        start_rescoring(access=access_to(request.user, study_id))
    return redirect("models", study_id)


def version(request: HttpRequest, study_id: int, version_id: int) -> HttpResponse:
    """GET downloads the model; POST makes it the active one."""
    access = access_to(request.user, study_id, Role.COORDINATOR)
    version = get_object_or_404(versions.versions_for(access.study), pk=version_id)
    if request.method == "POST":
        with reporting(request, f"{version} now scores new uploads."):
            make_active(access=access, version=version)
        return redirect("models", study_id)
    access.record("exported", f"model {version}")
    return attachment(versions.pack(access.study, version), "application/zip", f"{version}.zip")


def run(request: HttpRequest, run_id: int) -> HttpResponse:
    access, run = open_run(request.user, run_id)
    if request.method == "POST":
        with reporting(request):
            if "retry" in request.POST:
                run = retry_run(access=access, run=run)
            elif "decline" in request.POST:
                decline(access=access, run=run)
            else:
                cancel_run(access=access, run=run)
        return redirect("run", run.pk)
    worst, hidden = runs.worst_cases(access, run)
    return study_page(
        request,
        access,
        "run",
        run=run,
        active=[versions.active_pair(access.study).of(run.task)],
        snapshot=run.snapshot.aggregate(entries=Count("*"), kept=Count("scan")),
        position=queue_position(run),
        shown=for_a_page(access, runs.panels(run)),
        training_warnings=get_training_warnings(run.model_version) if run.model_version else [],
        worst=worst,
        hidden=hidden,
    )


def download(request: HttpRequest, run_id: int, slug: str, kind: str) -> HttpResponse:
    access, run = open_run(request.user, run_id)
    return panel_file(request, access, lambda: runs.panels(run), slug, kind)
