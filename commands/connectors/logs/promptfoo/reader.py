"""Read promptfoo's results: one item for each planned test, prompt and repeat."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from .....ledger.format.errors import RefusedError
from ..eval_logs import (
    EvalLog,
    FileSigns,
    Item,
    LogReader,
    ReadOptions,
    ScoredItems,
    fingerprint,
    one_line,
    require_within_limit,
)
from ..settings import weighted_digest
from .files import DOCUMENT_SIGNS, ROW_SIGN, read_results
from .plan import ConfigTests, PlannedTest, PromptfooPlan, paired, plan_of
from .providers import PromptColumn, chosen_provider
from .rows import ResultRow

_RULE = "promptfoo reports success"


@dataclass
class _Accounting:
    """One provider's items, and by position the digests of their questions."""

    plan: PromptfooPlan
    items: list[Item] = field(default_factory=list)
    epochs: Counter[str] = field(default_factory=Counter)
    questions: dict[int, str] = field(default_factory=dict)
    holds_questions: bool = True
    unrun: int = 0

    def take(self, column: PromptColumn) -> None:
        planned = [test for test in self.plan.tests if column.runs(test)]
        require_within_limit(len(self.items) + len(planned))
        rows = _in_order(column.rows)
        pairs = paired(planned, rows)
        places = _places(rows)
        for row in rows:
            self._add(_fresh(row), row.description, places[id(row)], column)
        ran = {test.first: pairs[test.position] for test in planned if test.position in pairs}
        unplanned = {id(row): row for row in rows}
        for test in planned:
            if row_of_test := pairs.get(test.position):
                del unplanned[id(row_of_test)]
                self._ask(test.position, test if test.is_transformed else row_of_test)
                continue
            repeat = ran.get(test.first)
            place = places[id(repeat)] if repeat else test.repeat_group or f"test-{test.first}"
            self._add(Item("", "missing"), test.description, place, column)
            self._ask(test.position, test)
            self.unrun += 1
        for number, row in enumerate(unplanned.values(), 1):
            self._ask(-number, row)

    def _add(self, item: Item, description: str | None, place: str, column: PromptColumn) -> None:
        name = f"{description or 'test'} ({place}, {column.prompt_id:.8})"
        self.epochs[name] += 1
        self.items.append(replace(item, id=name, epoch=self.epochs[name]))

    def _ask(self, position: int, test: PlannedTest | ResultRow) -> None:
        self.holds_questions &= test.holds_question
        if test.question:
            self.questions.setdefault(position, test.question)


def read(paths: Sequence[Path], options: ReadOptions) -> EvalLog:
    [path] = paths
    results = read_results(path)
    provider = chosen_provider(results, options.provider)
    rows, plan = provider.rows, plan_of(results.tests, results.options, results.rows)
    results.tests = ConfigTests()  # the plan stands for them, in far less memory
    accounting = _Accounting(plan)
    for column in provider.columns:
        accounting.take(column)
    cached = sum(row.cached and row.item.outcome == "pass" for row in rows)
    # Only a config shows how many tests were still to come.
    cut_short = not plan.is_whole and any(row.fatal for row in results.rows)
    lost = cut_short or (accounting.unrun and not plan.is_whole)
    digest = weighted_digest(accounting.questions.values())
    run = _run_id(rows)
    of_that_name = [row for row in results.rows if row.provider == provider.name]
    merged = run if len(of_that_name) == len(rows) else _run_id(of_that_name)
    return EvalLog(
        run=run,
        series=run,
        former_run=None if merged == run else merged,
        task="promptfoo",
        task_digest=digest,
        questions=digest if accounting.holds_questions and not lost else None,
        scored=[ScoredItems(None, _RULE, accounting.items)],
        size_is_own_word=not plan.is_whole,
        started_at=results.began,
        ended_at=results.began,
        broke_off=_broke_off(accounting.unrun, cut_short, cached),
        model=provider.name,
        config=provider.config,
        notes=list(_notes(rows, cached)),
    )


def _in_order(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """Rows are written as they finish. Version 2 does not number them."""
    return sorted(rows, key=lambda row: (row.position or 0, row.question))


def _places(rows: Sequence[ResultRow]) -> dict[int, str]:
    """Name each row by where its test first comes. A hash would let one confirm a guess at it."""
    firsts: dict[tuple[str | None, str | int], int] = {}
    places = {}
    for number, row in enumerate(rows):
        position = len(firsts) if row.position is None else row.position
        first = firsts.setdefault(
            (row.description, row.question if row.holds_vars else number), position
        )
        places[id(row)] = row.repeat_group or f"test-{first}"
    return places


def _fresh(row: ResultRow) -> Item:
    """A cached answer may be an earlier build's. It can count against this one, never for it."""
    if not row.cached:
        return row.item
    outcome = "missing" if row.item.outcome == "pass" else row.item.outcome
    return replace(row.item, outcome=outcome, score=None)


def _run_id(rows: Sequence[ResultRow]) -> str:
    """Only the rows are used, so that both forms of one run have the same."""
    executions = sorted(one_line(row.item.execution, 36) for row in rows)
    if len(set(executions)) < len(executions):
        raise RefusedError("it holds one row twice")
    return fingerprint(executions)[:32]


def _broke_off(unrun: int, cut_short: bool, cached: int) -> str | None:
    if unrun:
        return f"the run was stopped or filtered, and {unrun} planned item(s) have no row"
    if cut_short:
        return "the provider gave an HTTP error on which promptfoo stops a run"
    return f"{cached} item(s) were answered from the cache, and not run" if cached else None


def _notes(rows: Sequence[ResultRow], cached: int) -> Iterator[str]:
    if cached:
        yield (
            f"{cached} row(s) passed on answers from promptfoo's cache. That is no fresh evidence, "
            "so they count as missing; run it again with --no-cache."
        )
    if edited := sum(row.item.edited for row in rows):
        yield f"{edited} row(s) were rated by hand after the run."
    doubts = Counter(doubt for row in rows if not row.cached for doubt in row.doubts)
    yield from (f"{count} row(s) passed {how}." for how, count in sorted(doubts.items()))


READER = LogReader(
    format="promptfoo",
    title="promptfoo results",
    signs=FileSigns(members=(*DOCUMENT_SIGNS, ROW_SIGN)),
    read=read,
    options=("provider",),
)
