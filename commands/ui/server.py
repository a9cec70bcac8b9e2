"""HTTP for the dashboard. It answers only on loopback, and only under a loopback name."""

import json
import os
import re
import threading
from email.parser import BytesParser
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from ...ledger.format.canonical import parse_container
from ...ledger.format.errors import RefusedError
from ...projections.render.dashboard.claimed import claimed_page
from ..support.loopback import names_loopback
from .dashboard import Dashboard, Reply
from .waiting import AwaitedRequests

LOOPBACK = "127.0.0.1"
MAX_UPLOAD_BYTES = 8 << 20
# Parsed, a value can take thirty times its text.
MAX_UPLOAD_VALUES = 500_000

_MAX_PARTS = 100
_MAX_DISCARDED_BYTES = 256 << 20
_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    # Each page carries the rest of its policy. This part counts only in a header.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class DashboardServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, dashboard: Dashboard, port: int) -> None:
        self.dashboard = dashboard
        self.awaited = AwaitedRequests()
        self.uploading = threading.Lock()
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise RefusedError(
                f"cannot listen on port {port}: {error.strerror}; choose another with --port"
            ) from None

    def process_request(self, request: Any, client_address: Any) -> None:
        self.awaited.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        self.awaited.discard(request)
        super().shutdown_request(request)

    def service_actions(self) -> None:
        self.awaited.hang_up_on_the_oldest()

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.server_port}/"


class _Handler(BaseHTTPRequestHandler):
    server: DashboardServer
    timeout = 30

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if not names_loopback(self.headers.get_all("Host", [])):
            self.send_error(HTTPStatus.MISDIRECTED_REQUEST, "Use 127.0.0.1 or localhost")
            return False
        return True

    def handle(self) -> None:
        try:
            super().handle()
        except (ConnectionError, TimeoutError):  # the reader went to another page
            pass
        except Exception as error:
            if os.environ.get("KYA_DEBUG"):
                raise
            self.send_error(500, explain=f"Internal error, please report it: {error!r:.300}")

    def do_GET(self) -> None:
        self.server.awaited.discard(self.connection)
        path, _, query = self.path.partition("?")
        values = {name: value.strip() for name, value in parse_qsl(query) if value.strip()}
        self._send(self.server.dashboard.get(path, values))

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        """The one form that posts only shows its file back."""
        length = self.headers.get("Content-Length", "")
        if self.path != "/claimed":
            self.send_error(HTTPStatus.METHOD_NOT_ALLOWED, "The dashboard is read-only")
        elif not re.fullmatch("[0-9]{1,15}", length):
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif int(length) > MAX_UPLOAD_BYTES:
            self.send_error(413, f"The file is larger than {MAX_UPLOAD_BYTES:,} bytes")
            self._discard(min(int(length), _MAX_DISCARDED_BYTES))
        elif not self.server.uploading.acquire(blocking=False):
            self.send_error(429, "Another file is being opened; try again")
            self._discard(int(length))
        else:
            try:
                shown = self._show_upload(int(length))
            finally:
                self.server.uploading.release()
            self._send(shown)

    def _show_upload(self, length: int) -> Reply:
        upload = self.headers.get("Content-Type", ""), self.rfile.read(length)
        self.server.awaited.discard(self.connection)
        replying = self.server.dashboard.replying
        return replying(self.path, lambda site: (claimed_page(_uploaded(*upload)), site))

    def log_message(self, format: str, *args: Any) -> None:
        """Stay silent: an address holds others' text, and the terminal should not."""

    def _discard(self, length: int) -> None:
        """A browser reads no answer until it has sent its file."""
        while length > 0 and (chunk := self.rfile.read(min(length, 1 << 16))):
            length -= len(chunk)

    def _send(self, reply: Reply) -> None:
        status, body = reply[0], reply[1].encode()
        self.send_response(status)
        for name, value in {**_HEADERS, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


def _parts_in(form: bytes) -> int:
    return form.count(b"\n--") + form.count(b"\r--")


def _uploaded(content_type: str, body: bytes) -> Any:
    # Lines count too, since the form's parser makes a string of each, and an object of each part.
    if sum(map(body.count, b",[{\r\n")) > MAX_UPLOAD_VALUES or _parts_in(body) > _MAX_PARTS:
        raise RefusedError(f"the file holds over {MAX_UPLOAD_VALUES:,} values and lines")
    heading = f"Content-Type: {content_type}\r\n\r\n".encode("latin-1")
    _form, *parts = BytesParser().parsebytes(heading + body).walk()
    content = parts[0].get_payload(decode=True) if parts else None
    if not isinstance(content, bytes) or not content.strip():
        raise RefusedError("the form holds no file, or an empty one")
    try:
        return parse_container(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        raise RefusedError(f"the file is not {error.encoding} text; save it as UTF-8") from None
