"""HTTP for the dashboard. It answers only on loopback, and only under a loopback name."""

import json
import os
import re
from email.parser import BytesParser
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from ...ledger.canonical import parse_container
from ...ledger.errors import RefusedError
from ...projections.dashboard.claimed import claimed_page
from ..loopback import names_loopback
from .dashboard import Dashboard, Reply

LOOPBACK = "127.0.0.1"
MAX_UPLOAD_BYTES = 8 << 20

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
    def __init__(self, dashboard: Dashboard, port: int) -> None:
        self.dashboard = dashboard
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise RefusedError(
                f"cannot listen on port {port}: {error.strerror}; choose another with --port"
            ) from None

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
        else:
            upload = self.headers.get("Content-Type", ""), self.rfile.read(int(length))
            replying = self.server.dashboard.replying
            self._send(replying(self.path, lambda site: (claimed_page(_uploaded(*upload)), site)))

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


def _uploaded(content_type: str, body: bytes) -> Any:
    heading = f"Content-Type: {content_type}\r\n\r\n".encode("latin-1")
    _form, *parts = BytesParser().parsebytes(heading + body).walk()
    content = parts[0].get_payload(decode=True) if parts else None
    if not isinstance(content, bytes) or not content.strip():
        raise RefusedError("the form holds no file, or an empty one")
    try:
        return parse_container(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        raise RefusedError(f"the file is not {error.encoding} text; save it as UTF-8") from None
