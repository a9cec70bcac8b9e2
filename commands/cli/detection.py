"""`kya detect`, `kya ask` and `kya review`."""

from typing import Any

import click

from ...projections.render.text.runtime import answer_text, detection_text
from ...projections.runtime.status import VERIFIED
from ..operations.runtime import detection
from .flags import option
from .invocation import Invocation, now_option, reads, writes
from .options import at_head_and_rules, evaluator_option, reason_option, subject_option, together
from .trace_options import class_option

policy_option = option("--policy", required=True)
_question = together(subject_option, policy_option, evaluator_option, at_head_and_rules, now_option)


@click.command()
@_question
@reads
def detect(invocation: Invocation, **flags: Any) -> None:
    """Hold a version's recorded runs against its claim.

    Exits 0 only if it is VERIFIED.

    A finding is HIGH if it is a write, if an undeclared tool may write for a read-only agent, or if
    a deprecated dataset's replacement has an active consumer within three hops. Any other is
    MEDIUM. In --json, notRun counts the calls that a model asked for and nothing ran.

    \b
    kya detect --subject analyst@1.3 --policy policy.json --pin my.pin
    """
    found = detection.detect(invocation.ledger(), **flags, now=invocation.now)
    invocation.show(found.json, detection_text(found.members), yes=found.status == VERIFIED)


@click.command()
@_question
@reads
def ask(invocation: Invocation, **flags: Any) -> None:
    """Give the answer of `kya detect` in words.

    \b
    kya ask --subject analyst@1.3 --policy policy.json
    """
    found = detection.detect(invocation.ledger(), **flags, now=invocation.now)
    lines = list(answer_text(found.members))
    invocation.show({**found.json, "answer": lines}, lines, yes=found.status == VERIFIED)


@click.command()
@click.argument("event")
@click.argument("opinion", type=click.Choice(["confirmed", "disputed"]))
@class_option("third_party_observed", "Here that is you.")
@reason_option
@writes
def review(invocation: Invocation, **flags: Any) -> None:
    """Give an opinion on a recorded run, or on another review.

    EVENT is its number or a digest. The opinion is shown beside the verdict, on no higher
    rung than what it reviews.

    \b
    kya review 12 confirmed --key auditor --reason "matches the warehouse's query log"
    """
    result = detection.review(invocation.ledger(), **flags, key=invocation.key()).json
    invocation.show(result, [f"Recorded as event {result['seq']}.", f"head  {result['head']}"])
