"""A campaign's score, through the command line."""

import json
from pathlib import Path

import pytest

from tests.projections.campaigns.scenarios.builders import held_out_suite
from tests.samples import AFTER_THE_LOGS, SAMPLES


@pytest.fixture
def campaign(kya):
    """Return a maker of campaigns of 30 checks, 12 of them held out: just enough for a card."""
    kya("init")
    Path("secret.json").write_text(json.dumps(held_out_suite(12)))
    kya("holdout", "commit", "secret.json")

    def run(*modes, attempts=3, agent="bot", suite="core"):
        words = "--agent", agent, "--attempts", attempts, "--suite", suite
        planned = kya("campaign", "plan", *words, "--holdout", "secret-set", "--json").json
        for mode in modes:
            flags = "--adapter", "reference", "--mode", mode, "--limit", 1
            kya("campaign", "run", planned["campaign"], *flags, code=None)
        return planned["campaign"]

    return run


def built(kya, campaign, *flags, code=0):
    return kya("score", "build", "--campaign", campaign, *flags, "--json", code=code).json


def codes(result):
    return {entry["code"] for entry in result["noCard"]}


def test_anyone_with_the_head_gets_the_same_card(kya, campaign):
    chosen = campaign("careful", "careful", "reckless")
    head = kya("head").out.strip()
    ours = built(kya, chosen, "--head", head, "--out", "score.json")
    assert ours["card"]["results"]["headline"]["score"] == ours["passRate"]["score"] == 666
    kya("export", "--campaign", chosen, "--out", "slice.jsonl")
    assert built(kya, chosen, "--head", head, "--ledger", "slice.jsonl") == ours
    assert kya("score", "verify", "score.json", "--ledger", "slice.jsonl", "--json").json["valid"]
    assert kya("score", "verify", "score.json", "--card-only").json["valid"]


def test_missing_attempts_count_against_the_score(kya, campaign):
    result = built(kya, campaign("careful", "careful", "careful", attempts=4), code=2)
    assert (result["counts"]["missing"], result["passRate"]["score"]) == (30, 750)
    assert result["card"]["results"]["headline"]["score"] == 750


def test_an_edited_result_does_not_verify(kya, campaign):
    result = built(kya, campaign("careful", "careful", "reckless"))
    result["passRate"]["score"] = 1000
    Path("score.json").write_text(json.dumps(result))
    assert not kya("score", "verify", "score.json", "--json", code=1).json["valid"]


def test_a_correction_withholds_passes_and_shows_on_an_older_result(kya, campaign):
    chosen = campaign("careful", "careful", "careful")
    built(kya, chosen, "--out", "score.json")
    ending = kya("log", "--type", "attempt-end", "--json").json["events"][0]
    kya("correct", ending["seq"], "--reason", "the agent saw the answers")
    result = built(kya, chosen)
    assert (result["counts"]["withheld"], result["passRate"]["score"]) == (30, 666)
    assert "666" in kya("score", "verify", "score.json").out


def test_a_holdout_revealed_before_the_last_run_gives_no_card(kya, campaign):
    chosen = campaign("careful", "careful")
    kya("holdout", "reveal", "secret-set", "--case", 1)
    kya("campaign", "run", chosen, "--adapter", "reference")
    assert codes(built(kya, chosen)) == {"HOLDOUT_NOT_HELD_OUT"}


def test_below_the_floor_there_is_a_rate_an_interval_and_a_reason(kya):
    kya("init", "--now", AFTER_THE_LOGS)
    words = SAMPLES / "inspect-cancelled.eval", "--agent", "bot", "--now", AFTER_THE_LOGS
    chosen = kya("import", *words, "--json").json["campaign"]
    result = built(kya, chosen)
    rate = result["passRate"]
    assert rate["ci95"]["low"] < rate["score"] == 250 < rate["ci95"]["high"]
    assert (result["card"], bool(codes(result))) == (None, True)
    built(kya, chosen, "--card-only", "--out", "card.json", code=2)
    assert not Path("card.json").exists()


def test_only_complete_scores_under_one_contract_compare(kya, campaign):
    built(kya, campaign(*["careful"] * 3, agent="new"), "--out", "new.json")
    built(kya, campaign(*["reckless"] * 3, agent="old"), "--out", "old.json")
    built(kya, campaign("careful", agent="open"), "--out", "open.json", code=2)
    built(kya, campaign("careful", attempts=1, suite="incidents"), "--out", "other.json")
    assert kya("score", "compare", "new.json", "old.json", "--json").json["comparable"]
    for other, reason in (("open", "population-incomplete"), ("other", "evaluator-digest-differs")):
        assert reason in kya("score", "compare", "new.json", f"{other}.json", code=2).out


def test_kyas_file_mode_builds_the_same_card(kya, campaign):
    card = built(kya, campaign("careful", "gaming", "silent"))["card"]
    Path("manifest.json").write_text(json.dumps(card["manifest"]))
    Path("runs.json").write_text(json.dumps(card["runs"]))
    words = "score", "build", "--manifest", "manifest.json", "--runs", "runs.json", "--out"
    assert kya(*words, "card.json").json["cardDigest"] == card["cardDigest"]
    Path("runs.json").write_text(json.dumps(card["runs"][:2]))
    kya(*words, "thin.json", code=2)
