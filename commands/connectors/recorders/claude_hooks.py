"""What Claude Code gives a hook on its standard input."""

import re
from typing import Any

from msgspec import Struct

from ....ledger.format.errors import RefusedError
from ....ledger.records.runtime import CallOutcome
from ..logs.checking import checked_as
from .arguments import WITHHELD
from .mcp import MAX_LINE_BYTES, parse_message

BLIND_SPOT = "a call goes ahead when its hook fails, or is turned off"
MAX_EVENT_BYTES = MAX_LINE_BYTES

_OUTCOMES: dict[str, CallOutcome] = {"PostToolUse": "ok", "PostToolUseFailure": "error"}
_SERVER_PREFIX = re.compile(r"\Amcp__.+?__(?=.)")


class HookEvent(Struct):
    session_id: str
    hook_event_name: str
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: Any = WITHHELD
    is_interrupt: bool | None = None

    @property
    def is_about_a_call(self) -> bool:
        return self.hook_event_name in ("PreToolUse", *_OUTCOMES)

    @property
    def ends_session(self) -> bool:
        return self.hook_event_name == "SessionEnd"

    @property
    def tool(self) -> str:
        """An MCP tool goes by the name that its server gives it, as it does at a proxy."""
        return _SERVER_PREFIX.sub("", self.tool_name)

    @property
    def outcome(self) -> CallOutcome | None:
        return "cancelled" if self.is_interrupt else _OUTCOMES.get(self.hook_event_name)


def hook_event(given: bytes) -> HookEvent:
    if len(given) > MAX_EVENT_BYTES:
        raise RefusedError(f"the hook's input is over {MAX_EVENT_BYTES >> 20} MiB")
    try:
        event = checked_as(HookEvent, parse_message(given), "the hook's input")
    except (ValueError, RecursionError):
        raise RefusedError("the hook's input is not JSON") from None
    if event.is_about_a_call and not (event.tool_name and event.tool_use_id):
        raise RefusedError("the hook's input lacks tool_name or tool_use_id")
    return event
