from typing import Any

from rest_framework import serializers
from rest_framework.request import Request


def parse(form: type[serializers.Serializer[Any]], request: Request) -> dict[str, Any]:
    """The request's checked body. A bad one becomes a 400 that names each field's fault."""
    bound = form(data=request.data)
    bound.is_valid(raise_exception=True)
    return dict(bound.validated_data)
