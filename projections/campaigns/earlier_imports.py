"""Whether a log repeats, continues or contradicts an attempt that was imported before."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from ...ledger.format.canonical import digest
from ...ledger.format.times import DAY, millis
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import campaign_stream
from ...ledger.records.campaign import PLAN, ItemOutcome, ReportedItem
from ...ledger.records.kya import Manifest
from .accounts import Account
from .attempts import Attempt
from .evaluators import PassRateEvaluator
from .items import IN_A_RECEIPT, ItemResult, execution_mark, tally
from .logged_runs import LoggedRun
from .tables import items_in

# An item's scorer, id and epoch. Renaming a task or a check changes none. A list of results holds
# only what a rule made of them, so there the rule stands for the scorer.
ItemKey = tuple[str, str, int]
# Less than this can come from a time without a zone.
_MISDATED_BY = 2 * DAY
_RUN_ID = "log-"


class _Compared(NamedTuple):
    """What two copies of one result must agree on, and what tells that they are copies."""

    outcome: ItemOutcome
    score: Decimal | None
    edited: bool
    execution: str | None

    @classmethod
    def in_table(cls, item: ItemResult, mark: str | None) -> "_Compared":
        return cls(IN_A_RECEIPT[item.outcome], item.score, item.edited, mark)

    @classmethod
    def in_list(cls, item: ReportedItem) -> "_Compared":
        return cls(item["outcome"], None, item.get("edited", False), item.get("execution"))


class _Change(NamedTuple):
    key: ItemKey
    old: _Compared
    new: _Compared

    def __str__(self) -> str:
        (_, name, epoch), old, new = self
        if old.outcome == new.outcome or "abstain" in (old.outcome, new.outcome):
            was, became = (
                each.outcome if each.score is None else each.score for each in (old, new)
            )
            return f"{name} (epoch {epoch}): {was} became {became}"
        return f"{name} (epoch {epoch}): {old.outcome} became {new.outcome}"

    @property
    def is_edit(self) -> bool:
        """Whether no difference between two readers of one file could explain it."""
        marked = self.new.edited and not self.old.edited
        return marked or (self.old.outcome, self.new.outcome) == ("fail", "pass")


def imported_run_id(campaign: str, attempt: str) -> str:
    """The first release began it with `run-`, and nothing else tells its imports apart."""
    return f"{_RUN_ID}{digest([campaign, attempt])[:16]}"


def is_of_series(ending: Event, run: LoggedRun) -> bool:
    """Whether an ending names this run, or one of its retries."""
    origin = ending.claimed["imported"]
    if not origin or origin["format"] != run.format:
        return False
    return bool(origin["series"] == run.series or origin["run"] == run.former_run)


@dataclass(frozen=True)
class EarlierImport:
    """An attempt that was imported from `run`, or from another run of its series."""

    run: LoggedRun
    account: Account
    attempt: Attempt
    ending: Event
    evaluator: PassRateEvaluator

    @classmethod
    def of(cls, view: View, ending: Event, run: LoggedRun) -> Iterator["EarlierImport"]:
        """Yield it, unless the ending broke its campaign's rules."""
        campaign_id = ending.payload["campaign"]
        if view.events(campaign_stream(campaign_id), PLAN):
            account = Account.of(view, campaign_id)
            attempt = account.campaign.attempts.get(ending.payload["attemptId"])
            evaluator = account.evaluator
            if attempt and attempt.ending is ending and evaluator:
                yield cls(run, account, attempt, ending, evaluator)

    @property
    def manifest(self) -> Manifest:
        return self.account.manifest(self.attempt.subject)

    @property
    def was_dated(self) -> bool:
        return all(receipt.payload["source"] != "declaration" for receipt in self.attempt.receipts)

    @property
    def is_by_first_release(self) -> bool:
        """Its readers gave some items other ids, and some files other counts."""
        run_ids = (receipt.payload["runId"] for receipt in self.attempt.receipts)
        return self.evaluator.is_v1 and not any(name.startswith(_RUN_ID) for name in run_ids)

    @property
    def is_same_run(self) -> bool:
        return self.ending.payload["imported"]["run"] in (self.run.run, self.run.former_run)

    @cached_property
    def counts(self) -> dict[str, int]:
        return tally(item for items in self.account.items(self.attempt).values() for item in items)

    @property
    def is_copied_from(self) -> bool:
        """Whether the log holds an execution that this attempt recorded."""
        return any(
            new.execution
            and key in self._recorded
            and self._recorded[key].execution == new.execution
            for key, new in self._found.items()
        )

    @cached_property
    def conflicts(self) -> list[str]:
        """Each execution that the log gives another outcome, unless it was only misread."""
        if self.is_by_first_release:
            is_contradicted = any(change.is_edit for change in self._changes)
        else:  # scoring a log again with other options is another evaluation
            is_contradicted = self.evaluator.task_digest == self.run.task_digest
        return list(map(str, self._changes)) if is_contradicted else []

    def holds_all(self) -> bool:
        """Whether the log adds nothing: it is this run, at the same point or an earlier one."""
        run, recorded, found = self.run, self.counts, self.run.counts
        if not self.is_same_run or self._changes or self._was_misdated():
            return False
        if any(found[name] > recorded.get(name, 0) for name in found.keys() - {"missing"}):
            return False
        if self._broke_off:
            # A copy without a plan cannot show that the run reached its end.
            return bool(run.broke_off or run.size_is_own_word)
        if run.broke_off and self.is_by_first_release and found == recorded:
            # That it broke off is news only if it was taken for a pass.
            return all(receipt.payload["outcome"] != "pass" for receipt in self.attempt.receipts)
        if run.broke_off:
            return not run.size_is_own_word and found["planned"] == recorded["planned"]
        if self.is_by_first_release:
            return found == recorded
        adds_questions = not self.evaluator.is_v1 and run.questions != self.evaluator.questions
        return self._has_same_items and not (run.questions and adds_questions)

    def was_misread(self) -> bool:
        """Whether a log that adds something is this very run read otherwise, and did not go on."""
        if not (self.is_by_first_release and self.is_same_run):
            return False
        is_as_large = self.counts["planned"] == self.run.counts["planned"]
        return not (self._broke_off and is_as_large and not self._changes)

    @property
    def _broke_off(self) -> bool:
        return self.attempt.state != "completed"

    def _was_misdated(self) -> bool:
        """JUnit runs are known by their times, so one that was misdated has another id."""
        origin, began = self.ending.payload["imported"], self.run.started_at
        if origin["run"] == self.run.run or not began:
            return False
        return abs(millis(began) - millis(origin["startedAt"])) > _MISDATED_BY

    @cached_property
    def _is_in_tables(self) -> bool:
        return bool(self.account.tables(self.attempt))

    @cached_property
    def _recorded(self) -> dict[ItemKey, _Compared]:
        if self._is_in_tables:
            return {
                (table["scorer"] or "", item.id, item.epoch): _Compared.in_table(
                    item, item.execution
                )
                for table in self.account.tables(self.attempt)
                for item in items_in(table)
            }
        rules = self.evaluator.rules
        return {
            (rules.get(check, ""), item["id"], item["epoch"]): _Compared.in_list(item)
            for check, items in self.account.listed_items(self.attempt).items()
            for item in items
        }

    @cached_property
    def _found(self) -> dict[ItemKey, _Compared]:
        if self._is_in_tables:
            return {
                (each.scorer or "", item.id, item.epoch): _Compared.in_table(
                    item, item.execution and execution_mark(item.execution)
                )
                for each in self.run.results
                for item in each.items
            }
        return {
            (check.rule, item.id, item.epoch): _Compared.in_list(item.reported(check.pass_score))
            for check in self.run.checks.values()
            for item in check.items
        }

    @property
    def _has_same_items(self) -> bool:
        return self._recorded.keys() == self._found.keys()

    @cached_property
    def _changes(self) -> list[_Change]:
        """An item is known by its execution, or by its id among the same items of the same run."""
        by_execution = {
            self._execution_key(key, item): item
            for key, item in self._recorded.items()
            if item.execution
        }
        by_id = self._recorded if self.is_same_run and self._has_same_items else {}
        pairs = (
            (key, by_id.get(key) or by_execution.get(self._execution_key(key, new)), new)
            for key, new in self._found.items()
        )
        return [_Change(key, old, new) for key, old, new in pairs if old and self._differ(old, new)]

    def _execution_key(self, key: ItemKey, item: _Compared) -> tuple[ItemKey | str, str | None]:
        """A mark is too short to tell an execution from those of every other item."""
        return key if self._is_in_tables else key[0], item.execution

    def _differ(self, old: _Compared, new: _Compared) -> bool:
        """An item may be missing from whichever copy was taken before the run ended."""
        if old.outcome == new.outcome:
            return old.score != new.score
        if old.outcome == "missing":
            return not self._broke_off
        # One with an execution was reached, as is a cached answer that does not count.
        return not (new.outcome == "missing" and self.run.broke_off and not new.execution)
