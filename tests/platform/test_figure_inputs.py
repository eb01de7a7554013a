"""What figures and exports leave out, and whose scores they say they use."""

import datetime
import re

import pytest
from django.db.models import F

from labeling.readings.models import Measurement, ReferenceLabel
from labeling.reports import charts, spreadsheets
from labeling.reports.dashboards import DASHBOARDS
from labeling.reports.documents.study import study_report
from labeling.reports.exports import TABLES
from labeling.reports.listing import Search, find
from labeling.reports.scope import Scope
from labeling.scans.models import Scan
from labeling.scoring.models import ActiveModel, Score
from labeling.scoring.versions import active_pair
from labeling.studies.models import Exam
from tests.support.large_study import fill
from tests.support.marked_study import extract_text


@pytest.fixture(autouse=True)
def _filled(cast):
    cast.study.memberships.update(lists_scores=True)
    fill(cast.study, 48, unread=0.3)


def get_panels(cast, *names):
    scope = Scope(cast.access)
    return [panel for name in names or DASHBOARDS for panel in DASHBOARDS[name].panels(scope)]


def describe_figures(cast):
    """Return each panel as text, rounded because rows are summed in no set order."""
    return [
        re.sub(r"\d+\.\d+", lambda match: f"{float(match[0]):.6f}", repr(panel))
        for panel in get_panels(cast)
    ]


def test_a_scan_in_privacy_review_changes_no_figure(cast):
    held = Scan.objects.filter(exam=Exam.objects.earliest("pk"))
    held.update(needs_review=True)
    expected = describe_figures(cast)
    Score.objects.filter(scan__in=held).update(adequate=~F("adequate"), fhc3d_pct=1, alpha_deg=1)
    Measurement.objects.filter(scan__in=held).update(alpha_deg=2, fhc3d_pct=2)
    ReferenceLabel.objects.filter(scan__in=held).update(
        adequate=False, first_frame=None, last_frame=None
    )
    assert describe_figures(cast) == expected


def test_a_retracted_measurement_is_in_no_figure_or_selection(cast):
    expected = describe_figures(cast)
    expected_ids = list(find(Scope(cast.access), Search(show="measured")).ids)
    for scan in Scan.objects.all():
        scan.measurements.create(
            revision=scan.revision,
            reader=cast.reader.user,
            landmarks={},
            saw_model=False,
            current=False,
            retracted=True,
            alpha_deg=10,
            fhc3d_pct=10,
        )
    assert describe_figures(cast) == expected
    assert list(find(Scope(cast.access), Search(show="measured")).ids) == expected_ids


def test_figures_name_the_models_behind_them_not_the_active_one(cast):
    scoring_models = active_pair(cast.study)
    newer = active_pair(cast.study).anatomy
    newer.pk = None
    newer.name = "anatomy-newer"
    newer.save()
    ActiveModel.objects.update_or_create(
        study=cast.study, task="anatomy", defaults={"version": newer}
    )
    for name, version in (
        ("quality", scoring_models.adequacy),
        ("agreement", scoring_models.adequacy),
        ("measurements", scoring_models.anatomy),
    ):
        page = cast.owner.page(cast.at(f"dashboards/{name}/"))
        assert f'Model: <span class="model">{version}</span>' in page, name
    report = extract_text(study_report(Scope(cast.access), lambda _: None))
    assert f"Models: {scoring_models.anatomy}." in report
    assert "anatomy-newer" not in report


def test_figures_over_two_models_scores_name_both(cast):
    ReferenceLabel.objects.all().delete()
    Score.objects.update(adequate=True, model_version="a+first")
    Score.objects.filter(scan__side="left").update(model_version="a+second")
    panels = {panel.slug: panel for panel in get_panels(cast, "dynamic", "measurements")}
    for slug in ("repeatability", "fhc3d-scatter", "summary", "delta-fhc3d"):
        assert panels[slug].models == ["first", "second"], slug


def test_no_table_holds_a_withdrawn_patients_code(cast):
    patient = cast.study.patients.earliest("pk")
    cast.owner.post(f"/patients/{patient.pk}/withdrawal/", {"code": patient.code})
    for name, records in TABLES.items():
        assert patient.code.encode() not in spreadsheets.as_csv(records.table(cast.access)), name


@pytest.mark.parametrize("exam_count", [1, 6])
@pytest.mark.parametrize("day", [datetime.date(27, 1, 8), datetime.date(9999, 12, 31)])
def test_an_impossible_exam_day_breaks_no_page_and_needs_attention(cast, day, exam_count):
    exams = list(Exam.objects.order_by("pk")[:exam_count])
    Exam.objects.filter(pk__in=[exam.pk for exam in exams]).update(day=day)
    for panel in get_panels(cast, "enrolment", "quality"):
        assert not panel.chart or charts.draw(panel.chart, "svg")
    patient_url = f"/patients/{exams[0].patient_id}/"
    for url in (patient_url, cast.at("scans/"), cast.at("dashboards/quality/?site=Site+0")):
        cast.owner.page(url)
    expected = f'href="{patient_url}">An exam of S000000 has the impossible date {day}.'
    assert expected in cast.owner.page(cast.at(""))


def test_a_locked_studys_inbox_item_says_that_uploads_wait_for_the_unlock(cast):
    cast.owner.post(cast.at("lock/"), {"lock": "yes"})
    cast.upload()
    expected = "1 scan in the inbox, where uploads wait until the study is unlocked"
    assert expected in cast.owner.page(cast.at(""))
