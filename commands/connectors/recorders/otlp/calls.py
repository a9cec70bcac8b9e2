"""What one span says about tool calls, by the GenAI or MCP conventions or by OpenInference."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct

from ...logs.checking import checked_as
from .spans import Span, SpanKey

SpanOutcome = Literal["ok", "error", "deferred", "not-run"]

UNNAMED = "unnamed"

_MESSAGES = "gen_ai.output.messages"
_REQUESTED = re.compile(
    r"(llm\.output_messages\.\d+\.message\.tool_calls\.\d+\.tool_call)\.function\.name"
)
_NAMED_SPAN = re.compile(r"(?:execute_tool|(?:MCP send )?tools/call) (.+)")


class _MessagePart(Struct):
    type: Any = None
    id: Any = None
    name: Any = None
    arguments: Any = None
    server_tool_call: Any = None
    server_tool_call_response: Any = None
    # pydantic-ai's mark for a tool that the provider runs.
    builtin: Any = None


class _OutputMessage(Struct):
    parts: list[_MessagePart] | None = None


@dataclass(eq=False, slots=True)
class SeenCall:
    """A call that a span ran, or that a model asked for. Its outcome is None if that is unknown."""

    span: SpanKey
    service: str
    version: str
    tool: str
    call_id: str | None
    # Each account that the file gives of them. It is empty if content was not captured.
    arguments: list[Any]
    at: str
    outcome: SpanOutcome | None
    over_mcp: bool = False
    # The sightings that a copy stands for, its own first.
    joined_from: "tuple[SeenCall, ...]" = ()


def execution_in(span: Span) -> SeenCall | None:
    found = span.attributes
    over_mcp = found.get("mcp.method.name") == "tools/call"
    if over_mcp or found.get("gen_ai.operation.name") == "execute_tool":
        tool = found.get("gen_ai.tool.name")
    elif found.get("openinference.span.kind") == "TOOL":
        tool = found.get("tool.name")
    else:
        return None
    call_id = found.get("gen_ai.tool.call.id") or found.get("tool_call.id")
    failed = span.failed or bool(found.get("error.type"))
    match _decoded(found.get("output.value")):
        case {"type": "tool", "data": dict(message)}:  # LangChain's, even if it handled an error
            call_id = call_id or message.get("tool_call_id")
            failed = failed or message.get("status") == "error"
    if not tool and (named := _NAMED_SPAN.fullmatch(span.name)):
        tool = named[1]
    given = found.get("gen_ai.tool.call.arguments", found.get("input.value"))
    call = _seen(span, tool, call_id, given, "error" if failed else "ok")
    call.over_mcp = over_mcp
    if "pydantic_ai.tool.deferral.name" in found:
        call.outcome = "deferred"
    return call


def requests_in(span: Span) -> Iterator[SeenCall]:
    """Only outputs count: a model's inputs repeat its history."""
    found = span.attributes
    if isinstance(messages := _decoded(found.get(_MESSAGES)), list):
        checked = checked_as(list[_OutputMessage], messages, f"the output of {span.key[1]:.40}")
        yield from _asked_in(span, [part for each in checked for part in each.parts or ()])
        return
    for match in filter(None, map(_REQUESTED.fullmatch, found)):
        call_id, given = found.get(f"{match[1]}.id"), found.get(f"{match[1]}.function.arguments")
        yield _seen(span, found[match[0]], call_id, given, "not-run")


def is_agent(span: Span) -> bool:
    return span.attributes.get("gen_ai.operation.name") in ("invoke_agent", "invoke_workflow")


def has_cut_output(span: Span) -> bool:
    """An SDK's limit on the length of attributes cuts JSON anywhere."""
    text = span.attributes.get(_MESSAGES)
    return isinstance(text, str) and text.startswith("[{") and _decoded(text) is text


def _asked_in(span: Span, parts: list[_MessagePart]) -> Iterator[SeenCall]:
    answers = {
        str(part.id): part.server_tool_call_response
        for part in parts
        if part.type in ("server_tool_call_response", "tool_call_response")
    }
    for part in parts:
        if part.type == "server_tool_call" or (part.type == "tool_call" and part.builtin):
            # The provider runs these, so no span of ours does.
            outcome = _served(answers[str(part.id)]) if str(part.id) in answers else None
            yield _seen(span, part.name, part.id, part.server_tool_call or part.arguments, outcome)
        elif part.type == "tool_call":
            yield _seen(span, part.name, part.id, part.arguments, "not-run")


def _served(answer: Any) -> SpanOutcome:
    failed = isinstance(answer, dict) and (answer.get("error") or answer.get("status") == "failed")
    return "error" if failed else "ok"


def _seen(span: Span, tool: Any, call_id: Any, given: Any, outcome: SpanOutcome | None) -> SeenCall:
    return SeenCall(
        span.key,
        span.service,
        span.version,
        str(tool or UNNAMED),
        str(call_id) if call_id else None,
        [] if given in (None, "__REDACTED__") else [_decoded(given)],
        span.start(),
        outcome,
    )


def _decoded(value: Any) -> Any:
    """Structured values are mostly written as JSON text, but a bare string stays one."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
