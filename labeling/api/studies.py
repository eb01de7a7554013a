from django.db.models import QuerySet
from rest_framework import generics, serializers

from labeling.studies.access import signed_in, studies_of
from labeling.studies.models import Study
from labeling.studies.services import create_study


class StudySerializer(serializers.ModelSerializer[Study]):
    class Meta:
        model = Study
        fields = ["id", "name", "simulated", "created_at"]
        read_only_fields = ["simulated"]


class Studies(generics.ListCreateAPIView[Study]):
    """Your studies. Whoever creates one becomes its coordinator and a reader."""

    serializer_class = StudySerializer

    def get_queryset(self) -> QuerySet[Study]:
        return studies_of(self.request.user)

    def perform_create(self, serializer: serializers.BaseSerializer[Study]) -> None:
        name = serializer.validated_data["name"]
        serializer.instance = create_study(name=name, creator=signed_in(self.request.user))
