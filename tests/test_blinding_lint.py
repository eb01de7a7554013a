"""The lint rule that keeps pages, the API, reports and commands behind blinding."""

from pathlib import Path

import pytest

from lint.blinding import check_project

SELECTORS = """
def list_labels(study) -> QuerySet[ReferenceLabel]: ...
def list_own_readings(access) -> QuerySet[Reading]: ...
"""


def check_file(root, path, source):
    for name, content in {"labeling/readings/selectors.py": SELECTORS, path: source}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return list(check_project(root))


@pytest.mark.parametrize(
    "source",
    [
        "from labeling.scoring.models import Score\nScore.objects.all()",
        "from labeling.readings.models import Reading as Row\nget_object_or_404(Row)",
        "from labeling.readings import models",
        "import labeling.scoring.models",
        "blinding.opening.Score.objects.all()",
        "scan.scores.first()",
        "scan.readings.filter(adequate=True).exists()",
        "scans.filter(scores__adequate=True)",
        "scans.order_by('-score__fhc3d_pct')",
        "load(scans, adequate='scan__references__adequate')",
        "scans.prefetch_related('measurements')",
        "run.snapshot.aggregate(Max('prediction'))",
        "list(list_labels(study))",
        "apps.get_model('scoring', 'Score')",
        "SELECTIONS['adequate'].of(scans)",
        "from labeling.readings.blinding import aggregates",
        "from labeling.readings.blinding.joins import judged",
    ],
)
@pytest.mark.parametrize(
    "path", ["frontend/views/page.py", "labeling/api/call.py", "ddhlab/management/command.py"]
)
def test_a_bypass_is_rejected(tmp_path, path, source):
    assert {message.partition(":")[0] for message in check_file(tmp_path, path, source)} == {path}


def test_a_related_manager_in_a_template_is_rejected(tmp_path):
    source = "{{ opinions.readings }}\n{% for score in row.scan.scores.all %}"
    assert check_file(tmp_path, "frontend/templates/page.html", source) == [
        "frontend/templates/page.html:2: scan.scores is a related manager"
    ]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("labeling/workflows/job.py", "scan.scores.all()"),
        ("labeling/api/call.py", "from labeling.scoring.models import Score\nscore: Score"),
        ("labeling/api/call.py", "list_labels(study).count(), list(list_own_readings(access))"),
        ("labeling/reports/dashboards/new.py", "from labeling.readings.blinding import aggregates"),
    ],
)
def test_writers_types_counts_and_dashboards_are_allowed(tmp_path, path, source):
    assert check_file(tmp_path, path, source) == []


def test_the_project_has_no_bypass():
    assert list(check_project(Path(__file__).parents[1])) == []
