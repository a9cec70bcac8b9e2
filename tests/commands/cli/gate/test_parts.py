"""Tests that run in parts under one task's name: shards, or unit and integration tests."""

from itertools import count
from pathlib import Path

import pytest

from kya.ledger.format.times import DAY, millis
from tests.logs import hours_ago

AGENT = ("--agent", "bot")
GATE = ("check", "--subject", "bot@2", "--policy", "kya.toml", "--pin", "gate.pin")
CHILDREN = {"P": "", "E": "<error/>", "F": "<failure/>", "S": "<skipped/>"}
UNLOADED = '<testcase classname="" name="{}"><error message="collection failure"/></testcase>'
NO_CLASS = '<testcase classname="{}" name="initializationError"><error/></testcase>'


def cases(file, marks):
    return "".join(
        f'<testcase classname="{file}" name="test_{n}">{CHILDREN[mark]}</testcase>'
        for n, mark in enumerate(marks)
    )


UNIT, SLOW = cases("tests.unit", "PPPPP"), cases("tests.slow.Suite", "PP")


@pytest.fixture
def ran(kya):
    """Import each report by itself, as the jobs of a pipeline do."""
    kya("init")
    kya("pin", "--out", "gate.pin")
    hours = count(40, -1)

    def ran(version, *reports):
        for report in reports:
            suite = f'<testsuite name="pytest" timestamp="{hours_ago(next(hours))}">'
            Path("r.xml").write_text(f"<testsuites>{suite}{report}</testsuite></testsuites>")
            kya("import", "r.xml", *AGENT, "--agent-version", version)

    return ran


def drafted_from(kya, ran, *reports):
    ran("1", *reports)
    return kya("policy", "draft", *AGENT, "--out", "kya.toml").out


@pytest.mark.parametrize(("first", "second"), [(UNIT, SLOW), (SLOW, UNIT)])
def test_a_draft_requires_every_part(kya, ran, first, second):
    assert "7 of 7" in drafted_from(kya, ran, UNIT, SLOW)
    ran("2", first, first)
    assert "of the 7 items" in kya(*GATE, code=2).out
    ran("2", second)
    kya(*GATE)


def test_shards_may_be_cut_another_way(kya, ran):
    drafted_from(kya, ran, UNIT + cases("a", "P"), SLOW + cases("b", "PP"))
    ran("2", UNIT + SLOW + cases("a", "P"), cases("b", "PP"))
    kya(*GATE)


def test_a_part_may_skip_what_it_skipped_for_the_draft(kya, ran):
    drafted_from(kya, ran, UNIT, cases("gpu", "PS"))
    ran("2", UNIT, cases("gpu", "PS"))
    kya(*GATE)


def test_the_total_can_be_set(kya, ran):
    drafted_from(kya, ran, UNIT)
    ran("2", UNIT)
    kya("policy", "set", "kya.toml", "--task", "pytest", "--total-items", "6")
    assert "only 5 of the 6 items" in kya(*GATE, code=2).out


@pytest.mark.parametrize("parts", [[UNIT], [UNIT, SLOW]], ids=["unforeseen", "drafted"])
@pytest.mark.parametrize(
    "broken",
    [
        cases("tests.slow.Suite", "EE"),
        cases("tests.slow.Suite", "SS"),
        UNLOADED.format("tests.slow"),
        NO_CLASS.format("tests.slow.Suite"),
    ],
    ids=["errors", "skips", "file", "class"],
)
def test_only_its_own_tests_clear_a_part_that_gave_no_results(kya, ran, parts, broken):
    drafted_from(kya, ran, *parts)
    ran("2", UNIT, broken, UNIT)
    assert "not passed: tests.slow" in kya(*GATE, code=2).out
    ran("2", SLOW)
    kya(*GATE)


def test_a_rerun_without_the_file_that_did_not_load_is_no_pass_until_that_is_waived(kya, ran):
    drafted_from(kya, ran, UNIT)
    ran("2", UNIT + UNLOADED.format("tests.un"), UNIT)
    [requirement] = kya(*GATE, "--json", code=2).json["requirements"]
    assert requirement["notPassed"] == [{"id": "tests.un", "outcome": "error"}]
    kya("policy", "waive", "kya.toml", requirement["pool"]["runList"][0]["seq"], "--reason", "gone")
    kya(*GATE)


def test_a_yes_lapses_with_its_oldest_part(kya, ran):
    drafted_from(kya, ran, UNIT, SLOW)
    ran("2", SLOW, UNIT, UNIT)
    verdict = kya(*GATE, "--json").json
    oldest = verdict["requirements"][0]["pool"]["runList"][0]["ranAt"]
    assert millis(verdict["validUntil"]) - millis(oldest) == 30 * DAY
