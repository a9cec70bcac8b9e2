"""`kya disclosure`."""

from pathlib import Path
from typing import Any

import click

from ...ledger.records.disclosure import NONE, PRIOR_ENGAGEMENT, TIES
from ...projections.answers.disclosures.standing import all_good
from ...projections.evidence.results import Result
from ...projections.render.text.disclosures import filed_text, standing_text
from ..operations import disclosures
from ..support.days import end_of
from .flags import option
from .groups import Group
from .invocation import Invocation, ledger_option, now_option, reads, writes
from .options import Decorator, at_head_and_rules, details_from, details_options, together
from .output import answer_no_unless, print_json
from .values import FILE, KEY

_OPERATOR_HELP = "Whose agents are measured: a name, spelled the same each time, or a digest."


def _day_or_time(text: str) -> str:
    """A day stands for its end, so that a cooling-off period is never cut short."""
    return end_of(text)


def _statement(*relationships: str) -> Decorator:
    return together(
        option("--operator", required=True, help=_OPERATOR_HELP),
        option(
            "--relationship",
            "relationships",
            type=click.Choice(relationships, case_sensitive=False),
            multiple=True,
            required=True,
            help="A tie to the operator.",
        ),
        option(
            "--engagement-ended",
            type=_day_or_time,
            metavar="DATE",
            help=f"When the {PRIOR_ENGAGEMENT} ended.",
        ),
        option("--valid-for", default="365d"),
        details_options,
        writes,
    )


@click.group(cls=Group)
@ledger_option
def disclosure() -> None:
    """Record an assessor's ties, and ask for its standing."""


@disclosure.command("file")
@_statement(NONE, *TIES)
def file_(invocation: Invocation, **flags: Any) -> None:
    """Disclose your key's ties to an operator.

    It takes the place of your earlier disclosure, which stays on record.

    \b
    kya disclosure file --key lab --operator acme --relationship none --details "No ties"
    """
    _show(invocation, _state(invocation, flags))


@disclosure.command()
@click.argument("assessor", metavar="KEY", type=KEY)
@_statement(*TIES)
def declare(invocation: Invocation, assessor: str, **flags: Any) -> None:
    """Declare the ties of another's key, by its id, name or file.

    \b
    kya disclosure declare lab.pub --operator acme --relationship financial --details "Holds shares"
    """
    filed = _state(invocation, {**flags, "about": invocation.key_id(assessor)})
    _show(invocation, filed)


@disclosure.command()
@click.argument("event")
@details_options
@writes
def withdraw(
    invocation: Invocation, event: str, details: str | None, details_file: Path | None
) -> None:
    """Take back your disclosure or declaration, by its event.

    \b
    kya disclosure withdraw 14 --details "That was another firm"
    """
    text = details_from(details, details_file)
    filed = disclosures.withdraw_disclosure(invocation.ledger(), event, text, key=invocation.key())
    _show(invocation, filed)


@disclosure.command()
@option("--policy", required=True, help="A standing policy will also do.")
@option("--operator", help=_OPERATOR_HELP)
@option("--records", type=FILE, help="KYA's file mode: an array of signed disclosures.")
@at_head_and_rules
@now_option
@reads
def standing(
    invocation: Invocation, policy: Path, operator: str | None, records: Path | None, **place: Any
) -> None:
    """Ask whether assessors are free of known conflicts.

    Exits 0 if all are in good standing. This is advice, and changes no verdict.

    The assessors are the policy's independent keys, and each one's latest record governs. Records
    that spell the operator otherwise are counted as different-operator. To choose other assessors
    or terms, see `kya schema standing-policy`. The reasons for a no are:

    \b
    no-disclosure             There is none, or it was withdrawn.
    disclosure-expired        It has lapsed, after at most 366 days.
    disclosure-not-yet-valid  It is dated in the future.
    key-revoked               The policy revokes the key.
    blocking-relationship     A tie is authorship, control, employment or financial.
    cooling-off-not-elapsed   A prior engagement ended under 365 days ago.
    conflicting-disclosures   Different ones share the latest time.
    disclosure-in-doubt       It was corrected, or its key was compromised.
    undisclosed-conflict-declared-by-other-party
                              Another key declares a tie that it leaves out.

    \b
    kya disclosure standing --policy policy.json --operator acme --pin my.pin
    """
    if records:
        from .kya_files import require_file_mode

        require_file_mode(invocation, place, [])
        found = disclosures.standing_from_files(records, policy, operator, invocation.now)
        print_json(found)
        answer_no_unless(all_good(found["standings"]))
        return
    result = disclosures.standing(
        invocation.ledger(), policy, operator=operator, **place, now=invocation.now
    )
    invocation.show(result.json, standing_text(result.members), yes=result.good)


def _state(invocation: Invocation, flags: dict[str, Any]) -> Result:
    if (PRIOR_ENGAGEMENT in flags["relationships"]) != bool(flags["engagement_ended"]):
        raise click.UsageError(f"{PRIOR_ENGAGEMENT} and --engagement-ended go together.")
    details = details_from(flags.pop("details"), flags.pop("details_file"))
    return disclosures.disclose(invocation.ledger(), **flags, details=details, key=invocation.key())


def _show(invocation: Invocation, filed: Result) -> None:
    invocation.show(filed.json, filed_text(filed.json))
