"""An S3 endpoint on loopback that answers every request with one error."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.core.files.storage import storages


class _Handler(BaseHTTPRequestHandler):
    def send_s3_error(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = f"<Error><Code>{self.server.code}</Code></Error>".encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = send_s3_error

    def log_message(self, *_):
        """Keep requests out of the test's output."""


class S3Mock(ThreadingHTTPServer):
    def __init__(self, status, code):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status = status
        self.code = code
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.storage_settings = {
            "BACKEND": "ddhlab.s3.BucketStorage",
            "OPTIONS": {
                "bucket_name": "scans",
                "endpoint_url": self.url,
                "access_key": "test",
                "secret_key": "test",
                "file_overwrite": False,
            },
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def create_storage(self):
        return storages.create_storage(self.storage_settings)
