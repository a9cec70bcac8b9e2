"""`kya import`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ...ledger.canonical import Json
from ...projections.text.kya_campaigns import stored_text
from ...projections.text.layout import counted, indented, table
from ...projections.text.verdicts import share_words
from ..evaluations.kya_campaigns import holds_campaign_file, store
from ..imports.importer import import_log
from ..imports.readers import holds_only_calls
from .flags import option
from .invocation import Invocation, writes
from .modes import require_flags
from .options import pairs, together
from .trace_options import TRACE_FLAGS, trace_options
from .values import FILE

_CALL_FLAGS = (*TRACE_FLAGS, "service")

log_options = together(
    option("--pass-rate", metavar="RATE", help="Share of planned items to pass. Default: 1."),
    option("--scorer", "scorers", multiple=True, help="Inspect: a score that counts."),
    option("--pass-score", metavar="NUMBER", help="Inspect: the least score that passes."),
    option("--provider", help="promptfoo: the provider to take."),
    option(
        "--map",
        "item_checks",
        multiple=True,
        metavar="PATTERN=CHECK",
        callback=pairs,
        help="With --profile: the check for items whose id matches, if they name none.",
    ),
)

_OPENINGS = {
    "imported": "Imported {task} ({format}) for {agent}",
    "retried": "Imported a retry of {task} ({format}) for {agent}",
    "repeated": "Nothing changed: this run of {task} is already in the ledger",
    "conflict": "Conflict: this run of {task} is already in the ledger with other outcomes",
}


@click.command("import")
@click.argument("file", type=FILE)
@option("--agent")
@option("--agent-version", help="A new one is a new system.")
@option("--manifest", help="Use it in place of --agent.")
@option("--profile", help="The items are sorted under them.")
@log_options
@option("--ran-at", metavar="TIME", help="When it ran, if the file does not say.")
@option("--campaign", help="The log fills one of its attempts.")
@option("--attempt", help="Which attempt. Default: the next open one.")
@option("--tool-calls", is_flag=True, help="Inspect: record the tool calls, not the scores.")
@option("--service", help="OTLP: the service to take.")
@trace_options()
@writes
def import_(invocation: Invocation, file: Path, **flags: Any) -> None:
    """Record an eval log, or a trace of tool calls.

    It reads Inspect AI, JUnit and promptfoo logs, OTLP/JSON traces and MCP captures.
    One of KYA's own campaign files is stored whole. Exits 2 if the ledger already
    holds this run with other outcomes.

    \b
    kya import run.eval --agent support-bot --pass-rate 0.9
    kya import traces.json --agent analyst --agent-version 1.3
    """
    if holds_campaign_file(file):
        require_flags(flags, "Storing a KYA campaign file", [])
        stored = store(invocation.ledger(), file, key=invocation.key()).json
        invocation.show(stored, stored_text(stored), yes=stored["valid"])
        return
    ledger = invocation.ledger()
    if flags.pop("tool_calls") or holds_only_calls(file):
        _import_calls(invocation, file, flags)
        return
    require_flags({name: flags.pop(name) for name in _CALL_FLAGS}, "An eval log's import", [])
    result = import_log(ledger, file, **flags, key=invocation.key()).json
    invocation.show(result, _text(result, invocation), yes=not result["conflicts"])


def _import_calls(invocation: Invocation, file: Path, flags: dict[str, Any]) -> None:
    from ..imports.traces import import_trace

    mode, named = "An import of tool calls", [] if flags["manifest"] else ["agent_version"]
    require_flags(
        flags, mode, ["manifest" if flags["manifest"] else "agent"], [*named, *_CALL_FLAGS]
    )
    name = "@".join(filter(None, [flags["agent"], flags["agent_version"]]))
    given = {flag: flags[flag] for flag in _CALL_FLAGS if flags[flag]}
    ledger, key = invocation.ledger(), invocation.key()
    result = import_trace(ledger, file, flags["manifest"] or name, **given, key=key).json
    invocation.show(result, _calls_text(result, invocation))


def _calls_text(result: Json, invocation: Invocation) -> Iterator[str]:
    if result["status"] == "repeated":
        yield "Nothing changed: these calls are already in the ledger."
    else:
        yield "Imported tool calls ({format}) for {agent} {version}.".format_map(result)
    not_run, unread = result["notRun"], result["unreadArguments"]
    rows = [
        ("calls", counted(result["counts"])),
        ("also", f"{not_run} request(s) by the model that no tool ran" if not_run else None),
        ("unknown", f"{unread} had arguments or SQL that could not be read" if unread else None),
        *(("note", note) for note in result["notes"]),
        *((name, result[name]) for name in ("subject", "head")),
    ]
    yield from table(rows)
    yield _next(invocation, "detect", result["files"])


def _next(invocation: Invocation, command: str, files: Json) -> str:
    asked = ("--subject", files["manifest"], "--policy", files["policy"])
    return f"Next: {invocation.suggest(command, *asked)}"


def _text(result: Json, invocation: Invocation) -> Iterator[str]:
    late = ", after the fact" if result["afterTheFact"] and result["original"] else ""
    opening = _OPENINGS[result["status"]].format_map(result)
    if result["conflicts"]:
        yield f"{opening}."
        yield from indented(result["conflicts"][:10])
        yield "The first import stands, and a correction now puts it in doubt."
        yield f"head  {result['head']}"
        return
    yield f"{opening}{late}."
    rate = f"(--pass-rate asks for {share_words(result['passRate'])})"
    broke_off = result["brokeOff"] and f"errored: {result['brokeOff']}"
    rows = [
        ("items", counted(result["counts"])),
        *(("check", f"{name}: {outcome} {rate}") for name, outcome in result["checks"].items()),
        ("attempt", broke_off),
        *(("note", note) for note in result["notes"]),
        ("subject", result["subject"]),
        ("campaign", result["campaign"]),
        ("head", result["head"]),
    ]
    yield from table(rows)
    yield _next(invocation, "currency", result["files"])
