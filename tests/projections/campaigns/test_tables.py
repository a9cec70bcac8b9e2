"""Result tables give back what went in, and a false one is noticed."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kya.commands import Run
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.operations.replay import campaign_summary
from kya.ledger.format.canonical import canon, sha256
from kya.ledger.format.shapes import ShapeError
from kya.ledger.records.result_tables import RESULT_TABLE_SHAPE
from kya.projections.campaigns.items import (
    IN_A_RECEIPT,
    ItemResult,
    execution_mark,
    slots_digest,
    tally_outcomes,
)
from kya.projections.campaigns.logged_runs import ScorerItems
from kya.projections.campaigns.tables import items_in, judged_counts, tables_of
from tests.ledger.support import hashed, key
from tests.projections.campaigns.test_items import EVALUATOR
from tests.world import CHECKS, PASSING

ITEMS = st.builds(
    ItemResult,
    id=st.text('aé",\\\U0001f600', min_size=1, max_size=4),
    outcome=st.sampled_from(list(IN_A_RECEIPT)),
    epoch=st.integers(1, 3),
    score=st.sampled_from(
        [None, *map(Decimal, ["0", "1", "-2.50", "1E+30", "1E-9", "0.3333333333333333"])]
    ),
    edited=st.booleans(),
    execution=st.sampled_from([None, "one", "two"]),
    earlier_errors=st.integers(0, 2),
    duration_ms=st.none() | st.floats(0, 1e9),
    cost_usd=st.none() | st.floats(0, 1e6),
)


def packed(items):
    results = ScorerItems("s", "c", "", items)
    return list(tables_of(results, hashed("plan"), "a-001", size_is_own_word=False))


@settings(max_examples=60, deadline=None)
@given(st.lists(ITEMS, min_size=1, max_size=12), st.sampled_from([None, Fraction(1, 3)]))
def test_a_table_gives_back_its_items(items, least):
    [table] = packed(items)
    RESULT_TABLE_SHAPE.check(table)
    marked = [i._replace(execution=i.execution and execution_mark(i.execution)) for i in items]
    assert items_in(table) == marked
    counted = tally_outcomes(judged_counts(table, least))
    assert counted == tally_outcomes(item.judged(least) for item in items)


def test_long_ids_are_split_over_records_that_fit():
    items = [ItemResult(f"{number}{'é' * 110}", "pass") for number in range(12_000)]
    tables = packed(items)
    assert all(map(canon, tables))
    assert [item for table in tables for item in items_in(table)] == items


@pytest.mark.parametrize("name", ["plain", 'é"\\', "\ud800"])
def test_the_digest_of_the_items_is_over_canonical_lines(name):
    lines = sorted(canon([name, epoch]) + b"\n" for epoch in (10, 2))
    assert slots_digest([(name, 2), (name, 10)]) == sha256(b"".join(lines)).hex()


@pytest.mark.parametrize(
    "fault",
    [
        *({"ids": ids} for ids in (["a", ""], ["a", 1], ["a", "b\n"], "ab", ["a", "b" * 257])),
        *({"outcomes": outcomes} for outcomes in ("P", "PX")),
        *({"scores": scores} for scores in ("1", "1,A", "1,NaN", "1,1e99999", "1, 2")),
        {"epochs": "1,0"},
        {"executions": "abcdefg"},
        {"durationsMs": "1,-1"},
        {"durationsMs": "1,1e999"},
    ],
)
def test_a_misshapen_table_is_refused(fault):
    [table] = packed([ItemResult("a", "pass"), ItemResult("b", "pass")])
    with pytest.raises(ShapeError):
        RESULT_TABLE_SHAPE.check(table | fault)


class Logged:
    size_is_own_word = False

    def __init__(self, results):
        self.results = results


BOTH = [ItemResult("i0", "pass"), ItemResult("i1", "pass")]
FIRST, SECOND = (ScorerItems(None, check, "", BOTH) for check in CHECKS)


@pytest.mark.parametrize(
    ("results", "problem"),
    [
        ([FIRST, SECOND], None),
        ([FIRST, replace(SECOND, items=[BOTH[0], ItemResult("i1", "fail")])], "do not give"),
        ([FIRST, replace(SECOND, items=BOTH[:1])], "do not give"),
        ([FIRST, replace(SECOND, scorer="kinder")], "not of the scorer"),
        ([FIRST, SECOND, ScorerItems("tone", None, "", BOTH[:1])], "do not all have"),
    ],
)
def test_tables_must_bear_out_the_receipts_and_the_plan(world, results, problem):
    writer = world.writer(campaign := world.plan(evaluator=EVALUATOR))
    signer = records_for(writer.account(), writer.start().attempt, key("assessor"))
    ending = signer.ending("completed", None, Run(PASSING), world.clock(), Logged(results))
    world.ledger.append(ending)
    found = [each["problem"] for each in campaign_summary(world.ledger, campaign).json["conflicts"]]
    assert [problem in each for each in found] == ([True] if problem else [])


def test_a_table_is_spelled_one_way_and_says_nothing_twice():
    def columns(*cells, **members):
        items = [ItemResult("i", outcome, 1, n and Decimal(n), **members) for outcome, n in cells]
        [table] = packed(items)
        return dict(list(table.items())[7:])

    plain = ("pass", "1"), ("fail", "0"), ("pass", None), ("fail", None), ("error", None)
    assert columns(*plain) == {"outcomes": "CIPFE"}
    assert columns(*plain[:3], ("scored", "0")) == {"outcomes": "CIPS", "scores": ",,,0"}
    assert columns(*[("scored", "0.5")] * 3)["scores"] == "0.5,0.5,0.5"
    assert columns(*[("scored", "0.5")] * 4)["commonScores"] == ["0.5"]


def test_a_whole_amount_comes_back_whole_and_a_table_may_fill_its_record(monkeypatch):
    items = [ItemResult(name, "pass", duration_ms=3) for name in "ab"]
    [table] = packed(items)
    assert repr(items_in(table)[0].duration_ms) == "3"
    monkeypatch.setattr("kya.projections.campaigns.tables.MAX_BYTES", len(canon(table)) + 4096)
    assert packed(items) == [table]
