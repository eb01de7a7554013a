"""Privacy review."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from labeling.api.forms import parse
from labeling.scans.lookup import open_scan
from labeling.scans.models import Scan
from labeling.studies.access import Access
from labeling.studies.models import Role
from labeling.workflows.discarding import discard_scan
from labeling.workflows.originals import restore_original
from labeling.workflows.review import pass_review, return_to_review

_CONFLICT = OpenApiResponse(
    OpenApiTypes.OBJECT,
    "The scan has changed, or was passed by another request: `code` is `stale`.",
)


class BoxField(serializers.ListField):
    child = serializers.IntegerField(min_value=0)

    def __init__(self, *, required: bool = True) -> None:
        super().__init__(
            min_length=4, max_length=4, required=required, help_text="Top, left, bottom, right."
        )


class ReviewSerializer(serializers.Serializer[Any]):
    crop = BoxField(required=False)
    masks = serializers.ListField(child=BoxField(), max_length=100, default=list)
    version = serializers.IntegerField(
        required=False, help_text="The projection's `Review-Version`. A stale one gives 409."
    )
    discard = serializers.BooleanField(
        default=False, help_text="Instead of `crop`: delete the scan, with its readings and scores."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["discard"] and ("crop" in attrs or "version" in attrs or attrs["masks"]):
            raise serializers.ValidationError({"discard": "Omit crop, masks and version with it."})
        if not attrs["discard"] and "crop" not in attrs:
            raise serializers.ValidationError({"crop": "This field is required."})
        return attrs


class OriginalSerializer(serializers.Serializer[Any]):
    file = serializers.ListField(
        child=serializers.FileField(),
        min_length=1,
        help_text="The file that was uploaded, or all the files of its directory.",
    )
    keep_readings = serializers.BooleanField(
        default=False, help_text="The readings of the cropped image still hold."
    )


def _get_scan_or_404(request: Request, scan_id: int) -> tuple[Access, Scan]:
    access, scan = open_scan(request.user, scan_id, stored=True)
    access.require(Role.COORDINATOR)
    return access, scan


class ScanReview(APIView):
    @extend_schema(request=ReviewSerializer, responses={202: None, 204: None, 409: _CONFLICT})
    def post(self, request: Request, scan_id: int) -> Response:
        """Pass privacy review, or discard the scan. Pixels cropped or masked are erased."""
        access, scan = _get_scan_or_404(request, scan_id)
        validated_data = parse(ReviewSerializer, request)
        if validated_data.pop("discard"):
            discard_scan(access=access, scan=scan)
            return Response(status=status.HTTP_204_NO_CONTENT)
        pass_review(access=access, scan=scan, **validated_data)
        return Response(status=status.HTTP_202_ACCEPTED)

    @extend_schema(request={"multipart/form-data": OriginalSerializer}, responses={204: None})
    def put(self, request: Request, scan_id: int) -> Response:
        """Restore the scan's pixels from its original file, and return it to privacy review."""
        access, scan = _get_scan_or_404(request, scan_id)
        validated_data = parse(OriginalSerializer, request)
        restore_original(
            access=access, scan=scan, files=validated_data.pop("file"), **validated_data
        )
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, scan_id: int) -> Response:
        """Return the scan to privacy review, which hides it from readers."""
        access, scan = _get_scan_or_404(request, scan_id)
        return_to_review(access=access, scan=scan)
        return Response(status=status.HTTP_204_NO_CONTENT)
