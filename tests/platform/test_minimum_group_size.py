"""No figure describes fewer than five infants, or five scans, to someone who may not see them."""

import datetime

import pytest

from labeling.readings.models import Exposure, Measurement, Reading, ReferenceLabel
from labeling.reports.dashboards import DASHBOARDS
from labeling.reports.documents.study import study_report
from labeling.reports.scope import Scope
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.access import access_to
from labeling.studies.models import Exam, Patient
from tests.support.large_study import fill
from tests.support.marked_study import extract_text


def fill_adequate(cast, infant_count):
    fill(cast.study, 8 * infant_count)
    ReferenceLabel.objects.all().delete()
    Score.objects.update(adequate=True)
    return list(Exam.objects.order_by("pk"))


def get_panels(cast, member, name, **filters):
    scope = Scope(access_to(member.user, cast.study.pk), **filters)
    return {panel.slug: panel for panel in DASHBOARDS[name].panels(scope)}


def get_rows(panel):
    names = [column.name for column in panel.table.columns]
    return [dict(zip(names, row, strict=True)) for row in panel.table.rows]


def test_an_observer_who_filters_to_one_day_learns_nothing_of_its_infant(cast):
    day = fill_adequate(cast, 6)[0].day
    for name in ("enrolment", "dynamic", "measurements"):
        assert any(panel.table for panel in get_panels(cast, cast.observer, name).values())
        panels = get_panels(cast, cast.observer, name, since=day, until=day).values()
        assert not any(panel.table or panel.chart for panel in panels), name
    url = cast.at(f"dashboards/enrolment/demographics.csv?since={day}&until={day}")
    assert (cast.observer.get(url).status_code, cast.owner.get(url).status_code) == (404, 200)


def test_a_characteristic_recorded_for_few_infants_has_no_count(cast):
    exams = fill_adequate(cast, 6)
    Patient.objects.filter(pk=exams[0].patient_id).update(family_history=True)
    Exam.objects.exclude(pk=exams[0].pk).update(age_days=None)
    panel = get_panels(cast, cast.observer, "enrolment")["demographics"]
    counts = {row["characteristic"]: row["patients"] for row in get_rows(panel)}
    assert (counts["Family history of DDH"], counts["Sex: female"]) == (None, 6)
    assert panel.note == "Fewer than 5 ages are recorded."


@pytest.mark.parametrize(("infant_count", "is_shown"), [(4, False), (5, True)])
def test_measurement_agreement_counts_infants_not_scans(cast, infant_count, is_shown):
    exams = fill_adequate(cast, 6)
    Measurement.objects.all().delete()
    for scan in Scan.objects.filter(exam__in=exams[:infant_count]):
        scan.measurements.create(
            revision=scan.revision,
            reader=cast.reader.user,
            landmarks={},
            alpha_deg=50 + scan.pk % 9,
            saw_model=False,
        )
    for member in (cast.observer, cast.owner):
        assert ("model-alpha" in get_panels(cast, member, "agreement")) == is_shown


def test_a_finding_counts_each_hip_once_and_needs_five_infants(cast):
    exams = fill_adequate(cast, 7)
    Exam.objects.update(left_finding="normal", right_finding="normal")
    Exam.objects.filter(pk__in=[exam.pk for exam in exams[:3]]).update(left_finding="lax")
    Exam.objects.filter(pk__in=[exam.pk for exam in exams[:2]]).update(right_finding="lax")
    rows = get_rows(get_panels(cast, cast.observer, "measurements")["findings"])
    assert [(row["finding"], row["n"]) for row in rows] == [("Normal", 9)]


def test_an_operator_with_few_infants_has_no_repeatability_for_an_observer(cast):
    exams = fill_adequate(cast, 7)
    Scan.objects.update(operator="Many")
    Scan.objects.filter(exam__in=exams[:2]).update(operator="Few")
    rows = get_rows(get_panels(cast, cast.observer, "dynamic")["by-operator"])
    assert {row["operator"] for row in rows if row["mean_difference"] is not None} == {"Many"}


def test_a_reader_with_few_scans_has_no_agreement_row(cast):
    fill_adequate(cast, 6)
    Reading.objects.filter(pk=Reading.objects.earliest("pk").pk).update(reader=cast.reader.user)
    rows = get_rows(get_panels(cast, cast.observer, "agreement")["reader-agreement"])
    assert "reader" not in {row["reader"] for row in rows}


def test_three_hips_give_the_creator_statistics_but_no_points_and_an_observer_nothing(cast):
    fill_adequate(cast, 2)
    Score.objects.filter(scan=Scan.objects.earliest("pk")).update(adequate=False)
    creator, observer = (
        member.api("GET", f"studies/{cast.study.pk}/repeatability/").json()["fhc3d"]
        for member in (cast.owner, cast.observer)
    )
    assert (creator["n"], creator["icc"] is None) == (3, False)
    assert (observer["icc"], observer["mean_difference"], observer["left_out"]) == (None, None, {})
    assert not any(panel.chart for panel in get_panels(cast, cast.owner, "dynamic").values())
    assert not Exposure.objects.exists()


def test_show_scores_lifts_the_minimum_and_records_only_the_small_groups(cast):
    exams = fill_adequate(cast, 6)
    Exam.objects.update(left_finding="normal", right_finding="normal")
    Exam.objects.filter(pk=exams[0].pk).update(left_finding="lax")
    cast.study.memberships.update(lists_scores=True)
    rows = get_rows(get_panels(cast, cast.owner, "measurements")["findings"])
    assert [(row["finding"], row["n"]) for row in rows] == [("Normal", 11), ("Lax", 1)]
    exposed_ids = set(Exposure.objects.filter(shown="model").values_list("scan", flat=True))
    assert exposed_ids == set(exams[0].scans.filter(side="left").values_list("pk", flat=True))


def test_a_report_keeps_the_minimum_whoever_makes_it(cast):
    exams = fill_adequate(cast, 2)
    Score.objects.update(alpha_deg=43.2)
    cast.study.memberships.update(lists_scores=True)
    scope = Scope(cast.access, since=exams[1].day - datetime.timedelta(days=1))
    assert "43.2" not in extract_text(study_report(scope, lambda _: None))
    assert not Exposure.objects.exists()


def test_an_observer_cannot_subtract_two_filters_demographics(cast):
    second_day = sorted(exam.day for exam in fill_adequate(cast, 7))[1]
    panels = get_panels(cast, cast.observer, "enrolment", since=second_day)
    assert panels["enrolment"].chart is not None
    assert panels["demographics"].table is None
    assert "consent" not in panels


def test_a_coordinators_report_does_not_describe_one_infant(cast):
    exam = fill_adequate(cast, 6)[0]
    scope = Scope(cast.access, since=exam.day, until=exam.day)
    assert "Age at the first exam" not in extract_text(study_report(scope, lambda _: None))
