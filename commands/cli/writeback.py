"""`kya writeback`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ...ledger.canonical import Json
from ...projections.text.layout import indented, table
from ..runtime import writeback as steps
from .detection import policy_option
from .flags import option
from .groups import Group
from .invocation import Invocation, ledger_option, reads, writes
from .options import evaluator_option, subject_option, together

_server_option = option("--datahub", "server", required=True, envvar="DATAHUB_GMS_URL")
_request = together(click.argument("request"), policy_option)


@click.group(cls=Group)
@ledger_option
def writeback() -> None:
    """Tag an agent in DataHub for review, with approval."""


@writeback.command()
@subject_option
@policy_option
@_server_option
@option("--target", required=True, metavar="URN", help="The entity of this agent version.")
@evaluator_option
@writes
def prepare(invocation: Invocation, **flags: Any) -> None:
    """Show and record the exact operations.

    DataHub is not contacted.

    \b
    kya writeback prepare --subject analyst@1.3 --policy policy.json --datahub URL --target URN
    """
    result = steps.prepare(invocation.ledger(), **flags, key=invocation.key())
    asked = "writeback", "approve", result["request"], "--policy", flags["policy"]
    next_step = f"Next, by an approver: {invocation.suggest(*asked, '--key', 'THEIR_KEY')}"
    invocation.show(result, [*_text(result), next_step])


@writeback.command()
@_request
@reads
def show(invocation: Invocation, request: str, policy: Path) -> None:
    """Show a request's operations, approvals and steps.

    \b
    kya writeback show 21 --policy policy.json
    """
    result = steps.read(invocation.ledger(), request, policy).to_json()
    invocation.show(result, _text(result))


@writeback.command()
@_request
@option("--reject", is_flag=True, help="Forbid it for good instead.")
@writes
def approve(invocation: Invocation, request: str, policy: Path, reject: bool) -> None:
    """Sign a request's operations, with a key that the policy names.

    REQUEST is its event's number or a digest.

    \b
    kya writeback approve 21 --policy policy.json --key steward
    """
    decision = "rejected" if reject else "approved"
    result = steps.decide(invocation.ledger(), request, policy, decision, invocation.key())
    invocation.show(result, _text(result))


@writeback.command()
@_request
@_server_option
@writes
def apply(invocation: Invocation, **flags: Any) -> None:
    """Write what was approved, and read it back.

    Exits 2 if a step failed. Run it again to carry on.

    \b
    kya writeback apply 21 --policy policy.json --datahub URL
    """
    result = steps.apply(invocation.ledger(), **flags, key=invocation.key())
    invocation.show(result, _text(result), yes=result["state"] == "APPLIED")


def _text(result: Json) -> Iterator[str]:
    operations, document = result["operations"], result["operations"]["document"]
    yield f"Writeback to {operations['server']}: {result['state']}"
    yield f"1. Add {operations['tag']} to {operations['target']}, and keep its other tags."
    yield f"2. Write {document['urn']}, titled {document['title']!r}:"
    yield from indented(document["text"].split("\n"))
    ended = (step for step in result["steps"] if step["state"] != "started")
    rows = [
        ("request", result["request"]),
        ("asked by", result["requester"]),
        *(("approved by", each["key"]) for each in result["approvals"]),
        *(("obstacle", each) for each in result["obstacles"]),
        *(
            (step["operation"], "{state}: {detail} (event {seq})".format_map(step))
            for step in ended
        ),
        ("head", result["head"]),
    ]
    yield from table(rows)
