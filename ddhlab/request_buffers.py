"""Responding with the cause when waitress cannot buffer a request's body, as on a full disk.

By itself, waitress would close the connection without a response.
"""

import contextlib
from dataclasses import dataclass

from django.http import HttpRequest
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from frontend.views.errors import create_error_response


def install_request_parser() -> None:
    HTTPChannel.parser_class = _RequestParser


class _BodyBuffer(OverflowableBuffer):  # type: ignore[misc]
    """Discards the data after a failed write: a client reads no response until it has sent all."""

    write_error: OSError | None = None

    def append(self, data: bytes) -> None:
        if self.write_error is None:
            try:
                super().append(data)
            except OSError as error:
                self.write_error = error.with_traceback(None)
                with contextlib.suppress(OSError):
                    self.close()
                self.buf = None


@dataclass
class _BufferFailure:
    path: str
    error: OSError

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        request = HttpRequest()
        request.path = self.path
        response = create_error_response(request, self.error)
        status = f"{response.status_code} {response.reason_phrase}"
        return status, list(response.items()), response.content


class _RequestParser(HTTPRequestParser):  # type: ignore[misc]
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _BodyBuffer(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed_count: int = super().received(data)
        if self.completed and self.body_rcv is not None and self.body_rcv.buf.write_error:
            self.error = _BufferFailure(self.path, self.body_rcv.buf.write_error)
        return consumed_count
