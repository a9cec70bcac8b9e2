"""The id by which a ledger knows a JUnit run. Ledgers hold these, so the recipes cannot change."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from json.encoder import encode_basestring_ascii
from operator import attrgetter
from xml.etree.ElementTree import Element

from ..eval_logs import Item, ItemOutcome, fingerprint, list_fingerprint, one_line
from .cases import JunitCase
from .times import Stamp

_MARKS: dict[str, ItemOutcome] = {"failure": "fail", "error": "error", "skipped": "missing"}
_WORST_FIRST = (*_MARKS.values(), "pass")
_NOT_RUN = ("notrun", "disabled")


def dated_run(stamps: Iterable[Stamp], suite_names: Sequence[str]) -> str:
    return fingerprint([sorted(stamp.time for stamp in stamps), suite_names])[:32]


def undated_run(items: Iterable[Item]) -> str:
    """Without a time, only its results tell one run from another."""
    in_order = sorted(items, key=attrgetter("epoch"))
    in_order.sort(key=lambda item: one_line(item.id))
    return list_fingerprint(map(_result, in_order))[:32]


class FirstReading:
    """The first release took all cases of one name for one test, and read nothing else."""

    def __init__(self) -> None:
        self._cases: list[JunitCase] = []
        self._outcomes: list[ItemOutcome] = []

    def take(self, element: Element, case: JunitCase) -> None:
        outcome: ItemOutcome = "missing" if element.get("status") in _NOT_RUN else "pass"
        if len(element):
            marked = (_MARKS.get(child.tag, outcome) for child in element)
            outcome = min(marked, key=_WORST_FIRST.index)
        self._cases.append(case)
        self._outcomes.append(outcome)

    def items(self) -> Iterable[Item]:
        tests: dict[str, Item] = {}
        last: dict[str, ItemOutcome] = {}
        for case, own in zip(self._cases, self._outcomes, strict=True):
            name, outcome, reruns, took = case.name, own, case.reruns, case.milliseconds
            if earlier := tests.get(name):
                outcome = min(own, earlier.outcome, key=_WORST_FIRST.index)
                reruns += earlier.earlier_errors + (last.get(name, earlier.outcome) == "pass")
                took += earlier.duration_ms or 0
                last[name] = own
            tests[name] = Item(name, outcome, earlier_errors=reruns, duration_ms=took)
        return tests.values()


def _result(item: Item) -> str:
    """Spell it as `fingerprint` would, which takes three times as long."""
    took, errors = _duration(item.duration_ms or 0), item.earlier_errors
    earlier = f'"earlierErrors": {errors}, ' if errors else ""
    name = encode_basestring_ascii(one_line(item.id))
    return f'{{{took}{earlier}"epoch": {item.epoch}, "id": {name}, "outcome": "{item.outcome}"}}'


@lru_cache(maxsize=4096)
def _duration(milliseconds: float) -> str:
    took = round(float(milliseconds), 3)
    return f'"durationMs": {took}, ' if took <= 1e9 else ""
