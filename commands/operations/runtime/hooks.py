"""Record a Claude Code session as one run, though each of its events starts a process."""

import secrets
from collections.abc import Sequence
from pathlib import Path

import msgspec

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.keys import SigningKey
from ....ledger.format.shapes import checked
from ....ledger.ledger import Ledger
from ....ledger.machine.files import locked, make_private_folder, write_json
from ....ledger.records.runtime import TRACE_SHAPE
from ...connectors.logs.eval_logs import fingerprint
from ...connectors.recorders.arguments import SqlReading
from ...connectors.recorders.claude_hooks import BLIND_SPOT, HookEvent
from ...connectors.recorders.trace import Trace, observer_of, part
from .claims import find_subject
from .outbox import Outbox

_FOLDER = "sessions"
# A call that was denied never ends, and must not be remembered for ever.
_REMEMBERED_CALLS = 1000


class _HookedSession(msgspec.Struct):
    """What the next event needs, so that it can be kept even while the ledger is away."""

    run: str
    ledger_id: str
    manifest: Json
    batches: int = 0
    total: int = 0
    numbers: dict[str, int] = {}


def record_hook_event(
    ledger: Ledger,
    subject: str,
    event: HookEvent,
    key: SigningKey,
    *,
    source_class: str = "producer_reported",
    source: str = "runtime",
    sql_dialect: str | None = None,
    sql_arguments: Sequence[str] = (),
    dataset_arguments: Sequence[str] = (),
    text_arguments: Sequence[str] = (),
    sql_functions: Sequence[str] = (),
    plain_resources: Sequence[str] = (),
) -> None:
    """The event is on disk before the ledger is asked to take it."""
    arguments = sql_arguments, dataset_arguments, text_arguments
    reading = SqlReading(sql_dialect, *arguments, sql_functions, plain_resources)
    observer = observer_of("claude-code", source_class, BLIND_SPOT, source=source, reading=reading)
    name = fingerprint(
        [ledger.name.partition("://")[2], event.session_id, subject, key.id, observer]
    )
    file = ledger.path / _FOLDER / f"{name[:32]}.json"
    if not (event.is_about_a_call or (event.ends_session and file.exists())):
        return
    if not (file.parent / ".gitignore").exists():
        make_private_folder(file.parent)
    with locked(file.parent):  # calls that run side by side have hooks that do
        session, records = _resumed_or_begun(ledger, file, subject, key)
        opening: list[Json] = [] if session.batches else [{}]
        about = digest(session.manifest), session.run, observer, ledger.clock()
        for members in (*opening, *_parts(session, event, Trace(reading), ledger.clock())):
            records.append(sign(checked(TRACE_SHAPE, part(*about, members), "run"), key))
        session.batches += 1
        # The number is taken first, so that a call that is lost after this leaves a gap.
        write_json(file, msgspec.to_builtins(session), replace=True, private=True)
        outbox = Outbox(ledger, session.ledger_id)
        outbox.keep(session.manifest, session.run, session.batches, records)
        if event.ends_session:
            file.unlink()
    outbox.deliver(session.run)


def _resumed_or_begun(
    ledger: Ledger, file: Path, subject: str, key: SigningKey
) -> tuple[_HookedSession, list[Json]]:
    try:
        return msgspec.json.decode(file.read_bytes(), type=_HookedSession), []
    except (FileNotFoundError, msgspec.DecodeError):  # a run whose file is spoilt stays unclosed
        ledger.require_writable()
        found = find_subject(ledger, subject, key)
        run = f"run-{secrets.token_hex(8)}"
        return _HookedSession(run, found.ledger_id, found.manifest), found.records


def _parts(session: _HookedSession, event: HookEvent, trace: Trace, at: str) -> list[Json]:
    trace.total = session.total
    if event.ends_session:
        return [trace.closing()]
    # Another hook may change the input after ours saw it. What then ran is a call of its own.
    use = fingerprint(event.tool_use_id)[:16]
    shown = fingerprint([event.tool, trace.reading.members(event.tool, event.tool_input)])[:16]
    if f"{use}.{shown}" not in session.numbers:
        for earlier in (n for name, n in session.numbers.items() if name.startswith(use)):
            trace.end(earlier, "not-run")
        session.numbers[f"{use}.{shown}"] = trace.call(event.tool, event.tool_input, at)
    if event.outcome:
        trace.end(session.numbers[f"{use}.{shown}"], event.outcome)
    newest = sorted(session.numbers.items(), key=lambda each: each[1])[-_REMEMBERED_CALLS:]
    session.total, session.numbers = trace.total, dict(newest)
    return trace.take()
