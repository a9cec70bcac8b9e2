"""From logs to a drafted policy, and from that to a verdict."""

import tomllib
from fractions import Fraction
from math import comb
from pathlib import Path

import jsonschema_rs
import pytest

from kya.commands import draft_policy
from kya.ledger import Ledger
from kya.ledger.records.structure import GENESIS, GRANT, SEAL
from kya.projections.answers.drafting.chance import chance_of_a_miss
from tests.logs import hours_ago, inspect_log, junit_log

STRUCTURE = (GENESIS, GRANT, SEAL)
HEALTHY = "C" * 18 + "II"


@pytest.fixture
def ran(kya):
    kya("init")

    def importing(log, *flags, version="v1"):
        return kya("import", log, "--agent", "bot", "--agent-version", version, *flags, code=None)

    return importing


def drafted(kya, *flags):
    said = kya("policy", "draft", "--agent", "bot", "--out", "kya.toml", *flags).out
    file = tomllib.loads(Path("kya.toml").read_text())
    return said, file, {each["task"]: each for each in file["require"]}


def statuses(kya, build="bot@v1", code=0):
    verdict = kya("currency", "--subject", build, "--policy", "kya.toml", "--json", code=code).json
    return {each["task"]: each["status"] for each in verdict["requirements"]}


def test_healthy_logs_pass_the_gate_that_was_drafted_from_them(kya, ran):
    ran(inspect_log("a.json", hours_ago(3), HEALTHY))
    ran(junit_log("j.xml", hours_ago(2), passed=5, skipped=["test_gpu[*]"]))
    said, file, tasks = drafted(kya, "--pass-rate", "0.85")
    assert len(tasks["refunds"].pop("questions")) == 64
    refunds = {"task": "refunds", "scorer": "match", "pass_rate": 0.85, "min_items": 20}
    assert tasks["refunds"] == refunds
    assert (tasks["pytest"]["pass_rate"], tasks["pytest"]["min_items"]) == (1, 6)
    assert [each["name"] for each in file["trust"]] == ["assessor"]
    assert "may_skip excuses 1 skipped test(s)" in said and "Check that key" in said
    assert "a true 90%, as this one scored, misses the bar in 13.3% of runs of 20" in said
    jsonschema_rs.validate(kya("schema", "requirements").json, file)
    kya("pin", "--out", "gate.pin")
    kya("check", "--subject", "bot@v1", "--policy", "kya.toml", "--pin", "gate.pin")


@pytest.mark.parametrize(
    "later",
    [{"passed": 19, "failed": 1}, {"passed": 19}, {"passed": 20, "skipped": ["test_gpu[big]"]}],
    ids=["a failure", "fewer tests", "another skip"],
)
def test_the_pass_rate_is_no_excuse_for_tests(kya, ran, later):
    ran(junit_log("j.xml", hours_ago(3), passed=20, skipped=["test_gpu[*]"]))
    drafted(kya, "--pass-rate", "0.5")
    ran(junit_log("k.xml", hours_ago(2), **later), version="v2")
    assert statuses(kya, "bot@v2", code=2)["pytest"] != "met"


def test_a_broken_or_partial_run_sets_no_size(kya, ran):
    ran(inspect_log("a.json", hours_ago(4), HEALTHY))
    ran(inspect_log("b.json", hours_ago(3), "CC", planned=40))
    ran(inspect_log("c.json", hours_ago(2), "CCC"))
    ran(inspect_log("d.json", hours_ago(1), "CC", planned=9, task="safety"))
    said, _, tasks = drafted(kya, "--pass-rate", "0.85")
    assert tasks["refunds"]["min_items"] == 20
    assert not tasks["safety"].keys() & {"min_items", "questions"}
    assert "no run has reached its end" in said
    assert statuses(kya, code=2) == {"refunds": "met", "safety": "absent"}


def test_it_takes_the_build_that_ran_last_or_the_one_named(kya, ran):
    ran(inspect_log("new.json", hours_ago(1), task="new"), version="v2")
    ran(inspect_log("old.json", hours_ago(5), task="old"))
    assert list(drafted(kya)[2]) == ["new"]
    Path("kya.toml").unlink()
    assert list(drafted(kya, "--agent-version", "v1")[2]) == ["old"]


def test_a_stranger_chooses_neither_the_build_nor_the_keys(kya, ran):
    ran(inspect_log("a.json", hours_ago(5)))
    kya("init", "other")
    for hours, version in ((3, "v1"), (2, "v2")):
        log = inspect_log("b.json", hours_ago(hours), task=f"theirs-{version}")
        kya("import", log, "--agent", "bot", "--agent-version", version, "--ledger", "other")
    with Ledger("other") as other, Ledger(".kya") as ledger:
        events = [each for each in other.history(other.view()) if each.type not in STRUCTURE]
        ledger.append([each.envelope for each in reversed(events)])
    assert "v2" in kya("log", "--type", "manifest").out
    _, file, tasks = drafted(kya)
    assert (list(tasks), len(file["trust"])) == (["refunds"], 1)


