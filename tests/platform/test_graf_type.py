"""The Graf type and the adequacy that are shown follow the scan's current facts."""

import csv
import io
import re

import pytest

from labeling.readings.models import Exposure
from labeling.scans.models import Scan
from labeling.scoring.models import Score
from labeling.studies.models import Exam
from tests.platform.conftest import INADEQUATE
from tests.support.marked_study import extract_text


@pytest.fixture
def scan_id(cast):
    """A scan of alpha 55°, adequate by the model, whose stored `graf_band` is stale."""
    scan_id = cast.upload(site="North")
    details = Score.objects.get().details | {"graf_band": "IIc", "uncertainty": {"alpha_deg": 4.5}}
    Score.objects.update(adequate=True, alpha_deg=55, beta_deg=60, decentred=False, details=details)
    return scan_id


def get_exam_report(cast):
    response = cast.owner.post(f"/exams/{Exam.objects.get().pk}/report.pdf")
    return " ".join(extract_text(response.content).split())


def get_api_type(member, scan_id):
    return member.api("GET", f"scans/{scan_id}/").json()["score"]["graf_band"]


def get_graf_types(cast, scan_id):
    """Return the set of types that the API, the export and the PDF give."""
    content = cast.owner.post(cast.at("exports/scores.csv")).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(content))
    printed = re.search(r"\bII[abc]( or IIb)?", get_exam_report(cast))
    return {get_api_type(cast.owner, scan_id), row["graf_band"] or None, printed and printed[0]}


def test_an_age_that_arrives_later_changes_the_type_without_rescoring(cast, scan_id):
    assert get_graf_types(cast, scan_id) == {"IIa or IIb"}
    Exam.objects.update(age_days=100)
    assert get_graf_types(cast, scan_id) == {"IIb"}
    assert Score.objects.count() == 1


def test_a_stressed_scan_has_no_type(cast, scan_id):
    Scan.objects.update(manoeuvre="stressed")
    assert get_graf_types(cast, scan_id) == {None}


def test_a_scan_labelled_inadequate_has_no_type(cast, scan_id):
    cast.reader.read(scan_id, **INADEQUATE)
    assert get_graf_types(cast, scan_id) == {None}


def test_a_fit_that_the_model_rejects_has_no_type_whatever_the_label(cast, scan_id):
    Score.objects.update(adequate=False)
    assert get_graf_types(cast, scan_id) == {None}
    cast.reader.read(scan_id)
    assert get_graf_types(cast, scan_id) == {None}
    assert "the model says inadequate" in get_exam_report(cast)


def test_the_type_does_not_disclose_a_label_to_an_operator(cast, scan_id):
    cast.reader.read(scan_id, **INADEQUATE)
    assert get_api_type(cast.operator, scan_id) == "IIa or IIb"
    assert "Inadequate" not in cast.operator.page(cast.at("scans/")).partition("<tbody>")[2]


def test_a_type_that_follows_from_another_readers_label_is_an_exposure(cast, scan_id):
    cast.reader.read(scan_id, **INADEQUATE)
    get_api_type(cast.owner, scan_id)
    assert set(Exposure.objects.values_list("shown", flat=True)) == {"model", "readings"}


def test_the_report_prints_uncertainty_and_adequacy_beside_each_value(cast, scan_id):
    assert re.search(r"Adequate \(model\) .*55\.0 ± 4\.5", get_exam_report(cast))
    cast.reader.read(scan_id, **INADEQUATE)
    expected = r"Inadequate \(reference label\) .*55\.0 ± 4\.5 unreliable"
    assert re.search(expected, get_exam_report(cast))


def test_every_page_gives_the_reference_labels_adequacy(cast, scan_id):
    cast.reader.read(scan_id, **INADEQUATE)
    Scan.objects.update(station="SCANNER")
    for url in (
        f"/scans/{scan_id}/",
        f"/scans/{scan_id}/outcome/",
        f"/patients/{Exam.objects.get().patient_id}/",
        *(cast.at(page) for page in ("", "scans/", "bedside/")),
    ):
        tags = re.findall(r'(?:good|bad)">(Adequate|Inadequate|Scan again)<', cast.owner.page(url))
        assert set(tags) in ({"Inadequate"}, {"Scan again"}), url


def test_the_result_page_does_not_credit_the_label_to_the_model(cast, scan_id):
    cast.reader.read(scan_id, **INADEQUATE)
    heading = cast.owner.page(f"/scans/{scan_id}/").partition('id="model-verdict"')[2]
    heading = heading.partition("</div>")[0]
    assert "Model:" not in heading
    assert "by&nbsp;readers, not&nbsp;the&nbsp;model" in heading
