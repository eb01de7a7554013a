"""The manual's nginx configuration stores no URL and no body."""

import socket
import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from tests.support.services import Proxy, free_port

SECRET_PATH = "/invitations/planted-secret/"
BODY = bytes(32 * 2**20)


class UpstreamHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(BODY)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()


@pytest.fixture
def upstream_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), UpstreamHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@contextmanager
def open_session(proxy):
    with requests.Session() as session:
        session.trust_env = False
        session.verify = str(proxy.certificate)
        yield session


def test_no_log_holds_the_url_of_a_failed_request():
    with Proxy(free_port()) as proxy, open_session(proxy) as session:
        response = session.get(proxy.url + SECRET_PATH, headers={"Referer": SECRET_PATH})
        assert response.status_code == 502
        context = ssl.create_default_context(cafile=proxy.certificate)
        with (
            socket.create_connection(("127.0.0.1", proxy.port)) as connection,
            context.wrap_socket(connection, server_hostname="127.0.0.1") as client,
        ):
            request = f"POST {SECRET_PATH} HTTP/1.1\r\nHost: a\r\nContent-Length: {2**33}\r\n\r\n"
            client.sendall(request.encode())
            assert b" 413 " in client.recv(100)
        proxy.stop()
        files = [path for path in proxy.folder.rglob("*") if path.is_file()]
        assert [path.name for path in files if b"planted" in path.read_bytes()] == []
        assert " GET 502 502 " in (proxy.folder / "ddhlab.log").read_text()


def test_no_body_is_written_to_a_temporary_file(upstream_port):
    with Proxy(upstream_port) as proxy, open_session(proxy) as session:
        directories = [proxy.folder / "client_body", proxy.folder / "proxy"]
        mtimes = [directory.stat().st_mtime_ns for directory in directories]
        assert session.post(proxy.url, data=BODY).status_code == 204
        response = session.get(proxy.url, stream=True)
        time.sleep(1)  # nginx would buffer to a file for a client that is this slow.
        assert response.content == BODY
        assert [directory.stat().st_mtime_ns for directory in directories] == mtimes
