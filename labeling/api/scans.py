from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers, status
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from labeling.api.forms import parse
from labeling.api.scores import SHOW_SCORES, ScoreSerializer, apply_show_scores
from labeling.readings import blinding
from labeling.scans.details import MAX_MM, MIN_MM, Details, declared_spacing
from labeling.scans.lookup import open_scan, visible_scans
from labeling.scans.models import Manoeuvre, Scan, ScanStatus, Side
from labeling.scans.placing import details_of
from labeling.studies.access import UPLOADERS, access_to
from labeling.studies.models import MAX_AGE_DAYS, Role
from labeling.workflows.corrections import correct_scan, set_spacing
from labeling.workflows.scoring import scoring_problem
from labeling.workflows.uploads import upload_scan


class DetailsSerializer(serializers.Serializer[Any]):
    patient = serializers.CharField(
        max_length=100, required=False, help_text="A study code. A new one enrols."
    )
    side = serializers.ChoiceField(Side.choices, required=False)
    manoeuvre = serializers.ChoiceField(Manoeuvre.choices, required=False)
    repeat = serializers.IntegerField(min_value=1, max_value=999, required=False)
    exam = serializers.CharField(
        max_length=100, required=False, help_text="Your name for the visit."
    )
    age_days = serializers.IntegerField(min_value=0, max_value=MAX_AGE_DAYS, required=False)
    operator = serializers.CharField(max_length=100, required=False)
    site = serializers.CharField(
        max_length=100, required=False, help_text="An operator's uploads get their own."
    )


class SpacingSerializer(serializers.Serializer[Any]):
    frame_mm = serializers.FloatField(min_value=MIN_MM, max_value=MAX_MM, required=False)
    row_mm = serializers.FloatField(min_value=MIN_MM, max_value=MAX_MM, required=False)
    column_mm = serializers.FloatField(min_value=MIN_MM, max_value=MAX_MM, required=False)
    parallel = serializers.BooleanField(
        default=False, help_text="The frames are parallel and evenly spaced."
    )


class NewSpacingSerializer(SpacingSerializer):
    """Both sizes must be named, so that none is dropped by oversight. Null makes one unknown."""

    row_mm = serializers.FloatField(min_value=MIN_MM, max_value=MAX_MM, allow_null=True)
    column_mm = serializers.FloatField(min_value=MIN_MM, max_value=MAX_MM, allow_null=True)


class UploadSerializer(DetailsSerializer, SpacingSerializer):
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        min_length=1,
        help_text="One file, or all the files of a folder.",
    )
    name = serializers.CharField(
        max_length=1000, required=False, help_text="The path that a roster knows it by. Not stored."
    )
    scanner = serializers.CharField(max_length=100, required=False, help_text="A scanner profile.")
    match = serializers.BooleanField(
        default=False, help_text="Take a missing patient or side from the roster or the header."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs.pop("match") and (
            missing := [name for name in ("patient", "side") if name not in attrs]
        ):
            raise serializers.ValidationError(dict.fromkeys(missing, "This field is required."))
        return attrs


class ScanSerializer(serializers.ModelSerializer[Scan]):
    """Needs ``scores`` in its context: those that blinding lets the caller see, by scan id."""

    error = serializers.SerializerMethodField()
    patient = serializers.CharField(source="exam.patient.code", allow_null=True)
    age_days = serializers.IntegerField(allow_null=True)
    kind = serializers.CharField(source="revision.kind", allow_null=True)
    frames = serializers.IntegerField(source="revision.frames", allow_null=True)
    score = serializers.SerializerMethodField()

    class Meta:
        model = Scan
        fields = [
            *("id", "study", "status", "error", "needs_review", "patient", "side", "manoeuvre"),
            *("repeat", "age_days", "operator", "kind", "frames", "batch", "score"),
        ]

    def get_error(self, scan: Scan) -> str | None:
        if scan.status == ScanStatus.PROCESSING:
            return self.context.get("problem") or None
        return scan.error or self.context.get("problem") or None

    @extend_schema_field(ScoreSerializer(allow_null=True))
    def get_score(self, scan: Scan) -> dict[str, Any] | None:
        score = self.context["scores"].get(scan.pk)
        return score.result if score else None


class StudyScans(generics.GenericAPIView[Scan]):
    parser_classes = [MultiPartParser]
    serializer_class = ScanSerializer

    @extend_schema(parameters=[SHOW_SCORES], responses=ScanSerializer(many=True))
    def get(self, request: Request, study_id: int) -> Response:
        """The scans. A score is null until you have opened the scan or asked to see scores."""
        access = apply_show_scores(request, access_to(request.user, study_id))
        scans = list(self.paginate_queryset(visible_scans(access)) or ())
        context = {"scores": blinding.list_scores(access, scans)}
        return self.get_paginated_response(ScanSerializer(scans, many=True, context=context).data)

    @extend_schema(request=UploadSerializer, responses={201: ScanSerializer})
    def post(self, request: Request, study_id: int) -> Response:
        """Upload a scan. Intake and scoring follow in the background."""
        access = access_to(request.user, study_id, *UPLOADERS)
        given = parse(UploadSerializer, request)
        files = given.pop("file")
        name = given.pop("name", files[0].name if len(files) == 1 else "")
        sizes = {name: given.get(name) for name in ("frame_mm", "row_mm", "column_mm")}
        declared_spacing(parallel=given.pop("parallel"), **sizes)
        scan = upload_scan(access=access, files=files, details=Details(**given), name=name)
        return Response(ScanSerializer(scan, context={"scores": {}}).data, status.HTTP_201_CREATED)


class OneScan(APIView):
    @extend_schema(responses=ScanSerializer)
    def get(self, request: Request, scan_id: int) -> Response:
        """A scan and its score. Once you have seen the score, a reading of yours is not blind."""
        access, scan = open_scan(request.user, scan_id)
        score = blinding.open_score(access, scan)
        context = {"scores": {scan.pk: score}, "problem": "" if score else scoring_problem(scan)}
        return Response(ScanSerializer(scan, context=context).data)

    @extend_schema(request=DetailsSerializer, responses=ScanSerializer)
    def patch(self, request: Request, scan_id: int) -> Response:
        """Correct a scan's details, or match one in the inbox."""
        access, scan = open_scan(request.user, scan_id, stored=True)
        access.require(Role.COORDINATOR)
        correct_scan(
            access=access,
            scan=scan,
            details=Details(**parse(DetailsSerializer, request)).over(details_of(scan)),
        )
        return Response(ScanSerializer(scan, context={"scores": {}}).data)


class ScanSpacing(APIView):
    parser_classes = [JSONParser]

    @extend_schema(request=NewSpacingSerializer, responses=ScanSerializer)
    def post(self, request: Request, scan_id: int) -> Response:
        """Replace a scan's spacing, and score it again. Without `frame_mm` it is not a volume."""
        access, scan = open_scan(request.user, scan_id, stored=True)
        access.require(Role.COORDINATOR)
        set_spacing(
            access=access,
            scan=scan,
            spacing=declared_spacing(**parse(NewSpacingSerializer, request)),
        )
        return Response(ScanSerializer(scan, context={"scores": {}}).data)
