"""`kya diff` and `kya history`: what failed, and since when."""

from pathlib import Path

import click

from ...projections.render.changes.markdown import diff_markdown
from ...projections.render.changes.terminal import diff_lines, history_lines
from ..operations import changes
from .flags import option
from .invocation import Invocation, reads
from .options import at_head
from .output import append_for_runner
from .values import SUBJECT

_policy_option = option("--policy", help="Default: every key that the ledger has granted.")


@click.command()
@click.argument("old", type=SUBJECT, metavar="OLD")
@click.argument("new", type=SUBJECT, metavar="NEW")
@_policy_option
@option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@at_head
@reads
def diff(
    invocation: Invocation,
    old: str,
    new: str,
    policy: Path | None,
    markdown: bool,
    head: str | None,
    pin: Path | None,
) -> None:
    """Compare two builds, item by item.

    Each change is NEW minus OLD. It exits 2 if a task is worse, or if the new build lacks one.

    An item has regressed or is fixed if its pass rate moved by more than a half. It is flaky if it
    both passed and failed but moved less, and failing if it never passed. A task is lacking if it
    has no finished, uncorrected run, or if under half of its items were scored. In --json, `lacks`
    gives that cause.

    \b
    kya diff support-bot@1 support-bot@2
    """
    if markdown and invocation.as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    result = changes.diff(invocation.ledger(), old, new, policy=policy, head=head, pin=pin)
    report = diff_markdown(result.members)
    append_for_runner("GITHUB_STEP_SUMMARY", (f"{line}\n" for line in report))
    lines = report if markdown else diff_lines(result.members)
    invocation.show(result.json, lines, yes=not result.regression)


@click.command()
@click.argument("agent", type=SUBJECT, metavar="AGENT")
@option("--task", metavar="NAME", help="The task's name. Only it is shown.")
@option("--item", metavar="ID", help="Show this item's record over the builds.")
@_policy_option
@at_head
@reads
def history(
    invocation: Invocation,
    agent: str,
    task: str | None,
    item: str | None,
    policy: Path | None,
    head: str | None,
    pin: Path | None,
) -> None:
    """List an agent's builds, runs and incidents over time.

    For an item with c passes in n tries, pass^k estimates the chance that k tries all pass, as C(c,
    k) / C(n, k).

    \b
    kya history support-bot
    kya history support-bot --item refund-017
    """
    ledger = invocation.ledger()
    result = changes.history(ledger, agent, policy=policy, task=task, item=item, head=head, pin=pin)
    invocation.show(result.json, history_lines(result.members))
