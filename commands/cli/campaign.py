"""`kya campaign`: the group, and the commands that read campaigns."""

from pathlib import Path

import click

from ...projections.results import place
from ...projections.text.campaigns import summary_text
from ...projections.text.layout import completeness, table
from ..answers.replaying import campaign_summary, plans
from .groups import LazyGroup
from .invocation import Invocation, ledger_option, reads
from .options import at_head
from .values import DIGEST

_COMMANDS = {
    "Plan and run": {"plan": "campaign_plan:plan", "run": "campaign_run:run"},
    "Wrap another harness": {
        name: f"campaign_steps:{name}" for name in ("start", "finish", "error", "abandon", "retry")
    },
    "Read": {
        "list": "campaign:list_",
        "summary": "campaign:summary",
        "rejudge": "campaign_rejudge:rejudge",
        "verify-ledger": "kya_campaign:verify_ledger",
    },
}


@click.group(cls=LazyGroup, sections=_COMMANDS)
@ledger_option
def campaign() -> None:
    """Plan attempts in advance, and account for each one."""


@click.command()
@click.argument("campaign", type=DIGEST)
@at_head
@reads
def summary(invocation: Invocation, campaign: str, head: str | None, pin: Path | None) -> None:
    """Show what became of every planned attempt.

    Exits 0 if each one completed, or errored and was retried to completion.

    \b
    kya campaign summary CAMPAIGN
    """
    result = campaign_summary(invocation.ledger(), campaign, head=head, pin=pin).json
    invocation.show(result, summary_text(result), yes=result["allCompleted"])


@click.command("list")
@at_head
@reads
def list_(invocation: Invocation, head: str | None, pin: Path | None) -> None:
    """List the campaigns, oldest first.

    \b
    kya campaign list
    """
    ledger = invocation.ledger()
    view = ledger.view(head=head, pin=pin)
    campaigns = [
        {
            "campaign": plan.record_digest,
            "at": plan.at,
            "attempts": len(plan.payload["attempts"]),
            "name": plan.payload["name"],
        }
        for plan in plans(ledger, view)
    ]
    result = {**place(view), "campaigns": campaigns}
    rows = [(c["campaign"], c["at"], f"{c['attempts']} attempt(s)", c["name"]) for c in campaigns]
    lines = table(rows) or ["There is no campaign yet."]
    invocation.show(result, [*lines, *completeness(result)], yes=bool(campaigns))
