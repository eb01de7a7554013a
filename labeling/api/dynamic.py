from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from labeling.api.scores import SHOW_SCORES, apply_show_scores
from labeling.reports.dynamic import assessments, listed_assessments
from labeling.reports.repeatability import METRICS, repeatability, retests
from labeling.reports.scope import Scope
from labeling.studies.access import WITH_AGGREGATES, access_to
from labeling.studies.models import Exam, Role


class AssessmentSerializer(serializers.Serializer[Any]):
    patient = serializers.CharField()
    exam = serializers.IntegerField()
    side = serializers.CharField()
    repeat = serializers.IntegerField()
    delta_fhc3d_pct = serializers.FloatField(allow_null=True, help_text="Neutral less stressed.")
    neutral_scan = serializers.IntegerField(allow_null=True)
    stressed_scan = serializers.IntegerField(allow_null=True)
    measured_by = serializers.CharField(allow_null=True)
    missing = serializers.ListField(child=serializers.CharField())


class RepeatabilitySerializer(serializers.Serializer[Any]):
    n = serializers.IntegerField(help_text="Hips.")
    infants = serializers.IntegerField()
    left_out = serializers.DictField(child=serializers.IntegerField())
    note = serializers.CharField(allow_null=True, help_text="Why figures are null.")
    icc = serializers.FloatField(allow_null=True)
    icc_ci = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    icc_bootstrap_ci = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="From resampling infants."
    )
    degrees_of_freedom = serializers.ListField(child=serializers.IntegerField(), allow_null=True)
    sd_difference = serializers.FloatField(allow_null=True)
    repeatability_coefficient = serializers.FloatField(allow_null=True)
    cv_pct = serializers.FloatField(allow_null=True)
    f = serializers.FloatField(allow_null=True)
    p = serializers.FloatField(allow_null=True)
    mean_difference = serializers.FloatField(allow_null=True, help_text="Test less retest.")
    limits_of_agreement = serializers.ListField(child=serializers.FloatField(), allow_null=True)


class DynamicAssessments(generics.GenericAPIView[Exam]):
    serializer_class = AssessmentSerializer

    @extend_schema(parameters=[SHOW_SCORES], responses=AssessmentSerializer(many=True))
    def get(self, request: Request, study_id: int) -> Response:
        """Each hip, exam and repeat that has a volume. A page holds those of 100 exams."""
        access = apply_show_scores(request, access_to(request.user, study_id, Role.COORDINATOR))
        exams = Scope(access).exams().select_related("patient")
        listed = listed_assessments(access, list(self.paginate_queryset(exams) or ()))
        return self.get_paginated_response(AssessmentSerializer(listed, many=True).data)


class StudyRepeatability(APIView):
    @extend_schema(
        responses=inline_serializer(
            "ByMetric", {name: RepeatabilitySerializer() for name in METRICS}
        )
    )
    def get(self, request: Request, study_id: int) -> Response:
        """ICC(A,1) and Bland-Altman limits of repeat 1 against repeat 2."""
        scope = Scope(access_to(request.user, study_id, *WITH_AGGREGATES))
        hips = retests(assessments(scope))
        return Response({name: asdict(repeatability(scope.access, hips, name)) for name in METRICS})
