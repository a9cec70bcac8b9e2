"""Record one's own loop: open a run with its item ids, report each score, and leave the block."""

import json
import signal
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from typing import NoReturn, SupportsFloat
from uuid import uuid4

from msgspec.structs import asdict

from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.ledger import Ledger
from ....projections.campaigns.evaluators import ScoreRule
from ....projections.campaigns.logged_runs import OWN_LOOP, LoggedRun
from ....projections.evidence.builds import UNSPECIFIED
from ...connectors.logs.eval_logs import (
    EvalLog,
    Item,
    ItemOutcome,
    ScoredItems,
    fingerprint,
    questions_digest,
    require_within_limit,
)
from ...connectors.logs.recordable import recordable
from .planned_runs import DEFAULT_TIME_ALLOWED, RunWriter

ItemId = str | int


class OpenRun:
    """Each item is reported once in each epoch, from any thread. One that is not is missing."""

    def __init__(self, ids: Iterable[ItemId], epochs: int) -> None:
        names = Counter(map(str, ids))
        if not names or epochs < 1:
            raise RefusedError("a run needs at least one item, and one epoch")
        if twice := [name for name, count in names.items() if count > 1]:
            raise RefusedError(f"the item {twice[0]} is listed twice; to repeat items, give epochs")
        require_within_limit(len(names) * epochs)
        slots = ((name, epoch) for name in names for epoch in range(1, epochs + 1))
        self._items = {(name, epoch): Item(name, "missing", epoch) for name, epoch in slots}
        self._lock, self._is_open = threading.Lock(), True

    @property
    def counts(self) -> dict[str, int]:
        """The items so far: planned, pass, fail, scored, error and missing."""
        found = Counter(item.outcome for item in self._items.values())
        outcomes: tuple[ItemOutcome, ...] = ("pass", "fail", "scored", "error", "missing")
        return {"planned": len(self._items), **{name: found[name] for name in outcomes}}

    def score(self, item: ItemId, value: bool | SupportsFloat, *, epoch: int = 1) -> None:
        """True passes and False fails. A number is judged by the policy's `pass_score`."""
        if not isinstance(value, SupportsFloat):
            raise RefusedError(f"the score of {item} is {value!r:.40}, and not a bool or a number")
        # NumPy's booleans are no `bool`, but they print as one.
        if (text := str(value)) in ("True", "False"):
            is_right = text == "True"
            self._take(Item(str(item), "pass" if is_right else "fail", epoch, Decimal(is_right)))
            return
        number = Decimal(value if isinstance(value, int | Decimal) else repr(float(value)))
        if number.is_finite():
            self._take(Item(str(item), "scored", epoch, number))
        else:
            self.error(item, epoch=epoch)

    def error(self, item: ItemId, *, epoch: int = 1) -> None:
        """The item could not be scored. That is no pass."""
        self._take(Item(str(item), "error", epoch))

    def _take(self, item: Item) -> None:
        with self._lock:
            planned = self._items.get((item.id, item.epoch))
            if not self._is_open:
                raise RefusedError(f"the run has ended, so {item.id} cannot be recorded")
            if not planned:
                raise RefusedError(f"the plan has no item {item.id} in epoch {item.epoch}")
            if planned.outcome != "missing":
                raise RefusedError(f"{item.id} already has a result in epoch {item.epoch}")
            self._items[item.id, item.epoch] = item

    def _close(self) -> list[Item]:
        with self._lock:
            self._is_open = False
        return list(self._items.values())


@contextmanager
def record_run(
    ledger: Ledger,
    items: Iterable[ItemId] | Mapping[ItemId, object],
    *,
    agent: str,
    task: str,
    agent_version: str | None = None,
    scorer: str = "score",
    model: str = UNSPECIFIED,
    epochs: int = 1,
    deadline: timedelta = DEFAULT_TIME_ALLOWED,
    key: SigningKey | None = None,
) -> Iterator[OpenRun]:
    """Commit the items on entering the block, and their results on leaving it, however that is.

    If `items` maps each id to its question, as JSON, the digest of the questions is recorded too.
    """
    ledger.require_writable()
    if isinstance(items, str) or not (task.strip() and scorer.strip()):
        raise RefusedError("a run needs a list of item ids, a task's name and a scorer's name")
    run, name = OpenRun(items, epochs), uuid4().hex
    planned = ScoredItems(scorer, str(ScoreRule(scorer, None)), list(run._items.values()))
    log = EvalLog(
        run=name,
        series=name,
        task=task.strip(),
        task_digest=fingerprint(scorer),
        questions=_questions(items) if isinstance(items, Mapping) else None,
        scored=[planned],
        started_at=None,
        ended_at=None,
        model=model,
    )
    key = key or ledger.keys.load()
    writer = RunWriter(
        ledger=ledger, key=key, agent=agent, version=agent_version, time_allowed=deadline
    )
    begun = writer.plan(_as_run(log), f"{log.task}: {len(planned.items)} item(s)")
    try:
        with _sigterm_as_exit():
            yield run
    except BaseException as error:
        log = replace(log, broke_off=f"the loop was stopped by {type(error).__name__}")
        raise
    finally:
        results = run._close()
        original = json.dumps(list(map(asdict, results)), default=str).encode()
        writer.fill(
            begun, _as_run(replace(log, scored=[replace(planned, items=results)])), original
        )


def _as_run(log: EvalLog) -> LoggedRun:
    return recordable(log, OWN_LOOP)


def _questions(by_id: Mapping[ItemId, object]) -> str:
    try:
        return questions_digest(fingerprint([str(name), asked]) for name, asked in by_id.items())
    except (TypeError, ValueError):
        raise RefusedError(
            "each item's question must be JSON: text, numbers, lists, dicts"
        ) from None


@contextmanager
def _sigterm_as_exit() -> Iterator[None]:
    """By default SIGTERM leaves no block. A program's own handler stays."""

    def leave(number: int, _frame: object) -> NoReturn:
        raise SystemExit(128 + number)

    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
