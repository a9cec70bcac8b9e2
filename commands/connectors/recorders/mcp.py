"""Follow MCP's JSON-RPC messages, in every revision from 2024-11-05 to 2026-07-28."""

import json
from collections.abc import Hashable, Iterable
from typing import Any

from ....ledger.format.canonical import Json
from ....ledger.records.runtime import CallOutcome
from .trace import Trace

CLIENT, SERVER = "client", "server"
MAX_LINE_BYTES = 64 << 20
# A session, and the id of a request in it.
RequestKey = tuple[Hashable, Hashable]


class McpObserver:
    """Only the client's requests are followed: the server numbers its own separately."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._hints: dict[str, bool | None] = {}
        self._listings: set[RequestKey] = set()
        self._pending: dict[RequestKey, tuple[int, Json]] = {}
        self._paused: list[tuple[int, Json]] = []
        # Of the last message: the calls that it left waiting, and whether it held any call.
        self.newly_pending: list[RequestKey] = []
        self.saw_call = False

    @property
    def unanswered(self) -> int:
        return len(self._pending)

    def see(self, side: str, line: bytes, at: str) -> bool:
        """Take one line of the stdio transport, and return whether it was understood."""
        # Some servers end a line at a bare CR, and would read other messages than we do.
        is_understood = b"\r" not in line.strip() and self._see(side, line, at, None)
        if not is_understood:
            self._trace.fault(f"a line from the {side} could not be read")
        return is_understood

    def see_message(self, side: str, message: bytes, at: str, session: Hashable) -> bool:
        """As `see`, for a transport that frames its messages and carries many sessions."""
        is_understood = self._see(side, message, at, session)
        if not is_understood:
            self._trace.fault(f"a message from the {side} could not be read")
        return is_understood

    def end_pending(self, requests: Iterable[RequestKey], outcome: CallOutcome) -> None:
        for request in requests:
            if call := self._pending.pop(request, None):
                self._trace.end(call[0], outcome)

    def _see(self, side: str, text: bytes, at: str, session: Hashable) -> bool:
        self.newly_pending, self.saw_call = [], False
        if not text.strip():
            return True
        try:
            parsed = parse_message(text)
            for message in parsed if isinstance(parsed, list) else [parsed]:
                if side == CLIENT:
                    self._from_client(message, at, session)
                else:
                    self._from_server(message, session)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            return False
        return True

    def _from_client(self, message: Json, at: str, session: Hashable) -> None:
        if "method" not in message:
            _require_reply(message)
        elif message["method"] == "tools/list":
            self._listings.add((session, message["id"]))
        elif message["method"] == "tools/call":
            number = self._number(message["params"], at)
            self.saw_call = True
            if "id" in message:
                self._pending[session, message["id"]] = number, message["params"]
                self.newly_pending.append((session, message["id"]))
        elif message["method"] == "resources/read":
            self._trace.read_resource(message["params"]["uri"])
        elif message["method"] == "prompts/get":  # a prompt may embed any resource
            self._trace.read_resource(f"prompt:{message['params']['name']}")
        elif message["method"] == "notifications/cancelled":
            request = (message.get("params") or {}).get("requestId")
            self.end_pending([(session, request)], "cancelled")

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

    def _from_server(self, message: Json, session: Hashable) -> None:
        if "method" in message:
            return
        _require_reply(message)
        request, result = (session, message.get("id")), message.get("result")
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


def parse_message(text: bytes) -> Any:
    return json.loads(text.decode(), object_pairs_hook=_without_repeats)


def _require_reply(message: Json) -> None:
    if not message.keys() & {"result", "error"}:
        raise ValueError(message)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    """Parsers differ on which of two members with one name stands."""
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError(pairs)
    return members
