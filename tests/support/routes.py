"""The site's routes."""

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import URLResolver, get_resolver, reverse

from labeling.readings.models import Case
from labeling.reports.dashboards import DASHBOARDS
from labeling.reports.models import Export
from labeling.reports.scope import Scope
from labeling.scans.models import Scan
from labeling.scoring.models import ModelVersion
from labeling.studies.accounts import issue_token
from labeling.studies.invitations import find_invitation, invite
from labeling.training.models import TrainingRun
from labeling.workflows.exports import start_export


def list_routes(patterns=None, prefix=""):
    """Yield the name of each route, with the names of its path parameters."""
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            yield from list_routes(
                pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else ""
            )
        else:
            yield prefix + pattern.name, list(pattern.pattern.converters)


def build_route_urls(cast, scan_id):
    """Return a URL for each route, by name, and create the records that those URLs need."""
    exam = Scan.objects.get(pk=scan_id).exam
    figures = {"adequate": 0, "inadequate": 0, "accuracy": None, "auc": None, "frame_error": None}
    evaluation = {s: {"candidate": figures, "active": figures} for s in ("test", "validation")}
    issue_token(user=cast.owner.user)
    report = start_export(scope=Scope(cast.access), kind="report")
    Export.objects.update(file=default_storage.save("report", ContentFile(b"%PDF")))
    values = {
        "study_id": cast.study.pk,
        "scan_id": scan_id,
        "case_id": Case.objects.earliest("created_at").pk,
        "run_id": TrainingRun.objects.create(study=cast.study, seed=0, evaluation=evaluation).pk,
        "version_id": ModelVersion.objects.get(task="adequacy").pk,
        "patient_id": exam.patient_id,
        "exam_id": exam.pk,
        "export_id": report.pk,
        "token_id": cast.owner.user.tokens.get().pk,
        "user_id": cast.second.user.pk,
        "secret": invite(access=cast.access, roles=["observer"]),
        "invitation_id": find_invitation(invite(access=cast.access, roles=["reader"])).pk,
        "uidb64": "x",
        "token": "x",
        "side": "left",
        "repeat": 1,
        "after": 0,
        "kind": "csv",
    }
    special = {
        "export": {"name": "readings"},
        "dashboard": {"name": "enrolment"},
        "panel": {"name": "enrolment", "slug": "consent"},
        "run-panel": {"slug": "scans"},
    }
    urls = {
        name: reverse(name, args=[(values | special.get(name, {}))[key] for key in keys])
        for name, keys in list_routes()
    }
    for name in DASHBOARDS:
        urls[f"dashboard {name}"] = reverse("dashboard", args=[cast.study.pk, name])
    # Joining and signing out come last, because they change who the visitor is.
    order = {"invitation": 1, "sign-out": 2}
    return dict(sorted(urls.items(), key=lambda route: order.get(route[0], 0)))
