"""Whichever drafted policy its owner edits, the next one that a command names has the edit."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from kya.commands.support.arguments import as_policy
from tests.commands.operations.imports.made_logs import BEFORE, NOW, imported, junit, triggers

__all__ = ["imported"]

FIRST = ".kya/agents/bot/policy.json"


@pytest.fixture
def run(kya, imported):
    """Import a new run of a task, and return the policy's file."""
    kya("key", "new", "proxy")
    hours = count(11)

    def of(task, *flags):
        log = junit("run.xml", {"a": "pass"}, task, next(hours))
        return imported(log, "--task", task, *flags)["files"]["policy"]

    return of


def edit_everything(kya, policy):
    kya("policy", "observer", policy, "proxy")
    kya("policy", "waive", policy, "3", "--reason", "known")
    kya("policy", "set", policy, "--max-evidence-age", "7d", "--require-verified-runtime")
    document = json.loads(Path(policy).read_text())
    document["policy"]["revokedKeyIds"] = ["a" * 64]
    Path(policy).write_text(json.dumps(document))


def but_profile(path):
    policy = as_policy(path)
    return {**policy.document, "policy": {**policy.kya, "profileDigest": None}}


@pytest.mark.parametrize("by", ["import", "plan"])
def test_a_new_draft_keeps_every_edit(kya, run, by):
    edit_everything(kya, run("one"))
    if by == "import":
        drafted = run("two")
    else:
        planned = kya("campaign", "plan", "--agent", "bot", *NOW, "--json").json
        drafted = planned["subjects"][0]["files"]["policy"]
    assert drafted.endswith("policy-2.json")
    assert but_profile(drafted) == but_profile(FIRST)


@pytest.mark.parametrize("first_release", [False, True])
def test_a_later_edit_of_an_older_file_reaches_the_newer_task(kya, run, first_release):
    run("one")
    stale = Path(run("two"))
    before = stale.read_bytes()
    edit_everything(kya, FIRST)
    if first_release:
        shutil.rmtree(".kya/agents/bot/seen")
    fresh = run("two")
    assert but_profile(fresh) == but_profile(FIRST)
    assert as_policy(fresh).profile == as_policy(stale).profile
    assert stale.read_bytes() == before
    assert (run("two"), Path(run("one"))) == (fresh, Path(FIRST))


def test_a_claim_names_a_policy_with_the_edits_of_all(kya, run):
    one, two = run("one"), run("two")
    kya("policy", "observer", one, "proxy")
    kya("policy", "set", two, "--min-score", "900")
    claimed = kya("claim", "--subject", "bot", "--reads-with", "ask", *NOW, "--json").json
    policy = as_policy(claimed["files"]["policy"])
    assert (len(policy.observers), policy.kya["minScore"]) == (1, 900)


def test_an_edit_made_after_the_plan_reaches_its_import(kya, run, imported):
    log = junit("run.xml", {"a": "pass"})
    planned = kya("campaign", "plan", "--agent", "bot", "--like", log, *BEFORE, "--json").json
    kya("policy", "set", FIRST, "--require-verified-runtime")
    result = imported(log, "--campaign", planned["campaign"])
    assert Path(result["files"]["policy"]) == Path(FIRST)
    assert triggers(kya, result)


def test_what_was_removed_does_not_come_back_from_a_stale_file(kya, run):
    plain = Path(run("one")).read_text()
    edit_everything(kya, FIRST)
    run("two")
    Path(FIRST).write_text(plain)
    for policy in map(as_policy, (run("two"), run("three"))):
        assert (len(policy.roles), policy.observers, policy.waivers) == (1, {}, {})


def test_a_setting_made_for_one_task_stays_its_own(kya, run, imported):
    one, two = run("one"), run("two")
    kya("policy", "set", one, "--max-evidence-age", "1d")
    kya("policy", "set", two, "--max-evidence-age", "90d")
    assert (run("one"), run("two")) == (one, two)
    grown = imported(junit("more.xml", {"a": "pass", "b": "pass"}, hour=19), "--task", "one")
    assert as_policy(grown["files"]["policy"]).max_evidence_age == as_policy(one).max_evidence_age


def test_a_pinned_evaluator_follows_the_task(kya, run, imported):
    first = imported(junit("first.xml", {"a": "pass"}))
    kya("policy", "set", FIRST, "--evaluator", first["evaluatorDigest"])
    second = imported(junit("second.xml", {"b": "pass"}, "other"))
    assert as_policy(second["files"]["policy"]).evaluator == second["evaluatorDigest"]


def test_another_key_is_not_trusted_for_a_task_by_running_another(run):
    run("one")
    assert len(as_policy(run("two", "--key", "proxy")).roles) == 2
    assert len(as_policy(run("one")).roles) == 1


def test_a_damaged_policy_is_named_before_anything_is_written(kya, run, imported):
    Path(run("one")).write_text('{"schema": ')
    head = kya("head").out
    assert (
        "policy.json" in imported(junit("b.xml", {"b": "pass"}, "two"), code=1)["error"]["message"]
    )
    assert kya("head").out == head


def test_removing_every_policy_starts_afresh(kya, run):
    edit_everything(kya, run("one"))
    second = run("two")
    for path in (FIRST, second):
        Path(path).unlink()
    assert [as_policy(run("one")).observers for _ in range(2)] == [{}, {}]
