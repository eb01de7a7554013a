"""Searching the audit trail by patient code."""

from labeling.reports.audit import AuditSearch, events
from labeling.studies.models import Exam


def search_events(cast, subject):
    matches = events(cast.access, AuditSearch(subject=subject)).order_by("pk")
    return list(matches.values_list("action", "subject"))


def test_a_code_finds_the_events_of_that_patients_records_only(cast):
    scan_id = cast.upload(patient="P1")
    cast.reader.read(cast.upload(patient="P10"))
    exam = Exam.objects.get(patient__code="P1")
    cast.owner.post(f"/exams/{exam.pk}/", {"site": "North"})
    cast.owner.post(f"/patients/{exam.patient_id}/", {"sex": "male"})
    assert search_events(cast, "p1") == [
        ("uploaded", f"scan {scan_id}"),
        ("changed an exam", f"exam {exam.pk}: site"),
        ("changed a patient", f"patient {exam.patient_id}: sex"),
    ]


def test_a_code_finds_a_scan_that_was_moved_away(cast):
    _, scan_id = cast.upload(), cast.upload()
    cast.owner.api("PATCH", f"scans/{scan_id}/", patient="P2")
    assert ("uploaded", f"scan {scan_id}") in search_events(cast, "P1")


def test_a_code_finds_a_scan_that_was_discarded(cast):
    _, scan_id = cast.upload(), cast.upload()
    cast.owner.api("POST", f"scans/{scan_id}/review/", discard=True)
    assert ("uploaded", f"scan {scan_id}") in search_events(cast, "P1")


def test_an_unknown_code_finds_nothing(cast):
    cast.upload()
    assert search_events(cast, "P2") == []
