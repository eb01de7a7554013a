"""The one way by which image bytes leave the server."""

import struct
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from labeling.readings.cases import open_case
from labeling.scans import pixels
from labeling.scans.lookup import open_scan
from labeling.scans.models import Scan
from labeling.scans.review import get_suggested_crop
from labeling.studies.access import Access
from labeling.studies.models import Role

MAX_BATCH = 64
_BYTES = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


class PictureSerializer(serializers.Serializer[Any]):
    url = serializers.CharField(help_text="Where the frames are.")
    kind = serializers.CharField()
    frames = serializers.IntegerField()
    rows = serializers.IntegerField()
    columns = serializers.IntegerField()
    aspect = serializers.FloatField()
    frame_mm = serializers.FloatField(allow_null=True)
    column_mm = serializers.FloatField(allow_null=True)
    side = serializers.CharField()
    manoeuvre = serializers.CharField()
    age_days = serializers.IntegerField(allow_null=True)


def describe_picture(scan: Scan, url: str) -> dict[str, Any]:
    """All that a viewer needs, and nothing that names the scan or the patient."""
    sizes = ("kind", "frames", "rows", "columns", "aspect", "frame_mm", "column_mm")
    return {
        "url": url,
        "side": scan.side,
        "manoeuvre": scan.manoeuvre,
        "age_days": scan.age_days,
        **{name: getattr(scan.stored, name) for name in sizes},
    }


class RangeSerializer(serializers.Serializer[Any]):
    first = serializers.IntegerField(min_value=1, default=1)
    count = serializers.IntegerField(min_value=1, max_value=MAX_BATCH, default=1)


def _send(access: Access, scan: Scan, content: bytes, content_type: str) -> HttpResponse:
    access.record_once("viewed", f"scan {scan.pk}")
    return HttpResponse(content, content_type=content_type)


def _send_frames(request: Request, access: Access, scan: Scan) -> HttpResponse:
    wanted = RangeSerializer(data=request.query_params)
    wanted.is_valid(raise_exception=True)
    first, count = wanted.validated_data["first"], wanted.validated_data["count"]
    frames = scan.stored.frames
    if first > frames:
        raise serializers.ValidationError({"first": f"Give a frame from 1 to {frames}."})
    pngs = pixels.read_frames(scan.stored, range(first, min(first + count, frames + 1)))
    content = b"".join(part for png in pngs for part in (struct.pack(">I", len(png)), png))
    return _send(access, scan, content, "application/octet-stream")


class ScanFrames(APIView):
    @extend_schema(parameters=[RangeSerializer], responses=_BYTES)
    def get(self, request: Request, scan_id: int) -> HttpResponse:
        """Lossless frames: for each, its length as four big-endian bytes, then a PNG."""
        return _send_frames(request, *open_scan(request.user, scan_id, stored=True))


class CaseFrames(APIView):
    @extend_schema(parameters=[RangeSerializer], responses=_BYTES)
    def get(self, request: Request, case_id: UUID) -> HttpResponse:
        """A case's frames, in the same form as a scan's."""
        access, case = open_case(request.user, case_id)
        return _send_frames(request, access, case.scan)


class ScanProjection(APIView):
    @extend_schema(
        parameters=[
            OpenApiParameter(
                name, location=OpenApiParameter.HEADER, description=description, response=[200]
            )
            for name, description in (
                ("Suggested-Crop", "Top, left, bottom, right."),
                ("Review-Version", "The `version` to send with a review of this image."),
            )
        ],
        responses={(200, "image/png"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, scan_id: int) -> HttpResponse:
        """Each pixel's brightest value, so that privacy review sees text on any frame."""
        access, scan = open_scan(request.user, scan_id, stored=True)
        access.require(Role.COORDINATOR)
        projection = pixels.load(scan.stored).pixels.max(axis=0)
        response = _send(access, scan, pixels.encode(projection), "image/png")
        response["Suggested-Crop"] = ",".join(map(str, get_suggested_crop(scan, projection)))
        response["Review-Version"] = scan.review_version
        return response


class ScanThumbnail(APIView):
    @extend_schema(responses={(200, "image/png"): OpenApiTypes.BINARY})
    def get(self, request: Request, scan_id: int) -> HttpResponse:
        """The middle frame, small. A scan in privacy review has none."""
        access, scan = open_scan(request.user, scan_id, stored=True)
        if scan.needs_review:
            raise Http404
        access.record_once("viewed", "thumbnails")
        return HttpResponse(pixels.thumbnail(scan.stored), content_type="image/png")
