"""The tool calls in an MCP capture or an Inspect log."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....ledger.format.times import to_time
from ..logs.checking import checked_as
from ..logs.eval_logs import require_within_limit
from ..logs.streaming import values_at
from .arguments import WITHHELD
from .mcp import CLIENT, SERVER, McpObserver
from .trace import Trace


class _CapturedLine(Struct):
    side: str = field(name="from")
    line: str
    at: str


class _Retry(Struct):
    events: list[Json] | None = None


class _SampleEvents(_Retry):
    attachments: dict[str, str] | None = None
    error_retries: list[_Retry] | None = None


class _ToolEvent(Struct):
    function: str
    timestamp: str
    arguments: Any = None
    pending: bool | None = None
    failed: bool | None = None
    error: Any = None


def read_capture(path: Path, trace: Trace) -> None:
    observer = McpObserver(trace)
    for number, value in enumerate(values_at(path, ""), 1):
        entry = checked_as(_CapturedLine, value, f"entry {number}")
        if entry.side not in (CLIENT, SERVER):
            raise RefusedError(f"`from` is {CLIENT} or {SERVER}, not {entry.side!r:.40}")
        observer.see(entry.side, entry.line.encode(errors="surrogatepass"), to_time(entry.at))
        require_within_limit(trace.total)


def read_inspect(parts: Iterator[Json], trace: Trace) -> None:
    next(parts)  # the header
    for place, value in enumerate(parts, 1):
        sample = checked_as(_SampleEvents, value, f"sample {place}")
        tries = sample, *(sample.error_retries or ())
        for each in (event for one in tries for event in one.events or ()):
            if "event" not in each:
                raise RefusedError(f"an event of sample {place} does not say what kind it is")
            if each["event"] == "tool":
                event = checked_as(_ToolEvent, each, f"a tool event of sample {place}")
                arguments = _with_attachments(event.arguments, sample.attachments or {})
                number = trace.call(event.function, arguments, to_time(event.timestamp))
                if not event.pending:
                    trace.end(number, "error" if event.error or event.failed else "ok")
        require_within_limit(trace.total)


def _with_attachments(value: object, attachments: Json) -> object:
    """Inspect moves long text, such as SQL, out of the event."""
    if isinstance(value, dict):
        return {name: _with_attachments(inner, attachments) for name, inner in value.items()}
    if isinstance(value, list):
        return [_with_attachments(inner, attachments) for inner in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), WITHHELD)
    return value
