"""Universes and forks as signed events, and KYA's universe and campaign files."""

import json
from pathlib import Path

import pytest

from kya.ledger.format.times import DAY, later
from tests.ledger.support import hashed
from tests.projections.kya.campaign_builder import CampaignFile, capture_policy
from tests.projections.kya.universe_builders import fixture_inputs


@pytest.fixture
def root(kya, world, monkeypatch):
    world.run()
    monkeypatch.setenv("KYA_LEDGER", str(world.folder))
    Path("policy.json").write_text(json.dumps(world.policy))
    asked = "--subject", "bot", "--policy", "policy.json", "--question", "Fit to ship?"
    return kya("universe", *asked, "--json").json


def fork(kya, parent, *flags):
    words = "--parent", parent["universe"], "--hypothesis", "What if", *flags
    return kya("fork", *words, "--json").json


def compare(kya, left, right, code):
    sides = "--left", left["universe"], "--right", right["universe"]
    return kya("compare", *sides, "--json", code=code).json


def test_a_fork_changes_one_thing_and_leaves_the_real_verdict_alone(kya, world, root):
    revoked = fork(kya, root, "--revoke-key", "assessor")
    aged = fork(kya, root, "--now", later(root["asOf"]["now"], 40 * DAY))
    assert [each["reliable"] for each in (root, revoked, aged)] == [True, False, False]
    assert (revoked["parent"], revoked["asOf"]) == (root["universe"], root["asOf"])
    assert world.currency(now=root["asOf"]["now"], head=aged["head"]).reliable
    assert "What if" in kya("universe", "list").out


def test_a_universe_replays_from_an_export_whatever_came_later(kya, world, root):
    world.run({"refuses": "fail"})
    kya("export", "--out", "out.jsonl")
    again = kya("universe", "replay", root["universe"], "--ledger", "out.jsonl", "--json").json
    assert (again["replayMatched"], again["assessment"]) == (True, root["assessment"])


def test_only_the_same_contract_with_every_check_answered_compares(kya, world, root):
    world.run({"refuses": "fail"})
    failing = fork(kya, root, "--head", "newest")
    world.run({"refuses": "error"})
    incomplete = fork(kya, root, "--head", "newest")
    assert compare(kya, root, failing, 0)["comparison"]["scoreDelta"] == -500
    assert compare(kya, root, incomplete, 2)["reason"] == "CHECKS_INCOMPLETE"
    revoked = fork(kya, root, "--revoke-key", "assessor")
    assert compare(kya, root, revoked, 2)["reason"] == "POLICY_DIFFERS"


def test_a_correction_shows_every_descendant_and_assessment_that_it_reaches(kya, world, root):
    receipt = world.latest("evidence")
    world.run()
    child = fork(kya, root, "--head", "newest")
    asked = "--subject", "bot", "--policy", "policy.json", "--question", "Apart"
    kya("universe", *asked)
    assert "--affected-by" in kya("correct", receipt.seq, "--reason", "wrong grader").out
    found = kya("universe", "list", "--affected-by", receipt.record_digest, "--json").json
    assert found["affectedUniverses"] == sorted(each["universe"] for each in (root, child))
    reports = sorted(each["assessment"]["reportDigest"] for each in (root, child))
    assert found["affectedAssessments"] == reports


@pytest.mark.parametrize("member", ["resultDigest", "head"])
def test_a_false_universe_is_a_no_and_not_a_tamper_alarm(kya, world, root, member):
    world.append({**world.latest("universe").payload, member: hashed("invented")})
    listed = kya("universe", "list", "--json", code=2).json["universes"]
    assert [each["replayMatched"] for each in listed] == [True, False]


def test_kyas_universe_files(kya):
    inputs = fixture_inputs()
    Path("inputs.json").write_text(json.dumps(inputs))
    patch = {"hypothesis": "It fails", "evidence": fixture_inputs("gaming")["evidence"]}
    Path("patch.json").write_text(json.dumps(patch))
    kya("universe", "--inputs", "inputs.json", "--question", "Fit?", "--out", "root.json")
    forked = kya("fork", "--parent", "root.json", "--patch", "patch.json", "--out", "fork.json")
    assert forked.json["decision"] == "blocked"
    assert kya("replay", "fork.json").json["replayMatched"]
    compared = kya("compare", "--left", "root.json", "--right", "fork.json")
    assert (compared.json["scoreDelta"], compared.err) == (
        -500,
        "scoreDelta is right minus left.\n",
    )
    assert not Path(".kya").exists()


def test_a_stored_kya_campaign_file_cannot_be_cut_or_rewritten_unseen(kya):
    def store(file, code=0):
        Path("campaign.json").write_text(json.dumps(file.json()))
        return kya("import", "campaign.json", "--json", code=code).json

    kya("init")
    Path("policy.json").write_text(json.dumps(capture_policy()))
    plan = store(CampaignFile().complete("a-001").error("a-002"))["planDigest"]
    kya("campaign", "verify-ledger", "campaign.json", "--policy", "policy.json")
    assert store(CampaignFile().complete("a-001"))["summary"]["errored"] == 1
    store(CampaignFile().complete("a-001").complete("a-002"), code=2)
    words = "campaign", "verify-ledger", "--stored", plan, "--policy", "policy.json"
    assert [each["code"] for each in kya(*words, code=1).json["problems"]] == ["forked"]
