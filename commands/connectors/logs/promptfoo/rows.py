"""What is kept of one row of promptfoo's results."""

import sys
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from .....ledger.format.canonical import sha256
from ..checking import checked_as
from ..eval_logs import Item, ItemOutcome, fingerprint
from .questions import PromptfooQuestion
from .shapes import PromptfooPrompt, PromptfooRow, PromptfooTest

# Values of `failureReason`. `error` holds the text of plain failures too.
_ERROR = 2
# promptfoo gives up the whole run when its target answers with one of these.
_FATAL_STATUSES = (401, 403, 404, 501)
# Most scores are 0 or 1, and each Decimal takes 100 bytes.
_whole_number = lru_cache(maxsize=16)(Decimal)


class ResultRow(Struct, frozen=True, gc=False):
    """`item` has no name yet: that depends on the other rows."""

    item: Item
    provider: str
    provider_id: str
    prompt_id: str
    prompt_label: str
    column: int | None
    position: int | None
    repeat_group: str | None
    description: str | None
    question: str
    likeness: int
    holds_question: bool
    holds_vars: bool
    keeps_a_list: bool
    prompts: list[str] | None
    providers: list[str] | None
    cached: bool
    fatal: bool
    doubts: tuple[str, ...]

    @classmethod
    def of(cls, given: Any, number: int) -> "ResultRow":
        row = checked_as(PromptfooRow, given, f"row {number}")
        test = row.test_case or PromptfooTest()
        question = PromptfooQuestion.of(test if test.vars else replace(test, vars=row.vars))
        prompt = row.prompt or PromptfooPrompt()
        label = prompt.label or prompt.display or ""
        check_id = (row.metadata or {}).get("check_id")
        outcome = _outcome(row)
        # PROMPTFOO_STRIP_TEST_VARS leaves a test with its options and no `vars` at all.
        holds_vars = test.vars is not None or bool(row.vars) or test.options is None
        item = Item(
            "",
            outcome,
            score=None if outcome == "error" else _number(row.score),
            execution=row.id or fingerprint([given, row.test_idx is None and number])[:32],
            edited=_is_rated_by_hand(row),
            duration_ms=row.latency_ms,
            cost_usd=row.cost,
            check_id=sys.intern(str(check_id)) if check_id else None,
        )
        return cls(
            item=item,
            provider=sys.intern(row.provider.label or row.provider.id),
            provider_id=sys.intern(row.provider.id),
            # promptfoo's id for a prompt is the hash of its label.
            prompt_id=sys.intern(row.prompt_id or sha256(label.encode()).hex()),
            prompt_label=sys.intern(label),
            column=row.prompt_idx,
            position=row.test_idx,
            repeat_group=row.repeat_group_id,
            description=question.description,
            question=question.digest,
            likeness=hash(question.likeness),
            holds_question=bool(row.test_case) and holds_vars and not question.names_files,
            holds_vars=holds_vars,
            keeps_a_list=question.keeps_a_list,
            prompts=test.prompts,
            providers=test.providers,
            cached=bool(row.response and row.response.is_cached),
            fatal=outcome == "error" and _http_status(row) in _FATAL_STATUSES,
            doubts=tuple(_doubts(row)) if outcome == "pass" else (),
        )


def _outcome(row: PromptfooRow) -> ItemOutcome:
    if row.failure_reason == _ERROR:
        return "error"
    if row.success:
        return "pass"
    # Before `failureReason`, an error was a row that was never graded.
    ungraded = row.failure_reason is None and row.error and not row.grading_result
    return "error" if ungraded else "fail"


def _is_rated_by_hand(row: PromptfooRow) -> bool:
    """A rating in promptfoo's viewer adds a `human` assertion, and replaces the outcome."""
    parts = row.grading_result.component_results if row.grading_result else None
    kinds = (part.assertion.type for part in parts or () if part and part.assertion)
    return "human" in kinds or (row.success and bool(row.failure_reason))


def _number(score: Any) -> Decimal | None:
    if isinstance(score, int):
        return _whole_number(score)
    return score if isinstance(score, Decimal) else None


def _http_status(row: PromptfooRow) -> Any:
    found = row.response.metadata if row.response else None
    for name in ("http", "status"):
        found = found.get(name) if isinstance(found, dict) else None
    return found


def _doubts(row: PromptfooRow) -> Iterator[str]:
    test = row.test_case
    if test and not test.assertions:
        yield "without any assertion"
    if test and test.provider_output is not None:
        yield "on an answer that the test itself gave (providerOutput)"
    if test and test.provider:
        yield "on the answer of a provider that the test itself named"
    parts = row.grading_result.component_results if row.grading_result else None
    if any(part and part.passed is False for part in parts or ()):
        yield "on a threshold, despite a failed assertion"
