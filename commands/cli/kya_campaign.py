"""`kya campaign verify-ledger`: check one of KYA's own campaign files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ...ledger.format.canonical import Json
from ...ledger.machine.files import read_json
from ...projections.kya.campaign_files import CampaignFileDemands
from ..operations.campaigns import kya_campaigns
from .flags import Function, option
from .invocation import Invocation, reads
from .modes import require_flags
from .options import at_head_and_rules
from .output import answer_no_unless, print_json
from .values import DIGEST, FILE

_INVALID = 1  # KYA's exit code for a file that does not verify


def _switch(flag: str, text: str) -> Callable[[Function], Function]:
    """KYA spells a switch as `--name true`. Here the value may be left out."""
    return option(flag, type=bool, is_flag=False, flag_value=True, default=False, help=text)


@click.command("verify-ledger")
@click.argument("file", type=FILE, required=False)
@option("--policy", help="It must be the plan's, and trust its signer.")
@_switch("--trust-plan-signer", "Take the plan's signer on trust instead.")
@_switch("--require-closed", "Make each attempt that never ended a problem.")
@_switch("--allow-open", "Exit 0 though attempts have not ended.")
@option("--expect-head", type=DIGEST, help="The digest that its last entry must have.")
@option("--expect-entries", type=click.IntRange(0), help="How many entries it must have.")
@option("--stored", type=DIGEST, help="Check the file that `kya import` stored for this plan.")
@at_head_and_rules
@reads
def verify_ledger(invocation: Invocation, file: Path | None, **flags: Any) -> None:
    """Verify one of KYA's own campaign files.

    Exits 0 if it is valid and closed, 2 if it is valid but open, and 1 if it is not valid.
    As in KYA, --ledger may name the file.

    \b
    kya campaign verify-ledger campaign.json --policy policy.json --expect-entries 9
    kya campaign verify-ledger --stored DIGEST --policy policy.json
    """
    if flags["policy"] and flags["trust_plan_signer"]:
        raise click.UsageError("Give --policy or --trust-plan-signer, not both.")
    demands = CampaignFileDemands(
        policy=read_json(flags["policy"]) if flags["policy"] else None,
        trust_plan_signer=flags["trust_plan_signer"],
        require_closed=flags["require_closed"],
        head=flags["expect_head"],
        entries=flags["expect_entries"],
    )
    result = _verify(
        invocation,
        file,
        flags["stored"],
        demands,
        head=flags["head"],
        pin=flags["pin"],
        rules=flags["rules"],
    )
    print_json(result)
    if not result["valid"]:
        raise click.exceptions.Exit(_INVALID)
    answer_no_unless(result["closed"] or flags["allow_open"])


def _verify(
    invocation: Invocation,
    file: Path | None,
    stored: str | None,
    demands: CampaignFileDemands,
    **place: Any,
) -> Json:
    if stored and not file:
        return kya_campaigns.verify_stored(invocation.ledger(), stored, demands, **place).json
    named = [path for path in (file, invocation.ledger_flag) if path]
    if stored or len(named) != 1:
        raise click.UsageError("Name one campaign file, or give --stored.")
    require_flags(place, "A campaign file, which --expect-head pins,", [])
    return kya_campaigns.verify_file(named[0], demands)
