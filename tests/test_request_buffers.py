"""A request whose body cannot be buffered gets a response that names the cause."""

import json
from pathlib import Path

import pytest
from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel

from ddhlab.request_buffers import install_request_parser

CHUNK = bytes(2**20)


@pytest.fixture
def send_request(monkeypatch):
    monkeypatch.setattr(HTTPChannel, "parser_class", HTTPChannel.parser_class)
    install_request_parser()

    def send_request(chunk_count):
        parser = HTTPChannel.parser_class(Adjustments())
        header = f"Host: localhost\r\nContent-Length: {chunk_count * len(CHUNK)}\r\n\r\n"
        parser.received(f"POST /api/v1/studies/1/scans/ HTTP/1.1\r\n{header}".encode())
        for _ in range(chunk_count):
            assert not parser.completed
            parser.received(CHUNK)
        return parser

    return send_request


def test_a_large_body_is_buffered_whole(send_request):
    parser = send_request(3)
    assert (parser.error, parser.get_body_stream().read()) == (None, CHUNK * 3)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_gives_503_once_the_body_has_arrived(send_request, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", Path("/dev/full").open)
    status, _, body = send_request(3).error.to_response()
    assert status == "503 Service Unavailable"
    assert "disk is full" in json.loads(body)["detail"]
