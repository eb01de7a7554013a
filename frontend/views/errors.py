"""Errors, as pages or, under /api/, as JSON."""

import sys

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.defaults import page_not_found

from labeling.jobs.outages import describe_permanent_error, outage


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    cause = str(exception) if isinstance(exception, BadRequest) else "The request is malformed."
    return _answer(request, 400, "That cannot be shown", cause)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "Not found."}, status=404)
    return page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    return create_error_response(request, sys.exception())


def create_error_response(request: HttpRequest, error: BaseException | None) -> HttpResponse:
    if error and (cause := outage(error)):
        words = f"{cause} This was not saved; try it again in a while."
        return _answer(request, 503, "Unavailable for now", words)
    words = "Nothing that you had saved is lost. The server's log has the details."
    if error and (cause := describe_permanent_error(error)):
        words = f"{cause} An administrator must repair this. {words}"
    return _answer(request, 500, "Something went wrong", words)


def _answer(request: HttpRequest, status: int, title: str, words: str) -> HttpResponse:
    """Without the request's context, because the database may be what has failed."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": words}, status=status)
    page = render_to_string("frontend/error.html", {"title": title, "words": words})
    return HttpResponse(page, status=status)
