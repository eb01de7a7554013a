from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404
from rest_framework import exceptions, status
from rest_framework.fields import get_error_detail
from rest_framework.response import Response
from rest_framework.views import exception_handler

from labeling.readings.cases import ConflictError
from labeling.studies.freezing import StudyFrozenError


def answer_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Turn the platform's own errors into answers."""
    if isinstance(error, ConflictError):
        return Response({"detail": str(error), "code": error.code}, status.HTTP_409_CONFLICT)
    if isinstance(error, StudyFrozenError):
        return Response({"detail": error.message, "code": "locked"}, status.HTTP_400_BAD_REQUEST)
    if isinstance(error, ValidationError):
        by_field = hasattr(error, "error_dict")
        error = exceptions.ValidationError(
            get_error_detail(error) if by_field else {"detail": " ".join(error.messages)}
        )
    if isinstance(error, Http404):
        # One wording, so that what is hidden cannot be told from what does not exist.
        error = exceptions.NotFound()
    return exception_handler(error, context)
