"""`kya assess`, `kya currency` and `kya check`."""

from pathlib import Path
from typing import Any

import click

from ...projections.render.text.verdicts import assessment_text
from ..operations import verdicts
from .advice import advised
from .flags import option
from .invocation import Invocation, now_option, reads
from .options import Decorator, at_head_and_rules, evaluator_option, profile_option, together
from .values import DIGEST, DIR, FILE

_assessment_option = option(
    "--assessment", type=FILE, help="The assessment in hand. Default: the latest at the head."
)
_manifest_option = option("--manifest", help="KYA's file mode only.")
_evidence_option = option("--evidence", type=FILE, help="KYA's file mode: an array of receipts.")
_incidents_option = option(
    "--incidents", type=FILE, help="KYA's file mode: an array of incident records."
)


def _question(*, policy_required: bool = True) -> Decorator:
    return together(
        option("--subject"),
        option("--policy", required=policy_required),
        evaluator_option,
        profile_option,
        at_head_and_rules,
        now_option,
    )


@click.command()
@_question()
@option("--out", type=DIR, help="A folder for assessment.json and assessment.html.")
@_manifest_option
@_evidence_option
@reads
def assess(invocation: Invocation, out: Path | None, **flags: Any) -> None:
    """Score the newest run under a KYA profile.

    Exits 0 if it is qualified. The time defaults to the head's.

    \b
    kya assess --subject support-bot --policy policy.json
    kya assess --manifest FILE --profile FILE --policy FILE --evidence FILE --evaluator DIGEST
    """
    if flags["manifest"] or flags["evidence"]:
        from .kya_files import assess_files

        needed = _only(invocation, flags, "manifest", "profile", "policy", "evidence", "evaluator")
        assess_files(invocation, out, *needed)
        return
    question = _of_ledger(flags, "manifest", "evidence")
    result = verdicts.assess(invocation.ledger(), **question, now=invocation.now)
    if out:
        from ..support.report_files import write_assessment

        write_assessment(out, result.report)
    invocation.show(result.json, assessment_text(result.members), yes=result.qualified)


@click.command()
@_question()
@_assessment_option
@_manifest_option
@_incidents_option
@reads
def currency(invocation: Invocation, **flags: Any) -> None:
    """Ask whether a build is reliable, with or without a pin.

    Exits 0 only if it is reliable. In KYA's file mode, it exits 0 if no trigger fired.

    \b
    kya currency --subject support-bot --policy kya.toml
    kya currency --assessment FILE --manifest FILE --policy FILE --incidents FILE
    """
    if flags["manifest"] or flags["incidents"]:
        from .kya_files import currency_files

        incidents = flags.pop("incidents")
        needed = _only(invocation, flags, "assessment", "manifest", "policy")
        currency_files(invocation, incidents, *needed)
        return
    question = _of_ledger(flags, "manifest", "incidents")
    result = verdicts.currency(invocation.ledger(), **question, now=invocation.now)
    lines = advised(invocation, result.members, flags["policy"])
    invocation.show(result.json, lines, yes=result.reliable)


@click.command()
@_question(policy_required=False)
@_assessment_option
@_manifest_option
@_evidence_option
@_incidents_option
@option("--assessment-inputs", type=FILE, help="KYA's file mode: all inputs in one file.")
@option("--expect-policy-digest")
@option("--expect-evaluator-digest", type=DIGEST, help="Accept only the evaluator of this digest.")
@option(
    "--expect-assessment-digest", type=DIGEST, help="Accept only the --assessment of this digest."
)
@option("--require-pins", is_flag=True, help="Refuse unless each digest is expected.")
@option(
    "--fail-on",
    type=click.Choice(["unreliable", "not-qualified", "never"]),
    help="KYA's file mode: when to exit 2. Default: unreliable.",
)
@option("--allow-fixture", is_flag=True, help="KYA's file mode only.")
@option(
    "--allow-unpinned-assessment", is_flag=True, help="KYA's file mode: take --assessment on faith."
)
@option(
    "--allow-inputs-clock",
    is_flag=True,
    help="KYA's file mode: use the inputs' own time despite --require-pins.",
)
@reads
def check(invocation: Invocation, **flags: Any) -> None:
    """Gate a build: exit 0 only if it meets your policy now.

    It needs --pin or --head, and one build: NAME@VERSION, a manifest or its digest.
    In GitHub Actions it also writes annotations, a step summary and outputs.

    Beside the verdict, the gate has these objections of its own. All but the first are for KYA's
    file modes.

    \b
    HISTORY_NOT_PINNED             Neither --pin nor --head was given.
    FIXTURE_EVIDENCE_NOT_RELIABLE  The evidence is synthetic.
    MIXED_EVIDENCE_NOT_RELIABLE    Some of it is.
    EVIDENCE_MODE_NOT_RELIABLE     It is of another kind that is not runtime.
    ASSESSMENT_NOT_PINNED          The assessment's digest was not given.

    \b
    kya check --subject support-bot@4f2c1 --policy kya.toml --pin gate.pin
    kya check --manifest FILE --profile FILE --policy FILE --evidence FILE --evaluator DIGEST
    kya check --assessment-inputs inputs.json
    kya check --assessment FILE --manifest FILE --policy FILE --expect-assessment-digest DIGEST
    """
    from .gate import run_gate

    run_gate(invocation, flags)


def _of_ledger(flags: dict[str, Any], *file_mode: str) -> dict[str, Any]:
    if not flags["subject"]:
        raise click.UsageError("Missing option '--subject'. Give a digest, a manifest or a name.")
    return {name: value for name, value in flags.items() if name not in file_mode}


def _only(invocation: Invocation, flags: dict[str, Any], *needed: str) -> list[Any]:
    from .kya_files import require_file_mode

    require_file_mode(invocation, flags, needed)
    return [flags[name] for name in needed]
