"""Real servers for tests and benchmarks: in a thread, or as a `kya serve` process."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from kya.commands.server.app import create_app
from kya.commands.server.connections import listen, server_for
from kya.commands.server.settings import Settings
from kya.ledger.records.structure import GRANT
from tests.ledger.support import key_record

KYA = Path(sys.executable).with_name("kya")


def grant(ledger, *names):
    for name in names:
        ledger.append([key_record(ledger, GRANT, name, name=name)])


@contextmanager
def serving(ledger, **settings):
    """Yield the URL of a server in a thread."""
    server = server_for(create_app(ledger, Settings(**{"heartbeat": 0, **settings})))
    listener = listen("127.0.0.1", 0)
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        if settings.get("heartbeat"):  # otherwise it is idle, and not worth its last 0.2 seconds
            thread.join()


@contextmanager
def kya_serve(location, home, *flags, port=0, log=None, **variables):
    """Yield the process and its URL."""
    process = subprocess.Popen(
        [KYA, "serve", "--json", "--port", str(port), *flags],
        env={
            "PATH": os.environ["PATH"],
            "XDG_STATE_HOME": os.environ.get("XDG_STATE_HOME")
            or str(Path(home, "state").resolve()),
            "KYA_LEDGER": str(location),
            "KYA_HOME": str(home),
            **variables,
        },
        stdout=subprocess.PIPE,
        stderr=log,
        text=True,
    )
    with process:
        try:
            printed = json.loads("".join(_up_to_the_closing_brace(process.stdout)))
            assert "url" in printed, printed
            yield process, printed["url"]
        finally:
            process.terminate()


def _up_to_the_closing_brace(lines):
    for line in lines:
        yield line
        if line == "}\n":
            return
