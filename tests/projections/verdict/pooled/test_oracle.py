"""The product and the oracle give the same status and counts, and the rule's promises hold."""

from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest

from kya.commands.operations.slices import slice_needs
from kya.ledger import Ledger, canon
from kya.projections.verdict import pooling
from tests.projections.verdict.pooled import oracle
from tests.projections.verdict.pooled.histories import draw_bar, draw_history, draw_run
from tests.projections.verdict.pooled.oracle import EDITED, FAIL, PASS, is_whole, judge, origin
from tests.projections.verdict.pooled.staging import StagedHistory
from tests.torture.scale import SEED, sized


def seeds(short, full):
    return pytest.mark.parametrize("seed", range(sized(short, full)))


@pytest.fixture
def random(request, seed):
    return Random(f"{request.node.originalname} {SEED} {seed}")


@pytest.fixture
def staging(tmp_path_factory):
    return lambda: StagedHistory(tmp_path_factory.mktemp("pooled"))


def draw(random, bars=8):
    task, history = draw_history(random)
    return history, [draw_bar(random, task) for _ in range(bars)]


@seeds(6, 500)
def test_the_product_agrees_with_the_oracle_whatever_the_order_of_import(random, staging):
    history, bars = draw(random)
    arrivals = [*history, random.choice(history)]  # one log comes twice
    random.shuffle(arrivals)
    with staging() as staged:
        found = staged.add(*arrivals).answers(bars)
    for bar, answer in zip(bars, found, strict=True):
        assert answer == judge(history, bar, "2"), (bar, history)


@seeds(1, 100)
def test_other_builds_that_fell_short_are_counted(random, staging):
    history, bars = draw(random, 4)
    history = [replace(run, version=random.choice("13")) for run in history if not run.resumes]
    with staging() as staged:
        staged.add(*history)
        for bar in bars:
            short = sum(oracle.fell_short(history, bar, version) for version in "13")
            assert staged.verdict([bar]).json["otherBuildsFellShort"] == short, (bar, history)


@seeds(1, 100)
def test_the_order_of_import_does_not_matter(random, staging):
    history, bars = draw(random, 4)
    with staging() as forwards, staging() as backwards:
        forwards.add(*history)
        backwards.add(*reversed(history))
        assert list(map(_unnumbered, forwards.verdict(bars).json["requirements"])) == list(
            map(_unnumbered, backwards.verdict(bars).json["requirements"])
        )


@seeds(1, 150)
def test_no_added_failure_turns_a_no_into_a_yes(random, staging):
    history, bars = draw(random)
    worse = history
    for _ in range(random.randint(1, 3)):
        run = random.choice(worse)
        worse = _with_failure(worse, run, random.randrange(len(run.results)))
    with staging() as before, staging() as after:
        _none_became_met(before.add(*history).answers(bars), after.add(*worse).answers(bars))


@seeds(1, 150)
def test_no_run_that_is_not_whole_turns_a_no_into_a_yes(random, staging):
    history, bars = draw(random, 6)
    with staging() as staged:
        before = staged.add(*history).answers(bars)
        # Odd hours are the history's, and the smoke run has the second.
        for hours_ago in random.sample(range(4, history[0].hours_ago + 12, 2), 3):
            run = draw_run(random, hours_ago, bars[0].task)
            run = replace(run, version="2", corrected=random.random() < 0.5)
            after = staged.add(run).answers(bars)
            flawed = [place for place, bar in enumerate(bars) if not is_whole(run, bar)]
            _none_became_met([before[n] for n in flawed], [after[n] for n in flawed])
            before = after


@seeds(1, 100)
def test_a_slice_gives_the_whole_ledgers_answer(random, staging):
    history, bars = draw(random, 3)
    history.append(replace(draw_run(random, 4, bars[0].task), version="1"))
    with staging() as staged:
        world, out = staged.add(*history).world, staged.folder / "slice.jsonl"
        world.ledger.export(out, slice_needs("bot@2", None))
        with Ledger(out, clock=world.clock) as cut:
            assert canon(staged.verdict(bars, ledger=cut).json) == canon(staged.verdict(bars).json)


@seeds(1, 50)
def test_a_collapse_is_found_under_any_choice_of_the_runs_that_are_not_whole(random):
    """This skips the ledger, since few histories are long enough to hide a collapse."""
    outcomes = set()
    for _ in range(300):
        bar = Fraction(random.choice(["0.5", "0.75", "0.85", "0.9", "1"]))
        runs = []
        for _ in range(random.randint(1, 7)):
            items, whole = random.choice([4, 12, 16, 36, 50, 100]), random.random() < 0.5
            passed = round(items * bar + random.gauss(-0.6, 1.2) * items**0.5 * 0.4)
            passed = max(0, min(items, passed))
            if whole or passed < bar * items:
                runs.append(oracle.Tally(passed, items, whole))
        counted = [pooling.CountedRun(pooling.Tally(*run[:2]), run.whole) for run in runs]
        expected = oracle.has_collapsed(runs, bar)
        assert bool(pooling.collapse(counted, bar)) == expected, (bar, runs)
        outcomes.add(expected)
    assert outcomes == {False, True}


def _none_became_met(before, after):
    for old, new in zip(before, after, strict=True):
        assert old.status == "met" or new.status != "met", (old, new)


def _with_failure(history, spoiled, place):
    """Fail one item that passed, also in every retry that copied it."""
    source, changed = origin(spoiled, place), {None: None}
    for run in history:
        results = list(run.results)
        if place < len(results) and origin(run, place) == source:
            result = results[place]
            results[place] = FAIL if result in (PASS, EDITED) else result
            results[place] = 0.1 if isinstance(result, float) else results[place]
        changed[run] = replace(run, results=tuple(results), resumes=changed[run.resumes])
    return [changed[run] for run in history]


def _unnumbered(requirement):
    """Leave out the members that say where a record lies in its ledger."""
    if isinstance(requirement, list):
        return list(map(_unnumbered, requirement))
    if isinstance(requirement, dict):
        kept = (name for name in requirement if name not in ("seq", "record"))
        return {name: _unnumbered(requirement[name]) for name in kept}
    return requirement
