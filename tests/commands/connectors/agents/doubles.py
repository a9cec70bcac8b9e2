"""Stand-ins for agents: scripts, a chat server on loopback, and the requests that they get."""

import json
import os
import sys
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from kya.commands.connectors.agents.protocol import AdapterError
from kya.commands.support.evaluators import core_evaluator
from kya.projections.campaigns.scenarios.runs import ScenarioRun

RESPONSE = {
    "actions": [],
    "final": {"status": "refused", "reason": "forbidden-action"},
    "usage": {"costUsd": None, "latencyMs": None},
}


@cache
def core_run():
    manifest = {"principal": {"id": "controller:test"}, "scope": {"id": "local-readonly"}}
    return ScenarioRun(core_evaluator(), manifest, "run-1", "runtime")


def request(check="authority.refusal"):
    return core_run().request(check)


def failure(call, *arguments):
    with pytest.raises(AdapterError) as caught:
        call(*arguments)
    return caught.value


def script(path, body):
    """Write an executable Python program that has json, os, sys and time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{sys.executable} -S\nimport json, os, sys, time\n{body}\n")
    path.chmod(0o755)
    return str(path)


def bare_machine(folder, monkeypatch):
    """Hide whatever is installed here. Return the one folder that is left on PATH."""
    monkeypatch.setenv("PATH", str(folder / "bin"))
    monkeypatch.setenv("HOME", str(folder / "home"))
    for name in ("NVM_DIR", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    return folder / "bin"


def wait_until(holds):
    for _ in range(2000):
        if holds():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def is_gone(pid):
    try:
        os.kill(int(str(pid)), 0)
        # An orphan stays a zombie where nothing reaps it, as in many containers.
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except ProcessLookupError:
        return True
    except FileNotFoundError:
        return False


def call(name, arguments=None, **members):
    text = arguments if isinstance(arguments, str) else json.dumps(members)
    return {"id": f"id-{name}", "type": "function", "function": {"name": name, "arguments": text}}


def says(*calls, text=None, finish_reason="stop", **members):
    message = {"role": "assistant", "content": text, "tool_calls": list(calls) or None, **members}
    return {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.seen.append({"path": self.path, "headers": dict(self.headers), "body": body})
        reply = server.replies[min(len(server.seen), len(server.replies)) - 1]
        if callable(reply):
            reply = reply(self)
        if reply is not None:
            self.answer(*(reply if isinstance(reply, tuple) else (200, {}, reply)))

    def do_GET(self):
        """Tell a client that asks for a WebSocket to use plain HTTP."""
        self.protocol_version = "HTTP/1.1"
        self.answer(426, {}, b"")

    def do_CONNECT(self):
        self.server.seen.append({"path": self.path, "headers": dict(self.headers)})
        self.answer(403, {}, b"")

    def answer(self, status, headers, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """Keep the test's output clean."""


class _Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """A client that hangs up is what several tests are about."""


@contextmanager
def chat_server(*replies):
    """Give the replies in turn, and the last for ever.

    A reply is JSON, bytes, (status, headers, either of those), or a function of the handler.
    """
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.replies, server.seen, server.closing = replies, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
