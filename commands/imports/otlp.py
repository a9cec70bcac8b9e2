"""Tool calls in OTLP/JSON traces, by the GenAI conventions or by OpenInference."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...ledger.times import from_millis
from ..recording.arguments import WITHHELD
from ..recording.trace import Trace
from .logs import require_within_limit
from .streaming import values_at

_REQUESTED = re.compile(
    r"(llm\.output_messages\.\d+\.message\.tool_calls\.\d+\.tool_call\.function)\.name"
)
_ERROR = (2, "2", "STATUS_CODE_ERROR")


def read(path: Path, trace: Trace, service: str | None) -> list[str]:
    """Put the calls in `trace`, and return notes for the user."""
    services: dict[str, set[str]] = {}
    ran: Counter[tuple[str, str]] = Counter()
    requests: list[tuple[str, str, Any, str]] = []
    for resource, span in _spans(path):
        name, found = resource.get("service.name", "unnamed"), _attributes(span)
        tool, asked = _tool(found), list(_requests(found))
        if tool or asked:
            services.setdefault(name, set()).add(resource.get("service.version", "unstated"))
        if (tool or asked) and service in (None, name):
            at = from_millis(int(span["startTimeUnixNano"]) // 1_000_000)
            requests += [(span["traceId"], *each, at) for each in asked]
            if tool:
                ran[span["traceId"], tool] += 1
                given = found.get("gen_ai.tool.call.arguments", found.get("input.value"))
                trace.end(trace.call(tool, _arguments(given), at), _outcome(span, found))
            require_within_limit(max(trace.total, len(requests)))
    # A request for a tool that does not exist gets no span. Call ids are not always there.
    for trace_id, tool, arguments, at in requests:
        ran[trace_id, tool] -= 1
        if ran[trace_id, tool] < 0:
            trace.end(trace.call(tool, arguments, at), "not-run")
    return _notes(services, service)


def _notes(services: dict[str, set[str]], chosen: str | None) -> list[str]:
    if services and (chosen not in services if chosen else len(services) > 1):
        raise RefusedError(f"choose a service with --service: {', '.join(sorted(services)[:20])}")
    notes = []
    for name in [chosen] if chosen and services else services:
        versions = ", ".join(sorted(services[name]))
        if len(services[name]) > 1:
            raise RefusedError(f"it mixes versions of {name} ({versions}); export each on its own")
        notes.append(f"It is from the service {name}, version {versions}.")
    return notes


def _spans(path: Path) -> Iterator[tuple[Json, Json]]:
    """An exporter that retries may write a span twice."""
    seen = set()
    for batch in values_at(path, "resourceSpans.item", of_each_document=True):
        resource = _attributes(batch.get("resource") or {})
        for scope in batch.get("scopeSpans") or ():
            for span in scope.get("spans") or ():
                if (identity := (span["traceId"], span["spanId"])) not in seen:
                    seen.add(identity)
                    yield resource, span


def _attributes(holder: Json, member: str = "attributes") -> Json:
    return {each["key"]: _value(each.get("value") or {}) for each in holder.get(member) or ()}


def _value(any_value: Json) -> Any:
    if "kvlistValue" in any_value:
        return _attributes(any_value["kvlistValue"], "values")
    if "arrayValue" in any_value:
        return list(map(_value, any_value["arrayValue"].get("values") or ()))
    return next(iter(any_value.values()), None)


def _tool(found: Json) -> str | None:
    if found.get("gen_ai.operation.name") == "execute_tool":
        return str(found.get("gen_ai.tool.name") or "unnamed")
    if found.get("openinference.span.kind") == "TOOL":
        return str(found.get("tool.name") or "unnamed")
    return None


def _requests(found: Json) -> Iterator[tuple[str, Any]]:
    """Only a model's own outputs count: its inputs, and an agent's span, repeat them."""
    if found.get("gen_ai.operation.name") not in ("invoke_agent", "invoke_workflow"):
        messages = _decoded(found.get("gen_ai.output.messages"))
        for message in messages if isinstance(messages, list) else ():
            for piece in message.get("parts") or ():
                if piece.get("type") == "tool_call":
                    yield piece["name"], _arguments(piece.get("arguments"))
    if "gen_ai.output.messages" not in found:
        for match in filter(None, map(_REQUESTED.fullmatch, found)):
            yield found[match[0]], _arguments(found.get(f"{match[1]}.arguments"))


def _outcome(span: Json, found: Json) -> str:
    if "pydantic_ai.tool.deferral.name" in found:
        return "deferred"
    match _decoded(found.get("output.value")):
        case {"type": "tool", "data": {"status": "error"}}:  # LangChain handled the error
            return "error"
    return "error" if (span.get("status") or {}).get("code") in _ERROR else "ok"


def _arguments(given: Any) -> Any:
    return WITHHELD if given in (None, "__REDACTED__") else _decoded(given)


def _decoded(value: Any) -> Any:
    """Structured values are mostly written as JSON text, but a bare string stays one."""
    with suppress(ValueError, TypeError):
        return json.loads(value)
    return value
