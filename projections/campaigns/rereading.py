"""Hold what an import signed to its stored log, read again.

The first release misread some logs, and anyone can write records in its form. So a difference is
put down to its readers only if they, reading the same bytes, give exactly what was signed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict, get_args

from ...ledger.format.times import CLOCK_SKEW, HOUR, later
from ...ledger.log.events import Event
from ...ledger.proofs.streams import campaign_stream
from ...ledger.records.amendments import ERASURE
from ...ledger.records.campaign import AttemptEnding, ReportedItem
from ..evidence.builds import UNSPECIFIED
from ..evidence.corrections import Corrections
from ..evidence.documents import find_manifest
from .accounts import Account
from .attempts import Attempt
from .evaluators import PassRateEvaluator
from .item_differences import Scored, beyond_names, item_differences
from .items import ItemResult, execution_mark
from .logged_runs import OWN_LOOP, LoggedRun
from .tables import items_in

LogFinding = Literal["replayed", "contradicted", "misread", "no-original", "unreadable"]
LOG_FINDINGS: tuple[LogFinding, ...] = get_args(LogFinding)

_MAX_LISTED = 100
# `--ran-at` may move a time that has no zone this far.
_WIDTH_OF_ALL_ZONES = 26 * HOUR
# Attempts that ended in one millisecond are signed as ending in the next ones.
_ROOM_FOR_TIES = 10_000


class RereadJson(TypedDict):
    """`items` counts those compared. `differences` lists the first of `differenceCount`."""

    attempt: str
    original: str | None
    finding: LogFinding
    detail: str
    items: int
    differenceCount: int
    differences: list[str]
    corrected: bool


class RunFacts(NamedTuple):
    """What a log says of its run as a whole. `names` are its ids, where those are known."""

    names: Sequence[str | None] | None
    started_at: str | None
    ended_at: str | None
    zone_unknown: bool
    broke_off: bool
    model: str = UNSPECIFIED

    @classmethod
    def of(cls, run: LoggedRun) -> "RunFacts":
        names, times = (run.run, run.former_run), (run.started_at, run.ended_at)
        return cls(names, *times, run.zone_unknown, bool(run.broke_off), run.model)


class ListedReading(NamedTuple):
    """A log as item lists hold it: with each result judged by its check's rule, and no score."""

    facts: RunFacts
    results: Sequence[Scored]


def should_have_a_log(account: Account, attempt: Attempt) -> bool:
    """Whether it ended with results, or with a log, under an evaluator for logs."""
    ending = attempt.ending and attempt.ending.payload
    has_results = ending and (ending["imported"] or ending["receipts"] or ending["items"])
    return bool(has_results and account.evaluator and account.evaluator.format != OWN_LOOP)


def stands_against(found: RereadJson) -> bool:
    """A misreading is settled by its correction. Nothing settles a contradiction."""
    is_open_misreading = found["finding"] == "misread" and not found["corrected"]
    return is_open_misreading or found["finding"] == "contradicted"


