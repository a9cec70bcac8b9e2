"""Clients that stall, for a server that the test started on loopback."""

import http.client
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

# Far above any deadline. It only turns a hang into a failure.
_PATIENCE_SECONDS = 120


class SlowClients(ExitStack):
    def __init__(self, url):
        super().__init__()
        assert urlsplit(url).hostname == "127.0.0.1"
        self._port = urlsplit(url).port

    def connect(self, sent=b""):
        client = self.enter_context(socket.socket())
        client.settimeout(_PATIENCE_SECONDS)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.connect(("127.0.0.1", self._port))
        with suppress(ConnectionError):
            client.sendall(sent)
        return client

    def get(self, path):
        return self.connect(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())

    def post(self, path, body, length=None, content_type="application/json"):
        """With a `length` beyond the body, the rest never comes."""
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {content_type}\r\n"
        client = self.connect(f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode())
        with suppress(ConnectionError):
            client.sendall(body)
        return client


def status_of(client):
    """Wait for the whole answer. Return None if the server hangs up first."""
    with (
        suppress(ConnectionError, http.client.IncompleteRead),
        http.client.HTTPResponse(client) as response,
    ):
        response.begin()
        response.read()
        return response.status
    return None
