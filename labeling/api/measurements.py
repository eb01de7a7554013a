from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inference.metrics.landmarks import Landmarks
from inference.volumes.limits import MAX_SIDE
from labeling.api.forms import parse
from labeling.readings.measurements import measure, retract_measurement, save_measurement
from labeling.scans.lookup import open_scan
from labeling.studies.models import Role


class PointField(serializers.ListField):
    child = serializers.FloatField(min_value=-MAX_SIDE, max_value=2 * MAX_SIDE)

    def __init__(self, **options: Any) -> None:
        super().__init__(min_length=2, max_length=2, help_text="Column, row.", **options)


class LandmarksSerializer(serializers.Serializer[Any]):
    frame = serializers.IntegerField(min_value=1)
    head_centre = PointField()
    head_edge = PointField()
    ilium_cranial = PointField()
    ilium_caudal = PointField()
    rim = PointField()
    lower_limb = PointField()
    labrum = PointField(allow_null=True, default=None)


class NewMeasurementSerializer(LandmarksSerializer):
    image_size = serializers.ListField(
        child=serializers.IntegerField(min_value=1),
        min_length=2,
        max_length=2,
        required=False,
        help_text="Columns, rows of the image measured. Refused if the scan now has another size.",
    )


class MeasuredSerializer(serializers.Serializer[Any]):
    fhc3d_pct = serializers.FloatField(allow_null=True)
    coverage_pct = serializers.FloatField()
    alpha_deg = serializers.FloatField()
    beta_deg = serializers.FloatField(allow_null=True)
    head_diameter_mm = serializers.FloatField(allow_null=True)


class ScanMeasurements(APIView):
    @extend_schema(request=NewMeasurementSerializer, responses={201: MeasuredSerializer})
    def post(self, request: Request, scan_id: int) -> Response:
        """Store your own landmarks, and the values that follow, beside the model's.

        Sending your current landmarks again stores nothing more.
        """
        access, scan = open_scan(request.user, scan_id, stored=True)
        access.require(Role.READER, Role.ADJUDICATOR)
        validated_data = parse(NewMeasurementSerializer, request)
        image_size = validated_data.pop("image_size", None)
        measurement = save_measurement(
            access=access, scan=scan, landmarks=Landmarks(**validated_data), image_size=image_size
        )
        return Response(MeasuredSerializer(measurement).data, status.HTTP_201_CREATED)

    @extend_schema(request=None, responses={204: None})
    def delete(self, request: Request, scan_id: int) -> Response:
        """Retract your own measurement, with its earlier revisions."""
        access, scan = open_scan(request.user, scan_id, stored=True)
        retract_measurement(access=access, scan=scan)
        return Response(status=status.HTTP_204_NO_CONTENT)


class MeasurementPreview(APIView):
    @extend_schema(request=LandmarksSerializer, responses=MeasuredSerializer)
    def post(self, request: Request, scan_id: int) -> Response:
        """The values that landmarks give. Nothing is stored."""
        _, scan = open_scan(request.user, scan_id, stored=True)
        landmarks = Landmarks(**parse(LandmarksSerializer, request))
        return Response(asdict(measure(scan=scan, landmarks=landmarks)))
