from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from labeling.api import (
    cases,
    dynamic,
    frames,
    measurements,
    readings,
    review,
    runs,
    scans,
    studies,
)

app_name = "api"
urlpatterns = [
    path(route, view.as_view(), name=name)
    for route, view, name in (
        ("schema/", SpectacularAPIView, "schema"),
        ("studies/", studies.Studies, "studies"),
        ("studies/<int:study_id>/scans/", scans.StudyScans, "scans"),
        ("studies/<int:study_id>/next-case/", cases.NextCase, "next-case"),
        ("studies/<int:study_id>/training-runs/", runs.StudyRuns, "runs"),
        ("studies/<int:study_id>/dynamic-assessments/", dynamic.DynamicAssessments, "dynamic"),
        ("studies/<int:study_id>/repeatability/", dynamic.StudyRepeatability, "repeatability"),
        ("scans/<int:scan_id>/", scans.OneScan, "scan"),
        ("scans/<int:scan_id>/frames/", frames.ScanFrames, "scan-frames"),
        ("scans/<int:scan_id>/thumbnail/", frames.ScanThumbnail, "thumbnail"),
        ("scans/<int:scan_id>/projection/", frames.ScanProjection, "projection"),
        ("scans/<int:scan_id>/spacing/", scans.ScanSpacing, "spacing"),
        ("scans/<int:scan_id>/review/", review.ScanReview, "review"),
        ("scans/<int:scan_id>/readings/", readings.ScanReadings, "readings"),
        ("scans/<int:scan_id>/measurements/", measurements.ScanMeasurements, "measurements"),
        ("scans/<int:scan_id>/measurements/preview/", measurements.MeasurementPreview, "preview"),
        ("cases/<uuid:case_id>/", cases.OneCase, "case"),
        ("cases/<uuid:case_id>/frames/", frames.CaseFrames, "case-frames"),
        ("cases/<uuid:case_id>/draft/", cases.CaseDraft, "case-draft"),
        ("cases/<uuid:case_id>/reading/", cases.CaseReading, "case-reading"),
        ("cases/<uuid:case_id>/skip/", cases.CaseSkip, "case-skip"),
        ("training-runs/<int:run_id>/", runs.OneRun, "run"),
    )
]
