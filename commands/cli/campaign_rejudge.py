"""`kya campaign rejudge`."""

from pathlib import Path

import click

from ...projections.text.runs import rejudged_text
from ..answers import rejudging
from .invocation import Invocation, reads
from .options import at_head
from .values import DIGEST


@click.command()
@click.argument("campaign", type=DIGEST)
@at_head
@reads
def rejudge(invocation: Invocation, campaign: str, head: str | None, pin: Path | None) -> None:
    """Judge a run's stored answers again.

    Exits 0 only if every receipt has the outcome that its stored answer gives.

    \b
    kya campaign rejudge CAMPAIGN --ledger evidence.jsonl --head HEAD
    """
    result = rejudging.rejudge(invocation.ledger(), campaign, head=head, pin=pin).json
    invocation.show(result, rejudged_text(result), yes=result["allReplayed"])
