"""Import the tool calls in a file as one run."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.times import CLOCK_SKEW, later
from ....ledger.ledger import Ledger
from ....ledger.log.views import View
from ....ledger.proofs.streams import subject_stream
from ....ledger.records.kya import Manifest
from ....ledger.records.runtime import TRACES
from ....projections.evidence.builds import manifests_of_build
from ....projections.evidence.results import Result
from ....projections.runtime.runs import count_calls
from ...connectors.logs.checking import importing
from ...connectors.logs.eval_logs import fingerprint
from ...connectors.logs.inspect_ai import files as inspect_files
from ...connectors.logs.readers import format_of
from ...connectors.recorders.arguments import SqlReading
from ...connectors.recorders.otlp import files as otlp
from ...connectors.recorders.otlp.sightings import BLIND_SPOT
from ...connectors.recorders.trace import Trace, observer_of, part
from ...connectors.recorders.trace_files import read_capture, read_inspect
from ...support.arguments import Document, File, as_subject
from ...support.committing import commit, kept_original
from ..runtime.claims import described, found_or_drafted, with_record

# A file never shows that it is whole, so none of these can support an absence.
_BLIND_SPOTS = {
    "otlp": BLIND_SPOT,
    "mcp-capture": "a capture does not show that it holds the whole session",
    "inspect-ai": "a log shows only the tools that the harness ran",
}
# The members of a call that both versions of the record have, so that a repeat stays a repeat.
_IDENTITY = ("tool", "at", "readOnlyHint", "sql", "writes", "datasets")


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
    sql_functions: Sequence[str] = (),
    plain_resources: Sequence[str] = (),
    key: SigningKey | None = None,
) -> Result:
    """Record the calls in OTLP traces, an MCP capture or an Inspect log. A repeat adds nothing."""
    ledger.require_writable()
    about, key, path = as_subject(subject), key or ledger.keys.load(), Path(file)
    arguments = sql_arguments, dataset_arguments, text_arguments
    trace = Trace(SqlReading(sql_dialect, *arguments, sql_functions, plain_resources))
    with importing(path):
        surface, notes = _read(path, trace, service)
        if not trace.calls:
            raise RefusedError("it holds no tool calls, and nothing is never a pass")
        began, ended = (end(call["at"] for call in trace.calls) for end in (min, max))
        if ended > later(ledger.clock(), CLOCK_SKEW):
            raise RefusedError(f"it is dated {ended}, which is ahead of the clock")
    outcomes = {end["n"]: end["outcome"] for end in trace.outcomes}
    counts = count_calls((call["n"] for call in trace.calls), outcomes)
    run = _run_id(trace.calls, outcomes)
    unread = sum(call["sql"] == "unknown" for call in trace.calls)
    observer = observer_of(
        surface, source_class, _BLIND_SPOTS[surface], source=source, reading=trace.reading
    )
    parts = [(began, {}), *((ended, each) for each in (*trace.take(), trace.closing()))]

    def decide(view: View) -> tuple[list[Json], Json]:
        manifest, records = with_record(view, found_or_drafted(view, about, began), key)
        subject = digest(manifest)
        if _is_imported(view, manifest, run, key):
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
    kind = format_of(path)
    if kind == "otlp":
        return kind, otlp.read(path, trace, service)
    if service:
        raise RefusedError("--service is for OTLP traces")
    if kind == "mcp-capture":
        read_capture(path, trace)
        return kind, []
    if not kind.startswith("inspect"):
        raise RefusedError("its format records no tool calls")
    read_inspect(inspect_files.parts(path), trace)
    return "inspect-ai", []


def _run_id(calls: Sequence[Json], outcomes: dict[int, str]) -> str:
    """It comes from what the records hold, so it is the same for each form of one file."""
    each = sorted(
        fingerprint([{"n": 0, **{name: call[name] for name in _IDENTITY}}, outcomes.get(call["n"])])
        for call in calls
    )
    return f"run-{fingerprint(each)[:16]}"


def _is_imported(view: View, manifest: Json, run: str, key: SigningKey) -> bool:
    streams = map(subject_stream, manifests_of_build(view, cast(Manifest, manifest)))
    events = (e for name in streams if name in view.streams for e in view.events(name, *TRACES))
    return any((event.key_id, event.claimed["run"]) == (key.id, run) for event in events)
