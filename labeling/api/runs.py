from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inference.settings import Architecture
from labeling.api.forms import parse
from labeling.jobs.models import State
from labeling.scoring.models import ARCHITECTURES
from labeling.studies.access import access_to
from labeling.studies.models import Role
from labeling.training.lookup import open_run, runs_of
from labeling.training.models import TrainingRun
from labeling.training.options import LIMITS
from labeling.workflows.training import start_run


class RunSerializer(serializers.ModelSerializer[TrainingRun]):
    status = serializers.ChoiceField(State.choices)
    model_version = serializers.CharField(source="model_version.name", allow_null=True)
    error = serializers.CharField(allow_blank=True)
    seconds_left = serializers.IntegerField(allow_null=True)
    evaluation = serializers.JSONField(allow_null=True)

    class Meta:
        model = TrainingRun
        fields = [
            *("id", "study", "status", "progress", "stage", "error", "model_version", "promoted"),
            *("gate_reason", "evaluation", "created_at", "architecture", "settings", "trigger"),
            *("awaiting_approval", "seconds_left", "losses", "validation_losses"),
        ]


def _setting(name: str, field: type[serializers.IntegerField | serializers.FloatField]) -> Any:
    return field(min_value=LIMITS[name][0], max_value=LIMITS[name][1], required=False)  # type: ignore[arg-type]


class NewRunSerializer(serializers.Serializer[Any]):
    architecture = serializers.ChoiceField(list(ARCHITECTURES), default=Architecture.DEFAULT.value)
    epochs = _setting("epochs", serializers.IntegerField)
    learning_rate = _setting("learning_rate", serializers.FloatField)
    batch = _setting("batch", serializers.IntegerField)
    filters = _setting("filters", serializers.IntegerField)
    side = _setting("side", serializers.IntegerField)


class StudyRuns(generics.GenericAPIView[TrainingRun]):
    serializer_class = RunSerializer

    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request, study_id: int) -> Response:
        runs = self.paginate_queryset(runs_of(access_to(request.user, study_id)))
        return self.get_paginated_response(RunSerializer(runs, many=True).data)

    @extend_schema(request=NewRunSerializer, responses={201: RunSerializer})
    def post(self, request: Request, study_id: int) -> Response:
        """Train a model on the study's labels. During a run, queues one follow-up."""
        access = access_to(request.user, study_id, Role.COORDINATOR)
        run = start_run(access=access, **parse(NewRunSerializer, request))
        return Response(RunSerializer(run).data, status.HTTP_201_CREATED)


class OneRun(APIView):
    @extend_schema(responses=RunSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        return Response(RunSerializer(open_run(request.user, run_id)[1]).data)
