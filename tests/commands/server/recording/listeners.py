"""`kya record` as a process that listens, and a plain client for it."""

import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

RECORD = [sys.executable, "-m", "kya.commands.cli", "record", "--subject", "bot@1", "--port", "0"]
POLICY = ".kya/agents/bot/policy.json"


@contextmanager
def recording(*flags, ending=signal.SIGINT, **options):
    """Yield the address at which it listens."""
    with subprocess.Popen([*RECORD, *flags], stdout=subprocess.PIPE, **options) as process:
        try:
            yield "http://" + process.stdout.readline().decode().split("http://")[1].strip()
        finally:
            process.send_signal(ending)
        assert process.wait() == (-ending if ending == signal.SIGKILL else 0)


@contextmanager
def asking(url, body, headers=(), method="POST"):
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc, timeout=60)) as connection:
        target = url.partition(address.netloc)[2]
        connection.request(
            method, target, body, {"Content-Type": "application/json", **dict(headers)}
        )
        with connection.getresponse() as reply:
            yield reply


def status_of(*request, **more):
    with asking(*request, **more) as reply:
        reply.read()
        return reply.status


def stored():
    return b"".join(path.read_bytes() for path in Path(".kya").rglob("*") if path.is_file())
