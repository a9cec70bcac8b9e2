"""Universes under a policy with requirements."""

import pytest

from tests.commands.operations.nightly import Nightly
from tests.requirements import requiring


@pytest.fixture
def nightly(kya):
    return Nightly(kya)


def freeze(nightly, version="1"):
    words = "universe", *nightly.about(version), "--question", "Ship?", "--json"
    return nightly.kya(*words).json


def fork(kya, parent, *changes):
    return kya(
        "fork", "--parent", parent["universe"], "--hypothesis", "If", *changes, "--json"
    ).json


def test_a_universe_keeps_its_answer_and_its_forks_change_one_thing(kya, nightly):
    nightly.run(19)
    nightly.run(18)
    root = freeze(nightly)
    assert (root["build"], root["reliable"], root["assessment"]) == ("bot@1", True, None)
    assert root["requirements"] == nightly.verdict()["requirements"]
    nightly.run(5)
    nightly.require(requiring(passRate="19/20"), name="strict.json")
    changes = ("--head", "newest"), ("--policy", "strict.json"), ("--revoke-key", "assessor")
    forks = [fork(kya, root, *change) for change in changes]
    assert [each["requirements"][0]["status"] for each in forks] == ["unmet", "unmet", "absent"]

    kya("export", "--out", "all.jsonl")
    shown = kya("universe", "replay", root["universe"], "--ledger", "all.jsonl").out
    assert "bot@1: 1 of 1 requirement(s) met; reliable" in shown
    assert "37 of 40" in shown
    assert kya("universe", "list", "--subject", "bot").out.count("; not reliable") == 3
    kya("audit")


def test_two_builds_compare_by_their_pass_rates_under_one_policy(kya, nightly):
    nightly.run(19)
    nightly.run(14, "2")
    nightly.run(20, "3", planned=30)
    old, new, broken = (freeze(nightly, version)["universe"] for version in "123")
    assert "-25.0 points  met -> unmet" in kya("compare", "--left", old, "--right", new).out
    assert "REQUIREMENT_ABSENT" in kya("compare", "--left", old, "--right", broken, code=2).out
    nightly.require(requiring(passRate="1/2"))
    lax = freeze(nightly, "2")["universe"]
    assert "POLICY_DIFFERS" in kya("compare", "--left", old, "--right", lax, code=2).out


def test_a_correction_of_any_counted_run_reaches_the_universe(kya, nightly):
    first = nightly.run(19)
    nightly.run(18)
    nightly.run(20, "2")
    root, _ = freeze(nightly), freeze(nightly, "2")
    kya("correct", first["seq"], "--reason", "The grader was down")
    listed = kya("universe", "list", "--affected-by", first["record"], "--json").json
    assert listed["affectedUniverses"] == [root["universe"]]


def test_a_fork_may_go_from_a_json_policy_to_requirements_and_back(kya, nightly):
    nightly.run(20)
    starter = ".kya/agents/bot/policy.json"
    root = kya(
        "universe", "--subject", "bot", "--policy", starter, "--question", "?", "--json"
    ).json
    there = fork(kya, root, "--policy", "needs.json")
    back = fork(kya, there, "--policy", starter)
    assert (there["evaluatorDigest"], back["resultDigest"]) == (None, root["resultDigest"])
    assert "1000" not in kya("universe", "replay", root["universe"]).out
