"""`kya import`."""

from pathlib import Path
from typing import Any

import click

from ...projections.answers.next_steps import can_be_gated, rate_to_draft
from ...projections.campaigns.import_forms import ImportReport
from ...projections.render.text.imports import import_text
from ...projections.render.text.kya_campaigns import stored_text
from ...projections.render.text.recordings import calls_text
from ..operations.campaigns.kya_campaigns import store
from ..operations.import_kinds import kind_of_import
from ..operations.imports.importer import import_log
from .flags import option
from .invocation import Invocation, writes
from .modes import require_flags
from .options import pairs, together
from .output import warn
from .trace_options import TRACE_FLAGS, trace_options
from .values import FILE

_CALL_FLAGS = (*TRACE_FLAGS, "service")

column_option = option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=NAME",
    help="A table's column for id, pass, score, error, status, repeat, question, time, model "
    "or cost.",
)
log_options = together(
    option("--task", metavar="NAME", help="The task's name. Default: what the log calls it."),
    option("--pass-rate", metavar="RATE", help="Share to pass. Default: as last time, or 1."),
    option("--scorer", "scorers", multiple=True, help="A scorer of the task. Receipts judge it."),
    option("--pass-score", metavar="NUMBER", help="The least score that passes."),
    option("--provider", help="promptfoo: the provider to take. Harbor: the agent."),
    column_option,
    option(
        "--map",
        "item_checks",
        multiple=True,
        metavar="PATTERN=CHECK",
        callback=pairs,
        help="With --profile: the check for items whose id matches, if they name no check_id.",
    ),
)

# The names that the README gives these files.
_POLICY, _PIN = Path("kya.toml"), Path("gate.pin")


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=FILE, metavar="PATH...")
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
def import_(invocation: Invocation, paths: tuple[Path, ...], **flags: Any) -> None:
    """Record the logs of your evals and tests.

    It reads the logs of Inspect AI, JUnit, promptfoo, pydantic-evals, Harbor, DeepEval and
    lm-evaluation-harness, and tables in CSV or JSON Lines, from files and folders, in one commit.
    The JUnit reports in a folder are one run, and a folder's logs of other builds are
    passed over. An OTLP/JSON trace, an MCP capture or one of KYA's own campaign files
    is imported by itself. Exits 2 if the ledger already holds a run with other outcomes.

    With --json, logs has an entry for each log, counts is their sum, and passedOver and otherFiles
    list the rest.

    \b
    kya import logs/ junit.xml --agent support-bot --agent-version 4f2c1
    kya import target/surefire-reports --agent code-bot --task unit
    kya import results.csv --agent bot --column id=case --column pass=correct
    kya import traces.json --agent analyst --agent-version 1.3
    """
    kind = kind_of_import(paths, tool_calls=flags["tool_calls"], has_columns=bool(flags["columns"]))
    if kind == "campaign-file":
        require_flags(flags, "Storing a KYA campaign file", [])
        stored = store(invocation.ledger(), paths[0], key=invocation.key()).json
        invocation.show(stored, stored_text(stored), yes=stored["valid"])
        return
    ledger = invocation.ledger()
    del flags["tool_calls"]
    if kind == "tool-calls":
        if len(paths) > 1:
            raise click.UsageError("--tool-calls takes one log.")
        _import_calls(invocation, paths[0], flags)
        return
    require_flags({name: flags.pop(name) for name in _CALL_FLAGS}, "An eval log's import", [])
    result = import_log(ledger, paths, **flags, key=invocation.key())
    advice = [] if result.conflicts else [f"Next: {invocation.suggest(*_next_step(result.report))}"]
    kept = _where_kept(invocation) if any(log["original"] for log in result.logs) else []
    invocation.show(
        result.json, [*import_text(result.report), *kept, *advice], yes=not result.conflicts
    )


def _where_kept(invocation: Invocation) -> list[str]:
    """With --json it goes to standard error, since a CI job must not lose its logs in silence."""
    originals = invocation.ledger().originals
    if originals.shared:
        return [f"The original is kept in {originals.place}."]
    if invocation.address.kind == "path":
        return []
    said = (
        f"The original stayed on this machine, in {originals.place}. To keep it where an auditor "
        "can reach it, set KYA_ORIGINALS to a shared folder or a bucket."
    )
    if invocation.as_json:
        warn(said)
    return [said]


def _next_step(report: ImportReport) -> tuple[object, ...]:
    if _POLICY.exists():
        if not can_be_gated(report["build"]):
            return "currency", "--subject", report["build"], "--policy", _POLICY
        held = ("--pin", _PIN) if _PIN.exists() else ("--head", report["head"])
        return "check", "--subject", report["build"], "--policy", _POLICY, *held
    bar = ("--pass-rate", rate) if (rate := rate_to_draft(report)) else ()
    return "policy", "draft", "--agent", report["agent"], *bar, "--out", _POLICY


def _import_calls(invocation: Invocation, file: Path, flags: dict[str, Any]) -> None:
    from ..operations.imports.traces import import_trace

    mode, named = "An import of tool calls", [] if flags["manifest"] else ["agent_version"]
    require_flags(
        flags, mode, ["manifest" if flags["manifest"] else "agent"], [*named, *_CALL_FLAGS]
    )
    name = "@".join(filter(None, [flags["agent"], flags["agent_version"]]))
    given = {flag: flags[flag] for flag in _CALL_FLAGS if flags[flag]}
    ledger, key = invocation.ledger(), invocation.key()
    result = import_trace(ledger, file, flags["manifest"] or name, **given, key=key).json
    kept = _where_kept(invocation) if result["status"] != "repeated" else []
    asked = "--subject", result["files"]["manifest"], "--policy", result["files"]["policy"]
    next_step = f"Next: {invocation.suggest('detect', *asked)}"
    invocation.show(result, [*calls_text(result), next_step, *kept])
