"""How the first release read a log, mistakes included. Frozen: signed imports are held to it.

It only tells a misreading from a forgery. Nothing is ever recorded from it.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....ledger.format.times import to_time
from ....ledger.machine.files import open_text
from ....projections.campaigns.items import ItemResult, Outcome
from ....projections.campaigns.rereading import ListedReading, RunFacts
from .eval_logs import fingerprint, one_line, require_within_limit
from .inspect_ai.files import parts
from .streaming import first_at, top_level_names, values_at

Thresholds = Mapping[str, Fraction | None]

# It checked a member only by using it, and refused the log on any of these.
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
_GRADES = {"C": Fraction(1), "P": Fraction(1, 2), "I": Fraction(0), "N": Fraction(0)}
_WORST_FIRST: dict[str, Outcome] = {"failure": "fail", "error": "error", "skipped": "missing"}
_EARLIEST_ZONE = timezone(timedelta(hours=14))
_PROMPTFOO_ERROR = 2


def first_readings(path: Path, log_format: str, thresholds: Thresholds) -> list[ListedReading]:
    """Return one for each provider in the log, or none if the first release refused it."""
    with suppress(RefusedError, ParseError, *_MISSHAPEN):
        return list(_READERS[log_format](path, thresholds))
    return []


def _inspect(path: Path, thresholds: Thresholds) -> Iterator[ListedReading]:
    header = next(samples := parts(path))
    spec, found, starts, ends = header["eval"], {}, list[str](), list[str]()
    for sample in samples:
        slot = one_line(sample["id"]), int(sample["epoch"])
        found[slot] = dict(_inspect_results(sample, *slot, thresholds))
        require_within_limit(len(found))
        starts += filter(None, [sample.get("started_at")])
        ends += filter(None, [sample.get("completed_at")])
    ids = spec["dataset"].get("sample_ids") or ()
    epochs = int((spec.get("config") or {}).get("epochs") or 1)
    require_within_limit(len(ids) * epochs)
    planned = {(one_line(name), epoch) for name in ids for epoch in range(1, epochs + 1)}
    results = [
        (scorer, found[name, epoch][scorer])
        if (name, epoch) in found
        else (scorer, ItemResult(name, "missing", epoch))
        for scorer in thresholds
        for name, epoch in sorted(planned | found.keys())
    ]
    run = one_line(spec.get("eval_id") or f"{spec['run_id']}/{spec['task_id']}")
    began = min(map(to_time, [spec["created"], *starts]))
    ended = max([began, *map(to_time, ends)])
    broke_off, model = header.get("status") != "success", one_line(spec["model"], 64)
    yield ListedReading(RunFacts([run], began, ended, False, broke_off, model), results)


def _inspect_results(
    sample: Json, name: str, epoch: int, thresholds: Thresholds
) -> Iterator[tuple[str, ItemResult]]:
    scores, values = sample.get("scores") or {}, dict[str, Any]()
    for scorer, score in scores.items():
        if isinstance(score["value"], dict):
            values |= {f"{scorer}.{key}": value for key, value in score["value"].items()}
        else:
            values[scorer] = score["value"]
    is_void = sample.get("error") or sample.get("invalidation")
    edited = any(score.get("history") for score in scores.values())
    execution = one_line(sample["uuid"], 32) if sample.get("uuid") else None
    for scorer, least in thresholds.items():
        outcome = _inspect_outcome(None if is_void else values.get(scorer), least)
        yield scorer, ItemResult(name, outcome, epoch, edited=edited, execution=execution)


def _inspect_outcome(value: Any, least: Fraction | None) -> Outcome:
    if value is None:
        return "error"
    if least is None:
        if not (isinstance(value, bool) or value in ("C", "I")):
            raise RefusedError("a score is neither right nor wrong")
        return "pass" if value in (True, "C") else "fail"
    number = _GRADES.get(value) if isinstance(value, str) else value
    if not isinstance(number, int | Decimal | Fraction):
        return "error"
    return "pass" if number >= least else "fail"


def _junit(path: Path, _thresholds: Thresholds) -> Iterator[ListedReading]:
    marks: dict[str, set[str]] = {}
    suites, stamps, broke_off = set(), set(), False
    for element in _suites_and_cases(path):
        if element.tag != "testcase":
            stamps.add(element.get("timestamp"))
            suites.add(element.get("name") if element.tag == "testsuite" else None)
            continue
        name = one_line("::".join(filter(None, map(element.get, ("classname", "name")))))
        own = marks.setdefault(name, set())
        own.update(_WORST_FIRST.keys() & {child.tag for child in element})
        own.update(["skipped"] if element.get("status") in ("notrun", "disabled") else [])
        require_within_limit(len(marks))
        broke_off |= element.find("error[@message='collection failure']") is not None
    results = [
        (None, ItemResult(name, next((v for k, v in _WORST_FIRST.items() if k in own), "pass")))
        for name, own in sorted(marks.items())
    ]
    moments = [datetime.fromisoformat(stamp) for stamp in stamps if stamp]
    times = sorted(to_time(at.replace(tzinfo=at.tzinfo or _EARLIEST_ZONE)) for at in moments)
    # Without a time, a run was named by its items, which are compared in any case.
    names = [fingerprint([times, sorted(filter(None, suites))])[:32]] if times else None
    began, ended = min(times, default=None), max(times, default=None)
    zone_unknown = any(not moment.tzinfo for moment in moments)
    yield ListedReading(RunFacts(names, began, ended, zone_unknown, broke_off), results)


def _suites_and_cases(path: Path) -> Iterator[Element]:
    with path.open("rb") as binary:
        is_wide = b"\0" in binary.peek(4)[:4]
        with open_text(path) if is_wide else nullcontext(binary) as file:
            for _, element in ElementTree.iterparse(file, forbid_dtd=True):
                if element.tag in ("testsuites", "testsuite", "testcase"):
                    yield element
                    element.clear()


def _promptfoo(path: Path, _thresholds: Thresholds) -> Iterator[ListedReading]:
    sign = next((name for name in top_level_names(path) if name in ("evalId", "testIdx")), None)
    began = to_time(first_at(path, "results.timestamp")) if sign == "evalId" else None
    by_provider: dict[str, list[tuple[tuple[str, int, int], Outcome, str]]] = {}
    for number, row in enumerate(values_at(path, "results.results.item" if began else ""), 1):
        require_within_limit(number)
        case = row.get("testCase") or {}
        test = fingerprint([row.get("promptId"), row.get("vars"), case.get("assert")])
        place = row.get("repeatGroupId") or f"test-{test[:12]}"
        name = one_line(f"{case.get('description') or 'test'} ({place}, {row['promptId']:.8})")
        outcome: Outcome = "pass" if row["success"] is True else "fail"
        outcome = "error" if row.get("failureReason") == _PROMPTFOO_ERROR else outcome
        order = name, int(row.get("repeatIndex") or 0), int(row["testIdx"])
        provider = row["provider"].get("label") or row["provider"]["id"]
        by_provider.setdefault(provider, []).append((order, outcome, one_line(row["id"], 36)))
    for provider, rows in by_provider.items():
        epochs, results = Counter[str](), []
        for (name, _, _), outcome, execution in sorted(rows, key=lambda each: each[0]):
            epochs[name] += 1
            results.append((None, ItemResult(name, outcome, epochs[name], execution=execution)))
        run = fingerprint(sorted(execution for _, _, execution in rows))[:32]
        facts = RunFacts([run], began, began, False, False, one_line(provider, 64))
        yield ListedReading(facts, results)


_READERS: dict[str, Callable[[Path, Thresholds], Iterator[ListedReading]]] = {
    "inspect-ai": _inspect,
    "junit": _junit,
    "promptfoo": _promptfoo,
}
