"""Import the tool calls in a file as one run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...ledger.canonical import Json, digest
from ...ledger.envelopes import sign
from ...ledger.errors import RefusedError
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.runtime import TRACE
from ...ledger.streams import subject_stream
from ...ledger.times import CLOCK_SKEW, later, to_time
from ...ledger.views import View
from ...projections.results import Result
from ...projections.runtime.runs import count_calls
from ..arguments import Document, File, as_subject
from ..committing import commit, kept_original
from ..recording.arguments import SqlReading
from ..recording.mcp import CLIENT, SERVER, McpObserver
from ..recording.trace import Trace, observer_of, part
from ..runtime.claims import described, found_or_drafted, with_record
from . import otlp
from .logs import fingerprint, require_within_limit
from .readers import importing, inspect_parts, kind_of
from .streaming import values_at

# A file never shows that it is whole, so none of these can support an absence.
_BLIND_SPOTS = {
    "otlp": "traces may be sampled, and code without instrumentation leaves none",
    "mcp-capture": "a capture does not show that it holds the whole session",
    "inspect-ai": "a log shows only the tools that the harness ran",
}


def import_trace(
    ledger: Ledger,
    file: File,
    subject: Document,
    *,
    source_class: str = "producer_reported",
    source: str = "runtime",
    service: str | None = None,
    sql_dialect: str | None = None,
    sql_arguments: Sequence[str] = (),
    dataset_arguments: Sequence[str] = (),
    text_arguments: Sequence[str] = (),
    key: SigningKey | None = None,
) -> Result:
    """Record the calls in OTLP/JSON, an MCP capture or an Inspect log. A repeat changes nothing."""
    ledger.require_writable()
    about, key, path = as_subject(subject), key or ledger.keys.load(), Path(file)
    trace = Trace(SqlReading(sql_dialect, sql_arguments, dataset_arguments, text_arguments))
    with importing(path):
        surface, notes = _read(path, trace, service)
        if not trace.calls:
            raise RefusedError("it holds no tool calls, and nothing is never a pass")
        began, ended = (end(call["at"] for call in trace.calls) for end in (min, max))
        if ended > later(ledger.clock(), CLOCK_SKEW):
            raise RefusedError(f"it is dated {ended}, which is ahead of the clock")
    outcomes = {end["n"]: end["outcome"] for end in trace.outcomes}
    counts, run = count_calls(trace.calls, outcomes), _run_id(trace.calls, outcomes)
    unread = sum(call["sql"] == "unknown" for call in trace.calls)
    observer = observer_of(surface, source_class, _BLIND_SPOTS[surface], source=source)
    parts = [(began, {}), *((ended, each) for each in (*trace.take(), trace.closing()))]

    def decide(view: View) -> tuple[list[Json], Json]:
        manifest, records = with_record(view, found_or_drafted(view, about, began), key)
        subject = digest(manifest)
        if _is_imported(view, subject, run, key):
            return [], manifest
        payloads = (part(subject, run, observer, at, each, [original]) for at, each in parts)
        return records + [sign(payload, key) for payload in payloads], manifest

    with path.open("rb") as content, kept_original(ledger, content) as original:
        committed = commit(ledger, about.needs, decide)
    if not committed.added:
        ledger.originals.remove(original)
    return Result(
        {
            "head": committed.head,
            "status": "imported" if committed.added else "repeated",
            "format": surface,
            **described(ledger, committed.outcome, key),
            "run": run,
            "counts": counts,
            "notRun": trace.total - counts["calls"],
            "unreadArguments": unread,
            "original": original if committed.added else None,
            "notes": [*notes, *trace.faults],
        }
    )


def _read(path: Path, trace: Trace, service: str | None) -> tuple[str, list[str]]:
    kind = kind_of(path)
    if kind == "otlp":
        return kind, otlp.read(path, trace, service)
    if service:
        raise RefusedError("--service is for OTLP traces")
    if kind == "mcp-capture":
        _read_capture(path, trace)
        return kind, []
    if not kind.startswith("inspect"):
        raise RefusedError("its format records no tool calls")
    _read_inspect(inspect_parts(path, kind), trace)
    return "inspect-ai", []


def _read_capture(path: Path, trace: Trace) -> None:
    observer = McpObserver(trace)
    for entry in values_at(path, ""):
        if entry["from"] not in (CLIENT, SERVER):
            raise RefusedError(f"`from` is {CLIENT} or {SERVER}, not {entry['from']!r:.40}")
        observer.see(entry["from"], entry["line"].encode(), to_time(entry["at"]))
        require_within_limit(trace.total)


def _read_inspect(parts: Iterator[Json], trace: Trace) -> None:
    next(parts)  # the header
    for sample in parts:
        attachments = sample.get("attachments") or {}
        events = [*(sample.get("events") or ())]
        for retry in sample.get("error_retries") or ():
            events += retry.get("events") or ()
        for event in (each for each in events if each["event"] == "tool"):
            arguments = _with_attachments(event.get("arguments"), attachments)
            number = trace.call(event["function"], arguments, to_time(event["timestamp"]))
            if not event.get("pending"):
                trace.end(number, "error" if event.get("error") or event.get("failed") else "ok")
        require_within_limit(trace.total)


def _with_attachments(value: object, attachments: Json) -> object:
    """Inspect moves long text, such as SQL, out of the event."""
    if isinstance(value, dict):
        return {name: _with_attachments(inner, attachments) for name, inner in value.items()}
    if isinstance(value, list):
        return [_with_attachments(inner, attachments) for inner in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments[value.removeprefix("attachment://")]
    return value


def _run_id(calls: Sequence[Json], outcomes: dict[int, str]) -> str:
    """It comes from what the records hold, so it is the same for each form of one file."""
    each = sorted(fingerprint([{**call, "n": 0}, outcomes.get(call["n"])]) for call in calls)
    return f"run-{fingerprint(each)[:16]}"


def _is_imported(view: View, subject: str, run: str, key: SigningKey) -> bool:
    stream = subject_stream(subject)
    events = view.events(stream, TRACE) if stream in view.streams else ()
    return any((event.key_id, event.claimed["run"]) == (key.id, run) for event in events)
