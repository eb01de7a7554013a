from dataclasses import replace
from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request

from labeling.readings.models import CRITERION_CHOICES
from labeling.studies.access import Access

SHOW_SCORES = OpenApiParameter(
    "show_scores",
    bool,
    description="List every result that you may open. Your later readings and measurements of "
    "those scans are not blind.",
)


class ShowScoresSerializer(serializers.Serializer[Any]):
    show_scores = serializers.BooleanField(default=False)


def apply_show_scores(request: Request, access: Access) -> Access:
    """Return `access` with `lists_scores` set if the query string has `show_scores=true`."""
    query = ShowScoresSerializer(data=request.query_params)
    query.is_valid(raise_exception=True)
    return replace(access, lists_scores=True) if query.validated_data["show_scores"] else access


class ScoreSerializer(serializers.Serializer[Any]):
    """A model's result. What cannot be measured is null, with its reason in `unmeasured`."""

    kind = serializers.CharField()
    adequate = serializers.BooleanField()
    adequacy_probability = serializers.FloatField()
    reasons = serializers.ListField(child=serializers.CharField())
    failed_criteria = serializers.ListField(child=serializers.ChoiceField(CRITERION_CHOICES))
    first_frame = serializers.IntegerField(allow_null=True)
    last_frame = serializers.IntegerField(allow_null=True)
    best_frame = serializers.IntegerField(allow_null=True)
    fhc3d_pct = serializers.FloatField(allow_null=True)
    alpha3d_deg = serializers.FloatField(allow_null=True)
    coverage_pct = serializers.FloatField(allow_null=True)
    alpha_deg = serializers.FloatField(allow_null=True)
    beta_deg = serializers.FloatField(allow_null=True)
    head_diameter_mm = serializers.FloatField(allow_null=True)
    decentred = serializers.BooleanField(allow_null=True)
    graf_band = serializers.CharField(allow_null=True)
    uncertainty = serializers.DictField(child=serializers.FloatField())
    unmeasured = serializers.DictField(child=serializers.CharField())
    method = serializers.CharField()
    model_version = serializers.CharField()
    simulated_only = serializers.BooleanField()
    notice = serializers.CharField()
    seconds = serializers.FloatField()
