"""`kya writeback`."""

from pathlib import Path
from typing import Any

import click

from ...projections.render.text.writebacks import writeback_text
from ..operations.runtime import writeback
from .detection import policy_option
from .flags import option
from .groups import Group
from .invocation import Invocation, ledger_option, now_option, reads, writes
from .options import evaluator_option, head_option, rules_option, subject_option, together

_server_option = option("--datahub", "server", required=True, envvar="DATAHUB_GMS_URL")
_request = together(click.argument("request"), policy_option)


@click.group("writeback", cls=Group)
@ledger_option
def writeback_() -> None:
    """Tag an agent in DataHub for review, with approval."""


@writeback_.command()
@subject_option
@policy_option
@_server_option
@option("--target", required=True, metavar="URN", help="The entity of this agent version.")
@option("--create-flow", is_flag=True, help="Create the target, a DataFlow, if it is missing.")
@evaluator_option
@writes
def prepare(invocation: Invocation, **flags: Any) -> None:
    """Show and record the exact operations.

    DataHub is not contacted.

    \b
    kya writeback prepare --subject analyst@1.3 --policy policy.json --datahub URL --target URN
    """
    result = writeback.prepare(invocation.ledger(), **flags, key=invocation.key())
    asked = "writeback", "approve", result["request"], "--policy", flags["policy"]
    next_step = f"Next, by an approver: {invocation.suggest(*asked, '--key', 'THEIR_KEY')}"
    invocation.show(result, [*writeback_text(result), next_step])


@writeback_.command()
@_request
@head_option
@rules_option
@now_option
@reads
def show(invocation: Invocation, request: str, policy: Path, **place: Any) -> None:
    """Show a request's operations, approvals and writeback.

    \b
    kya writeback show 21 --policy policy.json
    """
    result = writeback.read(invocation.ledger(), request, policy, **place).to_json()
    invocation.show(result, writeback_text(result))


@writeback_.command()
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
    result = writeback.decide(invocation.ledger(), request, policy, decision, invocation.key())
    invocation.show(result, writeback_text(result))


@writeback_.command()
@_request
@_server_option
@writes
def apply(invocation: Invocation, **flags: Any) -> None:
    """Write what was approved, and read it back.

    Exits 2 if a step failed. Run it again to carry on.

    \b
    kya writeback apply 21 --policy policy.json --datahub URL
    """
    result = writeback.apply(invocation.ledger(), **flags, key=invocation.key())
    invocation.show(result, writeback_text(result), yes=result["state"] == "APPLIED")