@dataclass(frozen=True)
class SignedImport:
    """One attempt's ending, receipts and results, to be held to a reading of its log."""

    account: Account
    attempt: Attempt
    ending: Event[AttemptEnding]
    evaluator: PassRateEvaluator
    # The manifest's, as it stands and as a log's would be masked.
    models: Sequence[str]

    @classmethod
    def of(cls, account: Account, attempt: Attempt, mask: Callable[[str], str]) -> "SignedImport":
        assert attempt.ending and account.evaluator  # as `should_have_a_log` has found
        manifest = find_manifest(account.view, attempt.subject)
        model = manifest["system"]["model"] if manifest else UNSPECIFIED
        return cls(account, attempt, attempt.ending, account.evaluator, (model, mask(model)))

    @property
    def originals(self) -> Sequence[str]:
        """The log comes first."""
        return self.ending.payload["originals"] if self.ending.payload["imported"] else []

    @property
    def run(self) -> str | None:
        imported = self.ending.payload["imported"]
        return imported["run"] if imported else None

    @property
    def is_in_lists(self) -> bool:
        """Whether it has the form that the first release wrote."""
        return self.evaluator.is_v1 and not self.account.tables(self.attempt)

    def without_its_log(self) -> RereadJson:
        if not self.originals:
            return self.finding("no-original", "it names no log")
        erasures = self.account.view.events(campaign_stream(self.account.campaign.id), ERASURE)
        erased = (each for each in erasures if each.payload["original"] in self.originals)
        said = next((f"its log was erased at event {each.seq}" for each in erased), None)
        return self.finding("no-original", said or "its log is not here")

    def held_to(self, run: LoggedRun) -> RereadJson:
        """Compare with today's reading."""
        if self.is_in_lists:
            differences = self._against_list(self._as_listed(run))
        else:
            differences = [
                *item_differences(self._in_tables(), self._as_tabled(run)),
                *self._against_facts(self._facts_of(run)),
                *self._against_terms(run),
            ]
        return self._verdict_on([*differences, *self._against_own_items()])

    def as_first_read(self, first: ListedReading, today: LoggedRun | str) -> RereadJson | None:
        """None unless the first release's reading is what was signed. `today` may be a refusal."""
        if self._against_list(first) or any(self._against_own_items()):
            return None
        if isinstance(today, str):
            differences = [f"today's reader refuses the log: {today}"]
        else:
            listed = self._as_listed(today)
            facts = listed.facts._replace(names=None, model=UNSPECIFIED)
            differences = [
                *beyond_names(self._in_lists(), listed.results),
                *self._against_facts(facts, slack=_WIDTH_OF_ALL_ZONES),
            ]
        if not differences:
            return self.finding("replayed")
        detail = "the first release read the log as it was signed, and today's reader differs"
        return self.finding("misread", detail, differences)

    def refused(self, why: str) -> RereadJson:
        return self._verdict_on([f"its original is no {self.evaluator.format} log: {why}"])

    def finding(
        self, finding: LogFinding, detail: str = "", differences: Sequence[str] = ()
    ) -> RereadJson:
        plan = self.account.campaign.plan
        own_keys = {plan.key_id, *plan.payload["assessors"]}
        corrections = Corrections(self.account.view).of(self.ending) if differences else []
        chunks = (chunk.payload for chunk in self.account.chunks(self.attempt))
        was_read = finding not in ("no-original", "unreadable")
        return {
            "attempt": self.attempt.id,
            "original": next(iter(self.originals), None),
            "finding": finding,
            "detail": detail,
            "items": sum(len(each.get("ids") or each["items"]) for each in chunks if was_read),
            "differenceCount": len(differences),
            "differences": list(differences[:_MAX_LISTED]),
            "corrected": any(each.payload and each.key_id in own_keys for each in corrections),
        }

    def _facts_of(self, run: LoggedRun) -> RunFacts:
        """A task that waited its turn began between its log's start and its first item."""
        facts, imported = RunFacts.of(run), self.ending.payload["imported"]
        if imported and run.started_at and run.first_item_at:
            began = min(max(imported["startedAt"], run.started_at), run.first_item_at)
            return facts._replace(started_at=began)
        return facts

    def _verdict_on(self, differences: Sequence[str]) -> RereadJson:
        if not differences:
            return self.finding("replayed")
        return self.finding("contradicted", "the log does not say what was signed", differences)

    def _against_own_items(self) -> Iterator[str]:
        """Receipts are held to the signed items, and those to the log."""
        yield from (each.problem for each in self.account.contradictions(self.attempt))
        unreported = self.evaluator.rules.keys() - {
            receipt.payload["checkId"] for receipt in self.attempt.receipts
        }
        yield from (f"it has no receipt for {check}" for check in sorted(unreported))

    def _against_list(self, reading: ListedReading) -> list[str]:
        differences = item_differences(self._in_lists(), reading.results)
        return [*differences, *self._against_facts(reading.facts)]

    def _against_facts(self, log: RunFacts, slack: int = 0) -> Iterator[str]:
        ending, imported = self.ending.payload, self.ending.payload["imported"]
        assert imported
        if imported["format"] != self.evaluator.format:
            yield f"the format: signed as {imported['format']}, under another's evaluator"
        if log.names and imported["run"] not in log.names:
            yield f"the run: signed as {imported['run']}, and the log is of {log.names[0]}"
        if log.model not in (UNSPECIFIED, *self.models):
            yield f"the model: signed as {self.models[-1]}, and the log has {log.model}"
        # Whoever ran it may know of a break that the log does not show, and that only harms.
        if log.broke_off and ending["status"] == "completed":
            yield "the run: signed as completed, and the log says that it broke off"
        if not (log.started_at and log.ended_at):
            return
        first = later(log.ended_at, -slack)
        last = later(log.ended_at, slack + _WIDTH_OF_ALL_ZONES * log.zone_unknown + _ROOM_FOR_TIES)
        ends = {ending["endedAt"], *(each.payload["observedAt"] for each in self.attempt.receipts)}
        for at in sorted(at for at in ends if not first <= at <= last):
            yield f"its end: signed as {at}, and the log has {log.ended_at}"
        began = imported["startedAt"]
        # A hook starts its attempt a moment after the tool has dated the log.
        is_as_logged = (
            later(log.started_at, -slack) <= began <= later(log.started_at, slack + CLOCK_SKEW)
        )
        if not (is_as_logged or first <= began <= last):  # `--ran-at` gives both times
            yield f"its start: signed as {began}, and the log has {log.started_at}"

    def _against_terms(self, run: LoggedRun) -> Iterator[str]:
        """A run that broke off may not show all that it was to ask."""
        evaluator, tables = self.evaluator, self.account.tables(self.attempt)
        shows_questions = run.questions or not run.broke_off
        if shows_questions and not evaluator.is_v1 and evaluator.questions != run.questions:
            yield "the questions: the log asks others than its evaluator names"
        elif not run.broke_off and evaluator.task_digest != run.task_digest:
            yield "the task: the log has another version or other settings than its evaluator"
        if run.size_is_own_word and not all(table["sizeIsOwnWord"] for table in tables):
            yield "the size: signed as planned, and the log lists only what ran"
        if self.attempt.imported and self.attempt.imported["series"] != run.series:
            yield f"the series: the log's is {run.series}"
        if len(evaluator.thresholds_by_scorer) < 2 and run.labels:
            checks = {check["id"] for check in self.account.profile()["checks"]}
            for table in (table for table in tables if table["checkId"]):
                for name in table["ids"]:
                    if (label := run.labels.get(name)) in checks and label != table["checkId"]:
                        yield f"{name}: signed under {table['checkId']}, and the log has {label}"

    def _in_tables(self) -> list[Scored]:
        tables = self.account.tables(self.attempt)
        return [(table["scorer"], item) for table in tables for item in items_in(table)]

    def _as_tabled(self, run: LoggedRun) -> list[Scored]:
        """`--scorer` may name a part of a score that a run which broke off never showed."""
        results = {each.scorer: each for each in run.results}
        for name in self.evaluator.thresholds_by_scorer.keys() - results.keys():
            if whole := run.unscored_whole(name):
                results[name] = whole
        return [
            (scorer, item._replace(execution=execution_mark(mark)) if mark else item)
            for scorer, each in results.items()
            for item in each.items
            for mark in (item.execution,)
        ]

    def _in_lists(self) -> list[Scored]:
        rules = self.evaluator.score_rules
        return [
            (
                rules[check].scorer if check in rules else check,
                _listed(item),
            )
            for check, items in self.account.listed_items(self.attempt).items()
            for item in items
        ]

    def _as_listed(self, run: LoggedRun) -> ListedReading:
        by_scorer = {each.scorer: each for each in run.results}
        results = [
            (scorer, _listed(item.reported(least)))
            for scorer, least in dict(self.evaluator.score_rules.values()).items()
            if (found := by_scorer.get(scorer) or (scorer and run.unscored_whole(scorer)))
            for item in found.items
        ]
        return ListedReading(RunFacts.of(run), results)


def _listed(item: ReportedItem) -> ItemResult:
    outcome = "scored" if item["outcome"] == "abstain" else item["outcome"]
    edited, execution = item.get("edited", False), item.get("execution")
    return ItemResult(item["id"], outcome, item["epoch"], edited=edited, execution=execution)
