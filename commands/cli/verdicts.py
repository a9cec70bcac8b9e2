"""`kya assess`, `kya currency` and `kya check`."""

from pathlib import Path
from typing import Any

import click

from ...projections.text.verdicts import assessment_text, verdict_text
from .. import verdicts
from .invocation import Invocation, now_option, reads
from .modes import require_flags
from .options import DIGEST, FILE, at_head, together

_assessment_option = click.option(
    "--assessment", type=FILE, help="The assessment in hand. Default: the latest at the head."
)
_manifest_option = click.option("--manifest", type=FILE, help="KYA's file mode: the manifest.")


_question = together(
    click.option("--subject", help="A digest, a manifest's file, or an agent's name."),
    click.option("--policy", type=FILE, required=True, help="Whom you trust, and how far."),
    click.option("--evaluator", type=DIGEST, help="Needed if the receipts have several."),
    click.option("--profile", type=FILE, help="The policy's profile, if the ledger lacks it."),
    at_head,
    now_option,
)


@click.command()
@_question
@click.option("--out", type=FILE, help="Also write assessment.json and .html to this folder.")
@_manifest_option
@click.option("--evidence", type=FILE, help="KYA's file mode: an array of receipts.")
@reads
def assess(invocation: Invocation, out: Path | None, **flags: Any) -> None:
    """Score a subject's newest run under a policy.

    Exits 0 if it is qualified. The time defaults to the head's.

    \b
    kya assess --subject support-bot --policy policy.json
    kya assess --manifest F --profile F --policy F --evidence F --evaluator DIGEST
    """
    if flags["manifest"] or flags["evidence"]:
        from .kya_files import assess_files

        needed = _only(flags, "manifest", "profile", "policy", "evidence", "evaluator")
        assess_files(invocation, out, *needed)
        return
    question = _of_ledger(flags, "manifest", "evidence")
    result = verdicts.assess(invocation.ledger(), **question, now=invocation.now)
    if out:
        from ..reports import write_assessment

        write_assessment(out, result.report)
    invocation.show(result.json, assessment_text(result.json), yes=result.qualified)


@click.command()
@_question
@_assessment_option
@_manifest_option
@click.option("--incidents", type=FILE, help="KYA's file mode: an array of incident records.")
@reads
def currency(invocation: Invocation, **flags: Any) -> None:
    """Ask whether an assessment still holds.

    Exits 0 only if it is reliable. In KYA's file mode, it exits 0 if no trigger fired.

    \b
    kya currency --subject support-bot --policy policy.json --pin my.pin
    kya currency --assessment F --manifest F --policy F [--incidents F]
    """
    if flags["manifest"] or flags["incidents"]:
        from .kya_files import currency_files

        incidents = flags.pop("incidents")
        currency_files(invocation, incidents, *_only(flags, "assessment", "manifest", "policy"))
        return
    question = _of_ledger(flags, "manifest", "incidents")
    result = verdicts.currency(invocation.ledger(), **question, now=invocation.now)
    invocation.show(result.json, verdict_text(result.json), yes=result.reliable)


@click.command()
@_question
@_assessment_option
@reads
def check(invocation: Invocation, **flags: Any) -> None:
    """The strict gate for CI: currency, pinned, on an exact subject.

    \b
    kya check --subject manifest.json --policy policy.json --pin my.pin
    """
    result = verdicts.check(invocation.ledger(), **_of_ledger(flags), now=invocation.now)
    invocation.show(result.json, verdict_text(result.json), yes=result.reliable)


def _of_ledger(flags: dict[str, Any], *file_mode: str) -> dict[str, Any]:
    if not flags["subject"]:
        raise click.UsageError("Missing option '--subject'.")
    return {name: value for name, value in flags.items() if name not in file_mode}


def _only(flags: dict[str, Any], *needed: str) -> list[Any]:
    """File mode reads no ledger, so a flag that promises one must not be silently ignored."""
    require_flags(flags, "KYA's file mode, which reads no ledger,", needed)
    return [flags[name] for name in needed]
