"""What one attempt observed, by task and scorer, whichever records hold it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.records.kya import PROFILE
from ...ledger.records.result_tables import ResultTable
from ..evidence.documents import find_document
from .accounts import Account
from .attempts import Attempt
from .evaluators import PassRateEvaluator, ScoreRule
from .items import ItemResult, Outcome, execution_mark
from .tables import items_in

__all__ = ["ItemResult", "Outcome", "TaskResults", "results_of_checks", "task_results"]

_OF_A_CHECK: dict[str, Outcome] = {
    "pass": "pass",
    "fail": "fail",
    "abstain": "fail",
    "error": "error",
    "missing": "missing",
}
# A list tells no skip from a loss. JUnit has no plan to miss items of, so there it is a skip.
_OF_A_JUNIT_TEST: dict[str, Outcome] = {**_OF_A_CHECK, "missing": "skipped"}


@dataclass(frozen=True, kw_only=True)
class TaskResults:
    """Every planned item of one task, as one scorer judged it.

    `threshold` is set if the outcomes were made with the assessor's own threshold. `are_checks`
    tells that there are no item results, and that the items are the receipts' checks. `settings`
    is a digest of the task's arguments and scorers, which a change of its dataset leaves alone.
    """

    task: str
    scorer: str | None
    items: Sequence[ItemResult]
    questions: str | None = None
    settings: str | None = None
    threshold: Fraction | None = None
    are_checks: bool = False
    are_tests: bool = False
    size_is_own_word: bool = False


def task_results(account: Account, attempt: Attempt) -> list[TaskResults]:
    evaluator = account.evaluator
    if not evaluator:
        return [results_of_checks(account.view, account.plan["profileDigest"], attempt.receipts)]
    if tables := account.tables(attempt):
        return list(_of_tables(account, evaluator, tables))
    return list(_of_lists(account, evaluator, attempt))


def _of_tables(
    account: Account, evaluator: PassRateEvaluator, tables: Sequence[ResultTable]
) -> Iterator[TaskResults]:
    """A table's outcomes owe nothing to the assessor's threshold."""
    by_scorer: dict[str | None, list[ItemResult]] = {}
    for table in tables:
        by_scorer.setdefault(table["scorer"], []).extend(items_in(table))
    is_own_word = account.plan["afterTheFact"] and any(each["sizeIsOwnWord"] for each in tables)
    for scorer, items in by_scorer.items():
        yield TaskResults(
            task=evaluator.task,
            scorer=scorer,
            items=items,
            questions=evaluator.questions,
            settings=evaluator.task_digest,
            are_tests=evaluator.format == "junit",
            size_is_own_word=is_own_word,
        )


def _of_lists(
    account: Account, evaluator: PassRateEvaluator, attempt: Attempt
) -> Iterator[TaskResults]:
    is_junit, recorded = evaluator.format == "junit", account.listed_items(attempt)
    outcomes = _OF_A_JUNIT_TEST if is_junit else _OF_A_CHECK
    by_rule: dict[str, list[ItemResult]] = {}  # a profile may spread one scorer over its checks
    for check, words in evaluator.rules.items():
        by_rule.setdefault(words, []).extend(
            ItemResult(
                item["id"],
                outcomes[item["outcome"]],
                item["epoch"],
                edited=item.get("edited", False),
                execution=execution_mark(item["execution"]) if "execution" in item else None,
            )
            for item in recorded.get(check, ())
        )
    for words, items in by_rule.items():
        rule = ScoreRule.parse(words)
        yield TaskResults(
            task=evaluator.task,
            scorer=rule.scorer,
            items=items,
            questions=evaluator.questions,
            threshold=rule.pass_score,
            are_tests=is_junit,
            size_is_own_word=is_junit and account.plan["afterTheFact"],
        )


def results_of_checks(view: View, profile_digest: str, receipts: Iterable[Event]) -> TaskResults:
    """The task is the profile, and each of its checks is an item."""
    profile = find_document(view, profile_digest, PROFILE)
    items = [
        ItemResult(receipt.payload["checkId"], _OF_A_CHECK[receipt.payload["outcome"]])
        for receipt in receipts
    ]
    task, checks = (profile["id"], profile["checks"]) if profile else (profile_digest, [])
    unreported = {check["id"] for check in checks} - {item.id for item in items}
    items += [ItemResult(name, "missing") for name in sorted(unreported)]
    return TaskResults(task=task, scorer=None, items=items, are_checks=True)
