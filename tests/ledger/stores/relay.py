"""A loopback relay in front of PostgreSQL, which can hang up in the middle of a write's COMMIT."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

REQUEST, REPLY = "request", "reply"
_COMMIT = b"COMMIT\0"


class Relay(ThreadingTCPServer):
    """`loses` is the REQUEST or the REPLY of the next write's COMMIT, and None once it has."""

    daemon_threads = True

    def __init__(self, cluster):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.upstream, self.loses = ("127.0.0.1", cluster.port), None
        url = cluster.url("postgres").replace(f":{cluster.port}/", f":{self.server_address[1]}/")
        self.url = f"{url}?sslmode=disable&gssencmode=disable"  # it has to read what passes


class _Connection(BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.upstream) as database, suppress(ConnectionError):
            self._pass_on(self.request, database)

    def _pass_on(self, client, database):
        is_writing = False
        while True:
            sender = select.select([client, database], [], [])[0][0]
            if not (data := sender.recv(1 << 16)):
                return
            if sender is client and b"BEGIN " in data:
                is_writing = b"READ ONLY" not in data
            if sender is client and is_writing and _COMMIT in data and self.server.loses:
                if self.server.loses == REPLY:
                    database.sendall(data)
                    database.recv(1 << 16)  # so the commit is done before the client is cut off
                self.server.loses = None
                return
            (database if sender is client else client).sendall(data)


@contextmanager
def relaying(cluster):
    with Relay(cluster) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
