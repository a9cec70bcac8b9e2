"""The pooled rule, by brute force over plain facts. It imports nothing from the product."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

PASS, FAIL, ERROR, SKIP, EDITED = "C", "I", "!", "-", "e"


@dataclass(frozen=True)
class Run:
    """`results` holds a mark or a score for each item that ran. With more `planned`, it broke off.

    A retry holds the scored results of the run that it `resumes`, and runs the other items again.
    """

    hours_ago: int
    results: tuple
    planned: int
    task: str = "refunds"
    version: str = "2"
    signer: str = "self"
    questions: str = "q"
    resumes: "Run | None" = None
    corrected: bool = False
    waived: bool = False


@dataclass(frozen=True)
class Bar:
    task: str = "refunds"
    pass_rate: str = "1"
    pass_score: str | None = None
    confidence: str | None = None
    min_items: int = 1
    questions: tuple[str, int] | None = None
    must_pass: tuple = ()
    may_skip: tuple = ()
    by: str | None = None
    max_days: int = 30
    allow_edits: bool = False


class Tally(NamedTuple):
    passed: int
    counted: int
    whole: bool


class Answer(NamedTuple):
    status: str
    passed: int
    counted: int
    runs: int


def item_name(place):
    return f"item-{place:02}"


def judge(history, bar, version):
    rate, runs = Fraction(bar.pass_rate), _runs_for(history, bar, version)
    taken, tallies, doubted, dated = {}, {}, [], {}
    # A result that a retry copied counts once: in a whole run if it can, and else where it ran.
    for run in sorted(runs, key=lambda run: not is_whole(run, bar)):
        held = {(origin(run, place), place): ok for place, ok in _items(run, bar).items()}
        held = {r: ok for r, ok in held.items() if r not in taken or not is_whole(taken[r], bar)}
        fresh = {result: ok for result, ok in held.items() if result not in taken}
        # A broken retry that falls short makes what it copied as new as itself.
        harms = not is_whole(run, bar) and sum(held.values()) < rate * len(held)
        dated |= {taken[result]: run for result in held if harms and result in taken}
        tally = Tally(sum(fresh.values()), len(fresh), is_whole(run, bar))
        if fresh and (tally.whole or tally.passed < rate * tally.counted):
            tallies[run] = tally
        elif fresh and (harms or (run.corrected and _is_otherwise_whole(run, bar))):
            doubted.append(tally)
        if harms or run in tallies:
            taken |= dict.fromkeys(fresh, run)
    counted = [tallies[run] for run in sorted(tallies, key=lambda r: runs.index(dated.get(r, r)))]
    status = _status_of(counted, bar, _broke_a_must(runs, bar))
    if status == "met" and bar.confidence:  # a correction must not add to the evidence
        needed = 1 / (1 - Fraction(bar.confidence))
        doubted.sort(key=lambda each: (Fraction(each.passed, each.counted), each.counted))
        readings = (counted + doubted[:k] for k in range(len(doubted) + 1))
        is_short = any(_evidence(*_sum(each), rate) < needed for each in readings)
        status = "undecided" if is_short else status
    if status == "met" and _leaves_a_test_out(_recent(history, bar, version), runs, bar):
        status = "absent"
    return Answer(status, *_sum(counted), len(counted))


def _leaves_a_test_out(recent, without_outages, bar):
    """Whether a run that is not whole has no result for a test, and no sound run has one."""

    def lacking(run):
        if run in without_outages and _is_otherwise_whole(run, bar):
            return set()
        marks = enumerate(run.results)
        return {n for n, mark in marks if mark in (ERROR, SKIP) and not _is_excused(mark, n, bar)}

    sound = (run for run in without_outages if not run.corrected)
    done = {place for run in sound for place in set(range(len(run.results))) - lacking(run)}
    return bar.task == "pytest" and any(lacking(run) - done for run in recent)


def fell_short(history, bar, version):
    """With no whole run, a build fell short if what it did score would harm."""
    answer = judge(history, bar, version)
    harms = answer.runs or _broke_a_must(_runs_for(history, bar, version), bar)
    return answer.status == "unmet" or (answer.status == "absent" and bool(harms))


def _runs_for(history, bar, version):
    """A run of nothing but errors was an outage, if a later whole one has results."""
    runs = _recent(history, bar, version)
    working = [run.hours_ago for run in runs if is_whole(run, bar) and not _only_errors(run, bar)]
    last = min(working, default=float("inf"))
    return [run for run in runs if not (_only_errors(run, bar) and run.hours_ago > last)]


def _only_errors(run, bar):
    marks = [mark for n, mark in enumerate(run.results) if not _is_excused(mark, n, bar)]
    return len(marks) > 1 and set(marks) == {ERROR}


def _is_excused(mark, place, bar):
    name = item_name(place)
    return mark == SKIP and _matches(name, bar.may_skip) and not _matches(name, bar.must_pass)


def _recent(history, bar, version):
    return [
        run
        for run in sorted(history, key=lambda run: -run.hours_ago)
        if (run.version, run.task) == (version, bar.task)
        and run.hours_ago < bar.max_days * 24
        and run.signer in ([bar.by] if bar.by else ["self", "independent"])
        and not run.waived
    ]


def _broke_a_must(runs, bar):
    failed = (place for run in runs for place, ok in _items(run, bar).items() if not ok)
    return any(_matches(item_name(place), bar.must_pass) for place in failed)


def origin(run, place):
    """Return the run in which this item really ran."""
    earlier = run.resumes
    if earlier and place < len(earlier.results) and earlier.results[place] != ERROR:
        return origin(earlier, place)
    return run


def _status_of(counted, bar, broke_a_must):
    rate, (passed, items) = Fraction(bar.pass_rate), _sum(counted)
    if not any(run.whole for run in counted):
        return "absent"
    if broke_a_must or passed < rate * items:
        return "unmet"
    if has_collapsed(counted, rate):
        return "unmet"
    if bar.confidence and _evidence(passed, items, rate) < 1 / (1 - Fraction(bar.confidence)):
        return "undecided"
    return "met"


def has_collapsed(counted, rate):
    """Or a run that is not whole, and barely short, could water a collapse down."""
    return any(_collapsed(choice, rate) for choice in _choices(counted))


def is_whole(run, bar):
    return not run.corrected and _is_otherwise_whole(run, bar)


def _is_otherwise_whole(run, bar):
    skipped = [item_name(n) for n, result in enumerate(run.results) if result == SKIP]
    asked = [item_name(n) for n in range(run.planned) if item_name(n) not in skipped]
    rated = bar.pass_score or not any(isinstance(result, float) for result in run.results)
    return (
        len(run.results) == run.planned
        and bar.questions in (None, (run.questions, run.planned))
        and bool(asked)
        and run.planned >= bar.min_items
        and all(_matches(name, bar.may_skip) for name in skipped)
        and not any(_matches(name, bar.must_pass) for name in skipped)
        and all(any(fnmatchcase(name, pattern) for name in asked) for pattern in bar.must_pass)
        and bool(rated)
    )


def _items(run, bar):
    """Say whether each item that the run counts with passed, by its place."""
    passes = {PASS: True, FAIL: False, EDITED: bar.allow_edits}
    if _is_otherwise_whole(run, bar):
        passes[ERROR] = False
    items = {}
    for place, result in enumerate(run.results):
        if result in passes:
            items[place] = passes[result]
        elif isinstance(result, float) and bar.pass_score:
            items[place] = Fraction(str(result)) >= Fraction(bar.pass_score)
    return items


def _choices(counted):
    """Every list that keeps the whole runs, and some of the others."""
    optional = [place for place, run in enumerate(counted) if not run.whole]
    for size in range(len(optional) + 1):
        for dropped in combinations(optional, size):
            yield [run for place, run in enumerate(counted) if place not in dropped]


def _collapsed(runs, t):
    newest = (_sum(runs[-k:]) for k in range(1, len(runs) + 1))
    return any(
        n * t - passes > 0 and (n * t - passes) ** 2 > 9 * n * t * (1 - t) for passes, n in newest
    )


def _evidence(passes, items, t):
    rivals = [t + (1 - t) * j / 10 for j in range(1, 10)]
    return sum((q / t) ** passes * ((1 - q) / (1 - t)) ** (items - passes) for q in rivals) / 9


def _sum(runs):
    return sum(run.passed for run in runs), sum(run.counted for run in runs)


def _matches(name, patterns):
    return any(fnmatchcase(name, pattern) for pattern in patterns)
