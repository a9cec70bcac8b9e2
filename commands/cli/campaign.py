"""`kya campaign`: the group, and the commands that read campaigns."""

from pathlib import Path
from typing import Any, cast

import click

from ...projections.campaigns.summary_forms import CampaignSummary
from ...projections.render.text.campaigns import summary_text
from ...projections.render.text.layout import completeness, table
from ..operations.replay import campaign_summary, list_campaigns
from .groups import LazyGroup
from .invocation import Invocation, ledger_option, reads
from .options import at_head, at_head_and_rules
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
@at_head_and_rules
@reads
def summary(invocation: Invocation, campaign: str, **place: Any) -> None:
    """Show what became of every planned attempt.

    Exits 0 if each one completed, or errored and was retried to completion.

    \b
    kya campaign summary CAMPAIGN
    """
    result = campaign_summary(invocation.ledger(), campaign, **place).json
    invocation.show(result, summary_text(cast(CampaignSummary, result)), yes=result["allCompleted"])


@click.command("list")
@at_head
@reads
def list_(invocation: Invocation, head: str | None, pin: Path | None) -> None:
    """List the campaigns, oldest first.

    \b
    kya campaign list
    """
    result = list_campaigns(invocation.ledger(), head=head, pin=pin).json
    campaigns = result["campaigns"]
    rows = [(c["campaign"], c["at"], f"{c['attempts']} attempt(s)", c["name"]) for c in campaigns]
    lines = table(rows) or ["There is no campaign yet."]
    invocation.show(result, [*lines, *completeness(result)], yes=bool(campaigns))
