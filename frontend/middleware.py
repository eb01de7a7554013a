"""What happens around every request."""

import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers

logger = logging.getLogger(__name__)

type View = Callable[[HttpRequest], HttpResponse]


def private_pages(get_response: View) -> View:
    """No scan stays in a shared computer's cache."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware


def logged(get_response: View) -> View:
    """A line for each request, with its route: a path or a query could name a patient."""

    def middleware(request: HttpRequest) -> HttpResponse:
        began = time.monotonic()
        response = get_response(request)
        if logger.isEnabledFor(logging.INFO):
            fields = {
                "method": request.method,
                "route": request.resolver_match and request.resolver_match.route,
                "status": response.status_code,
                "seconds": round(time.monotonic() - began, 3),
            }
            logger.info("Request", extra={"fields": fields})
        return response

    return middleware
