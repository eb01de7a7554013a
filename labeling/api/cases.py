"""The reading room's calls. None of them names the scan, so a repeat cannot be told apart."""

from typing import Any
from uuid import UUID

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from labeling.api.forms import parse
from labeling.api.frames import PictureSerializer, describe_picture
from labeling.api.readings import AnswerSerializer, ReadingSerializer, take_answer
from labeling.readings import blinding, cases, queue
from labeling.readings.models import Case, CaseState, Shown
from labeling.readings.reference import filter_overruled_readings
from labeling.scoring.models import Score
from labeling.studies.access import Access, access_to
from labeling.studies.models import Role


class DraftSerializer(AnswerSerializer):
    adequate = None  # type: ignore[assignment]


class SaveDraftSerializer(DraftSerializer):
    version = serializers.IntegerField(min_value=0)


class SubmitSerializer(AnswerSerializer):
    version = serializers.IntegerField(min_value=0)


class VersionSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField()


class NextSerializer(serializers.Serializer[Any]):
    after = serializers.UUIDField(allow_null=True, default=None, help_text="The case on screen.")


class CaseSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    version = serializers.IntegerField()
    picture = PictureSerializer()
    picture_version = serializers.IntegerField(help_text="Rises with a new crop, mask or spacing.")
    locked = serializers.BooleanField(help_text="The study is locked: it accepts only drafts.")
    submitted = serializers.BooleanField()
    submitted_reading = DraftSerializer(allow_null=True)
    draft = DraftSerializer(allow_null=True, help_text="Your draft, or else `submitted_reading`.")
    decision_stands = serializers.BooleanField(
        help_text="An edit would not be blind, and an adjudicator's decision remains the label."
    )
    suggestion = DraftSerializer(allow_null=True, help_text="Only during assisted reading.")
    suggested_by = serializers.CharField(allow_null=True, help_text="The model's version.")
    simulated_only = serializers.BooleanField(allow_null=True)
    disputed = DraftSerializer(many=True, help_text="Only for an adjudicator.")
    previous = serializers.UUIDField(allow_null=True)


def _as_draft(score: Score | None) -> dict[str, Any] | None:
    if score is None:
        return None
    if not score.adequate:
        return {"reasons": score.result["failed_criteria"]}
    return {"first_frame": score.first_frame, "last_frame": score.last_frame}


def _describe(access: Access, case: Case) -> Response:
    reading = cases.submitted(case)
    exposures = blinding.has_seen(access, case.scan) if reading else set()
    # Opening a submitted reading must not unblind its reader.
    score = blinding.suggestion(access, case) if not reading or Shown.MODEL in exposures else None
    previous = cases.previous_case(case)
    described = {
        "id": case.pk,
        "version": case.version,
        "picture": describe_picture(case.scan, reverse("api:case-frames", args=[case.pk])),
        "picture_version": case.scan.revisions.count(),
        "locked": access.study.locked_at is not None,
        "submitted": case.state == CaseState.DONE,
        "submitted_reading": reading,
        "draft": case.draft or reading,
        "decision_stands": bool(
            reading and filter_overruled_readings([reading], has_exposure=bool(exposures))
        ),
        "suggestion": _as_draft(score),
        "suggested_by": score and score.model_version,
        "simulated_only": score and score.result["simulated_only"],
        "disputed": blinding.disputed_readings(access, case),
        "previous": previous.pk if previous else None,
    }
    return Response(CaseSerializer(described).data)


class NextCase(APIView):
    @extend_schema(request=NextSerializer, responses={200: CaseSerializer, 204: None})
    def post(self, request: Request, study_id: int) -> Response:
        """Your oldest open case, or a new claim. 204 means that nothing is waiting."""
        access = access_to(request.user, study_id, Role.READER, Role.ADJUDICATOR)
        case = queue.next_case(access=access, **parse(NextSerializer, request))
        return _describe(access, case) if case else Response(status=status.HTTP_204_NO_CONTENT)


class OneCase(APIView):
    @extend_schema(responses=CaseSerializer)
    def get(self, request: Request, case_id: UUID) -> Response:
        return _describe(*cases.open_case(request.user, case_id))


class CaseDraft(APIView):
    @extend_schema(request=SaveDraftSerializer, responses=VersionSerializer)
    def put(self, request: Request, case_id: UUID) -> Response:
        """Save a draft and extend the claim. 409 means that `version` is out of date.

        Repeating the last request gives the same response.
        """
        access, case = cases.open_case(request.user, case_id)
        draft = parse(SaveDraftSerializer, request)
        version = cases.save_draft(
            access=access, case=case, version=draft.pop("version"), draft=draft
        )
        return Response({"version": version})


class CaseReading(APIView):
    @extend_schema(request=SubmitSerializer, responses={201: ReadingSerializer})
    def post(self, request: Request, case_id: UUID) -> Response:
        """Submit the case. Repeating the request returns the reading that it stored."""
        access, case = cases.open_case(request.user, case_id)
        given = parse(SubmitSerializer, request)
        reading = cases.submit_case(access=access, case=case, answer=take_answer(given), **given)
        return Response(ReadingSerializer(reading).data, status.HTTP_201_CREATED)


class CaseSkip(APIView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, case_id: UUID) -> Response:
        cases.skip_case(case=cases.open_case(request.user, case_id)[1])
        return Response(status=status.HTTP_204_NO_CONTENT)
