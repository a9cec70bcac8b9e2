"""A server in front of a real one, which passes everything on until it is told to lie."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3


@dataclass
class Exchange:
    """`forward` asks an honest server. A lie returns (status, body), or None to hang up."""

    method: str
    path: str
    body: bytes | None
    upstream: str

    @property
    def appends(self):
        return self.path == "/v1/records"

    def forward(self, upstream=None, path=None, body=None):
        url, body = (upstream or self.upstream) + (path or self.path), body or self.body
        headers = {"Content-Type": "application/json"}
        with urllib3.PoolManager() as pool:
            response = pool.request(self.method, url, body=body, headers=headers)
        return response.status, response.json()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length) if length else None
        answer = self.server.lie(Exchange(self.command, self.path, body, self.server.upstream))
        if answer:
            status, value, *headers = answer
            encoded = value if isinstance(value, bytes) else json.dumps(value).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                for name, text in {"Content-Length": len(encoded), **dict(headers)}.items():
                    self.send_header(name, text)
                self.end_headers()
                self.wfile.write(encoded)

    do_GET = do_POST = answer  # noqa: N815 - the names that http.server calls

    def log_message(self, *_arguments):
        pass


@contextmanager
def in_front_of(upstream):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.upstream, server.lie = upstream, Exchange.forward
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def editing(part, edit):
    """Return a lie that edits, in place, each answer to a path with this part in it."""

    def lie(exchange):
        status, answer = exchange.forward()
        if part in exchange.path and status == 200:
            edit(answer)
        return status, answer

    return lie
