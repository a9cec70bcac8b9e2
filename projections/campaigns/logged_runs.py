"""A run that another tool logged, in the form in which it may be recorded."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from ...ledger.format.canonical import Digest, Json
from .items import ItemResult, slots_digest, tally_outcomes

# The format of a run that a program reported item by item. It has no log to read again.
OWN_LOOP = "python"


@dataclass(frozen=True)
class ScorerItems:
    """One scorer's planned items, or under a profile those of one check.

    The items are as the tool gave them. `check_id` is None if no receipt judges them. `rule` says
    in words how a receipt would, and `pass_score` is the threshold in it.
    """

    scorer: str | None
    check_id: str | None
    rule: str
    items: Sequence[ItemResult]
    pass_score: Fraction | None = None

    @cached_property
    def counts(self) -> dict[str, int]:
        return tally_outcomes([item.judged(self.pass_score) for item in self.items])

    @cached_property
    def population(self) -> Digest:
        return slots_digest((item.id, item.epoch) for item in self.items)


@dataclass(frozen=True, kw_only=True)
class LoggedRun:
    """Its members mean what those of a reader's `EvalLog` do, but are masked and fit in records.

    `logged_task` is the log's own name for `task`. `labels` holds the check that an item assigns
    itself to.
    """

    format: str
    run: str
    series: str
    former_run: str | None
    task: str
    logged_task: str
    task_digest: str
    questions: str | None
    results: Sequence[ScorerItems]
    size_is_own_word: bool
    started_at: str | None
    ended_at: str | None
    first_item_at: str | None = None
    zone_unknown: bool
    broke_off: str | None
    model: str
    harness_version: str
    config: Json
    labels: Mapping[str, str]
    notes: Sequence[str]

    @property
    def checks(self) -> dict[str, ScorerItems]:
        return {each.check_id: each for each in self.results if each.check_id}

    @property
    def scorers(self) -> list[str]:
        return sorted({each.scorer for each in self.results if each.scorer})

    @property
    def counts(self) -> dict[str, int]:
        """Of the items that the receipts judge."""
        total = Counter[str]()
        for check in self.checks.values():
            total.update(check.counts)
        return dict(total)

    def has_score(self, name: str) -> bool:
        return name in self.scorers or self.unscored_whole(name) is not None

    def unscored_whole(self, name: str) -> ScorerItems | None:
        """A run that broke off before any score does not show the keys of `SCORER.KEY`."""
        wholes = (each for each in self.results if name.startswith(f"{each.scorer}."))
        unscored = ("error", "missing", "skipped")
        return next((w for w in wholes if all(i.outcome in unscored for i in w.items)), None)
