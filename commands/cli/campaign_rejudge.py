"""`kya campaign rejudge`."""

from typing import Any, cast

import click

from ...projections.campaigns.summary_forms import RejudgedJson, RejudgedLogsJson
from ...projections.render.text.rereadings import reread_text
from ...projections.render.text.runs import rejudged_text
from ..operations import rejudging
from .invocation import Invocation, reads
from .options import at_head_and_rules
from .values import DIGEST


@click.command()
@click.argument("campaign", type=DIGEST)
@at_head_and_rules
@reads
def rejudge(invocation: Invocation, campaign: str, **place: Any) -> None:
    """Judge a run's stored answers, or read its logs, again.

    Exits 0 only if every receipt has the outcome that its stored answer gives, or every
    imported item and score is what its stored log says. An original that is absent exits 2.

    \b
    kya campaign rejudge CAMPAIGN --ledger evidence.jsonl --head HEAD
    """
    result = rejudging.rejudge(invocation.ledger(), campaign, **place).json
    if "logs" in result:
        lines = reread_text(cast(RejudgedLogsJson, result))
    else:
        lines = rejudged_text(cast(RejudgedJson, result))
    invocation.show(result, lines, yes=result["allReplayed"])
