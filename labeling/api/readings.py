from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from labeling.api.forms import parse
from labeling.readings.answers import Answer
from labeling.readings.models import CRITERION_CHOICES, Reading
from labeling.readings.reference import filter_overruled_readings
from labeling.readings.services import submit_reading
from labeling.scans.lookup import open_scan
from labeling.studies.models import Role

_A_DAY = 24 * 60 * 60


class Verdict(serializers.BooleanField):
    # DRF takes a form that lacks the field for an unticked box, which would mean "inadequate".
    default_empty_html = serializers.empty


class AnswerSerializer(serializers.Serializer[Any]):
    adequate = Verdict()
    first_frame = serializers.IntegerField(min_value=1, allow_null=True, default=None)
    last_frame = serializers.IntegerField(min_value=1, allow_null=True, default=None)
    reasons = serializers.ListField(child=serializers.ChoiceField(CRITERION_CHOICES), default=list)
    best_frame = serializers.IntegerField(min_value=1, allow_null=True, default=None)
    comment = serializers.CharField(max_length=2000, allow_blank=True, default="")
    seconds = serializers.FloatField(min_value=0, max_value=_A_DAY, allow_null=True, default=None)


def take_answer(given: dict[str, Any]) -> Answer:
    """Remove the answer's own fields from a parsed body."""
    return Answer(**{name: given.pop(name) for name in Answer.__dataclass_fields__})


class ReadingSerializer(serializers.ModelSerializer[Reading]):
    blind = serializers.BooleanField()
    reasons = serializers.ListField(child=serializers.ChoiceField(CRITERION_CHOICES))
    decision_stands = serializers.SerializerMethodField(
        help_text="This reading is not blind, and an adjudicator's decision remains the label."
    )

    class Meta:
        model = Reading
        fields = [
            *("id", "adequate", "first_frame", "last_frame", "best_frame", "reasons", "comment"),
            *("blind", "saw_model", "seconds", "created_at", "decision_stands"),
        ]

    def get_decision_stands(self, reading: Reading) -> bool:
        return bool(filter_overruled_readings([reading]))


class ScanReadings(APIView):
    @extend_schema(request=AnswerSerializer, responses={201: ReadingSerializer})
    def post(self, request: Request, scan_id: int) -> Response:
        """Submit your reading, or a new revision of it. It needs no claim from the queue.

        A body that repeats your current reading returns that reading, so a retry is safe.
        """
        access, scan = open_scan(request.user, scan_id)
        access.require(Role.READER)
        given = parse(AnswerSerializer, request)
        reading = submit_reading(access=access, scan=scan, answer=take_answer(given), **given)
        return Response(ReadingSerializer(reading).data, status.HTTP_201_CREATED)