def test_a_customer_drafts_the_same_from_a_bundle(kya, ran):
    ran(inspect_log("a.json", hours_ago(3), HEALTHY))
    kya("export", "--out", "evidence.jsonl")
    head = kya("head", "--json").json["head"]
    said, _, _ = drafted(kya, "--ledger", "evidence.jsonl", "--head", head, "--pass-rate", "85%")
    pin, check = (line.split("kya ")[1].split() for line in said.splitlines()[-2:])
    assert head in pin
    kya(*pin)
    kya(*check)
    with Ledger(".kya") as ledger:
        assert draft_policy(ledger, "bot", pass_rate=0.85).text == Path("kya.toml").read_text()


def test_it_overwrites_nothing(kya, ran):
    ran(inspect_log("a.json", hours_ago(3)))
    Path("kya.toml").write_text("mine")
    refusal = kya("policy", "draft", "--agent", "bot", "--out", "kya.toml", code=1).err
    assert "already exists" in refusal and Path("kya.toml").read_text() == "mine"


def test_a_name_stays_text(kya, ran):
    name = 'a"\\ # ]] \u202e é'
    ran(inspect_log("a.json", hours_ago(3), task=name))
    assert list(drafted(kya)[2]) == [name]


@pytest.mark.parametrize(("items", "needed"), [(1, 1), (20, 17), (50, 43), (400, 340)])
def test_the_chance_of_a_miss_is_the_exact_binomial(items, needed):
    p = Fraction(9, 10)
    tail = sum(comb(items, k) * p**k * (1 - p) ** (items - k) for k in range(needed))
    assert abs(Fraction(chance_of_a_miss(items, p, Fraction(17, 20))) - tail) < 1e-30


def test_changed_questions_are_accepted_for_one_task_or_all(kya, ran):
    for task in ("refunds", "safety"):
        ran(inspect_log("a.json", hours_ago(5), "CCCC", task=task))
    drafted(kya)
    before = Path("kya.toml").read_text()
    unchanged = kya("policy", "accept", "kya.toml", "--subject", "bot@v1", code=1)
    assert "nothing to accept" in unchanged.err
    for task in ("refunds", "safety"):
        ran(inspect_log("b.json", hours_ago(2), "CCC", task=task, asking="new"), version="v2")
    assert set(statuses(kya, "bot@v2", code=2).values()) == {"absent"}
    accept = "policy", "accept", "kya.toml", "--subject", "bot@v2"
    assert "it has refunds, safety" in kya(*accept, "--task", "refund", code=1).err
    said = kya(*accept, "--task", "safety").out
    assert said.startswith("safety (match): took the questions") and "min_items 4 -> 3" in said
    assert statuses(kya, "bot@v2", code=2) == {"refunds": "absent", "safety": "met"}
    assert [each["task"] for each in kya(*accept, "--json").json["accepted"]] == ["refunds"]
    statuses(kya, "bot@v2")
    lines = zip(before.split("\n"), Path("kya.toml").read_text().split("\n"), strict=True)
    changed = [(old, new) for old, new in lines if old != new]
    assert [old.split()[0] for old, _ in changed] == ["min_items", "questions"] * 2
    assert all(old.partition("#")[2] == new.partition("#")[2] for old, new in changed)


def test_a_plan_says_why_it_takes_no_toml(kya, ran):
    ran(log := inspect_log("a.json", hours_ago(3)))
    drafted(kya)
    plan = "campaign", "plan", "--like", log, "--agent", "bot", "--policy", "kya.toml"
    assert "Leave out --policy" in kya(*plan, code=1).err


def test_a_threshold_that_the_reader_did_not_give_is_pointed_out(kya, ran):
    ran(inspect_log("a.json", hours_ago(3), [0.9, 0.8, 0.2]), "--pass-score", "0.7")
    said, _, tasks = drafted(kya, "--pass-rate", "0.6")
    assert "pass_score" in tasks["refunds"] and "choose yours" in said
    statuses(kya)


def test_a_build_below_the_bar_is_told_so_and_not_taken_as_healthy(kya, ran):
    ran(inspect_log("a.json", hours_ago(3), "CCII"))
    said, _, tasks = drafted(kya, "--pass-rate", "0.8")
    assert tasks["refunds"]["pass_rate"] == 0.8
    assert "below this bar already" in said and "a true 90% misses" in said


@pytest.mark.parametrize(
    ("scores", "flags", "threshold", "status"),
    [
        ([1, 1, 0], [], 1, "met"),
        ([0.9, 0.6, 0.2], [], 0.5, "met"),
        ([0.9, 0.6, 0.2], ["--pass-score", "0.7"], 0.7, "unmet"),
        ([9, 8, 2], [], None, "absent"),
        ([9, 8, 2], ["--pass-score", "8"], 8, "met"),
    ],
)
def test_scores_get_a_threshold_only_on_a_known_scale(kya, ran, scores, flags, threshold, status):
    ran(inspect_log("a.json", hours_ago(3), scores))
    _, _, tasks = drafted(kya, "--pass-rate", "0.6", *flags)
    assert tasks["refunds"].get("pass_score") == threshold
    assert statuses(kya, code=None) == {"refunds": status}
