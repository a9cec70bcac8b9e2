"""`kya run`."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import click

from ...ledger.machine.posix import require_posix
from ..operations.runs.command import CommandRan, run_command
from ..operations.runs.planned_runs import RunWriter
from .flags import option
from .importing import column_option
from .invocation import Invocation, key_option, ledger_option, pass_invocation
from .output import warn
from .values import DURATION, FILE


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@option("--agent", required=True, envvar="KYA_AGENT", help="Default: KYA_AGENT.")
@option("--agent-version", envvar="KYA_AGENT_VERSION", help="Default: KYA_AGENT_VERSION.")
@option("--log", "logs", type=FILE, multiple=True, help="The file or folder that it logs to.")
@option("--task", metavar="NAME", envvar="KYA_TASK", help="The task's name. Default: the tool's.")
@option("--provider", help="promptfoo: the provider to take. Harbor: the agent.")
@column_option
@option("--due-in", type=DURATION, default="1d", help="How soon it must have ended.")
@key_option
@ledger_option
@pass_invocation
def run_(
    invocation: Invocation,
    command: tuple[str, ...],
    agent: str,
    agent_version: str | None,
    logs: tuple[Path, ...],
    task: str | None,
    provider: str | None,
    columns: tuple[str, ...],
    due_in: timedelta,
) -> None:
    """Run your evals or tests, planned in advance.

    The start is committed before the command runs, and the results after. pytest and
    Inspect report by themselves; for any other tool, name its log. The command's output
    and exit code pass through, but it exits 1 where 0 would hide that results were lost.

    \b
    kya run --agent code-bot --agent-version 4f2c1 -- pytest -x
    kya run --agent support-bot --agent-version 4f2c1 -- inspect eval refunds.py
    kya run --agent web-bot --agent-version 4f2c1 --log junit.xml -- npm test
    """
    require_posix("kya run")
    writer = RunWriter(
        ledger=invocation.ledger(),
        key=invocation.key(),
        agent=agent,
        version=agent_version,
        task=task,
        time_allowed=due_in,
    )
    ran = run_command(writer, command, logs, provider=provider, columns=columns)
    for line in _report(ran, invocation):
        warn(line)
    raise click.exceptions.Exit(ran.exit_code)


def _report(ran: CommandRan, invocation: Invocation) -> Iterator[str]:
    yield from ran.lines
    yield from (f"kya: not recorded: {problem}" for problem in ran.problems)
    if ran.status == "abandoned":
        yield (
            "kya: its results may be lost, so the attempt is abandoned. That stops this build's "
            "gate, unless the policy waives it."
        )
    elif not ran.status:
        summary = invocation.suggest("campaign", "summary", ran.campaign)
        yield f"kya: the attempt is still open; see {summary}"
