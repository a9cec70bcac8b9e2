"""Follow MCP's JSON-RPC messages, in every revision from 2024-11-05 to 2026-07-28."""

import json
from typing import Any

from ...ledger.canonical import Json
from .trace import Trace

CLIENT, SERVER = "client", "server"
MAX_LINE_BYTES = 64 << 20


class McpObserver:
    """Only the client's requests are followed: the server numbers its own separately."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._hints: dict[str, bool | None] = {}
        self._listings: set[Any] = set()
        self._pending: dict[Any, tuple[int, Json]] = {}
        self._paused: list[tuple[int, Json]] = []

    def see(self, side: str, line: bytes, at: str) -> bool:
        """Take one line, and return whether it was understood."""
        if not line.strip():
            return True
        try:
            # Some servers end a line at a bare CR, and would read other messages than we do.
            if b"\r" in line.strip():
                raise ValueError(line)
            parsed = json.loads(line.decode(), object_pairs_hook=_without_repeats)
            for message in parsed if isinstance(parsed, list) else [parsed]:
                if side == CLIENT:
                    self._from_client(message, at)
                else:
                    self._from_server(message)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            self._trace.fault(f"a line from the {side} could not be read")
            return False
        return True

    def _from_client(self, message: Json, at: str) -> None:
        if "method" not in message:
            _require_reply(message)
        elif message["method"] == "tools/list":
            self._listings.add(message["id"])
        elif message["method"] == "tools/call":
            number = self._number(message["params"], at)
            if "id" in message:
                self._pending[message["id"]] = number, message["params"]
        elif message["method"] == "notifications/cancelled":
            request = (message.get("params") or {}).get("requestId")
            if call := self._pending.pop(request, None):
                self._trace.end(call[0], "cancelled")

    def _number(self, params: Json, at: str) -> int:
        """A call that is repeated to supply input is the same call, if nothing else changed."""
        if "inputResponses" in params or "requestState" in params:
            for place, (number, earlier) in enumerate(self._paused):
                if all(earlier.get(name) == params.get(name) for name in ("name", "arguments")):
                    del self._paused[place]
                    return number
        if not isinstance(name := params["name"], str):
            raise TypeError(name)
        return self._trace.call(name, params.get("arguments"), at, self._hints.get(name))

    def _from_server(self, message: Json) -> None:
        if "method" in message:
            return
        _require_reply(message)
        request, result = message.get("id"), message.get("result")
        if call := self._pending.pop(request, None):
            if result is None or result.get("isError"):
                self._trace.end(call[0], "error")
            elif result.get("resultType") == "input_required":
                self._paused.append(call)
            elif "task" in result or result.get("resultType", "complete") != "complete":
                self._trace.end(call[0], "deferred")
            else:
                self._trace.end(call[0], "ok")
        elif request in self._listings:
            self._listings.remove(request)
            for tool in result["tools"] if result else ():
                hint = (tool.get("annotations") or {}).get("readOnlyHint")
                self._hints[tool["name"]] = hint if isinstance(hint, bool) else None
                self._trace.offer([tool["name"]])


def _require_reply(message: Json) -> None:
    if not message.keys() & {"result", "error"}:
        raise ValueError(message)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    """Parsers differ on which of two members with one name stands."""
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError(pairs)
    return members
