import json
from pathlib import Path

import pytest

from kya.commands.operations.disclosures import disclose, standing, withdraw_disclosure
from kya.ledger import digest
from tests.ledger.support import NOW, key
from tests.projections.answers.disclosures.builders import (
    STANDING_POLICY,
    declared,
    disclosed,
    withdrawn,
)

ABOUT = ("--operator", "acme", "--details", "As the contract says")
ASKED = ("disclosure", "standing", "--policy", ".kya/policy.json", "--operator", "acme")
FILED = ("disclosure", "file", "--key", "lab", *ABOUT, "--relationship")


@pytest.fixture
def started(kya):
    kya("init")
    kya("key", "new", "lab")
    for name, role in {"lab": "independent", "assessor": "self"}.items():
        kya("policy", "trust", ".kya/policy.json", name, "--role", role)


def reasons(world):
    return standing(world.ledger, STANDING_POLICY).json["standings"][0]["reasons"]


def test_an_assessor_gains_loses_and_regains_standing(kya, started):
    assert "not standing (no-disclosure)" in kya(*ASKED, code=2).out
    kya(*FILED, "prior-engagement", "--engagement-ended", "2020-03-01")
    clean = kya(*FILED, "none", "--json").json["head"]
    assert "once disclosed  prior-engagement (ended 2020-03-01)" in kya(*ASKED).out

    accusing = ("disclosure", "declare", "lab", *ABOUT, "--relationship", "financial", "--json")
    event = kya(*accusing).json["seq"]
    (found,) = kya(*ASKED, "--json", code=2).json["standings"]
    assert (found["relationships"], found["declared"][0]["seq"]) == (["financial"], event)
    assert "Completeness not checked" not in kya(*ASKED, "--head", clean).out

    withdrawing = ("disclosure", "withdraw", event, "--details", "Another firm")
    assert "only the key" in kya(*withdrawing, "--key", "lab", code=1).err
    kya(*withdrawing)
    kya("export", "--out", "copy.jsonl")
    kya(*ASKED, "--ledger", "copy.jsonl")
    assert "1 different-operator" not in kya(*ASKED).out
    assert "4 different-operator" in kya(*ASKED[:-1], "Acme", code=2).out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((*FILED, "none", "--relationship", "control"), "none stands alone"),
        ((*FILED, "prior-engagement"), "go together"),
        ((*FILED, "prior-engagement", "--engagement-ended", "2020-13-01"), "ISO 8601"),
        ((*FILED, "none", "--valid-for", "367d"), "at most 366 days"),
        (("disclosure", "declare", "assessor", *ABOUT, "--relationship", "control"), "own key"),
        (("disclosure", "withdraw", 0, "--details", "x"), "is no disclosure"),
        (ASKED[:-2], "give --operator"),
    ],
)
def test_a_refusal_says_why_and_leaves_nothing(kya, started, words, said):
    head = kya("head").out
    assert said in kya(*words, code=1).err
    assert kya("head").out == head and not list(Path(".kya").glob("originals/[0-9a-f]*"))


def test_standing_never_changes_a_verdict(world):
    world.run(by="reviewer")
    disclose(world.ledger, "acme", ["control"], "We own them", key=key("reviewer"))
    assert not standing(world.ledger, world.policy, operator="acme").good
    assert world.currency().reliable


def test_a_withdrawal_can_follow_at_the_same_instant(world):
    filed = disclose(world.ledger, "acme", ["none"], "No ties", key=key("reviewer"))
    assert standing(world.ledger, world.policy, operator="acme").good
    withdraw_disclosure(world.ledger, filed.json["record"], "Wrong", key=key("reviewer"))
    assert not standing(world.ledger, world.policy, operator="acme").good


def test_strangers_can_neither_flood_nor_correct(world):
    clean = disclosed("none")
    world.ledger.append([clean, *(declared("control", by="x", id=f"d{n}") for n in range(1100))])
    world.correct(digest(clean), by="x")
    result = standing(world.ledger, STANDING_POLICY)
    assert (result.good, result.json["setAside"]) == (True, {"untrusted-declarer": 1100})
    world.correct(digest(clean), by="watcher")
    assert reasons(world) == ["disclosure-in-doubt"]


def test_a_stolen_key_clears_nobody(world):
    shares = declared("financial")
    records = [shares, disclosed("none"), withdrawn(shares, by="watcher")]
    _, disclosure, withdrawal = world.ledger.append(records).seqs
    assert reasons(world) == []
    world.retire("lab", compromised_since=disclosure)
    assert reasons(world) == ["disclosure-in-doubt"]
    world.retire("watcher", compromised_since=withdrawal)
    assert "blocking-relationship" in reasons(world)


def test_files_and_a_ledger_agree(kya, world):
    records = [disclosed("none"), declared("authorship")]
    for name, value in {"records": records, "standing": STANDING_POLICY}.items():
        Path(f"{name}.json").write_text(json.dumps(value))
    asked = ("disclosure", "standing", "--policy", "standing.json", "--now", NOW, "--json")
    (of_files,) = kya(*asked, "--records", "records.json", code=2).json["standings"]
    kya("append", "records.json", "--ledger", world.folder, "--now", NOW)
    (of_ledger,) = kya(*asked, "--ledger", world.folder, code=2).json["standings"]
    assert of_files.items() < of_ledger.items()
    assert "--pin" in kya(*asked, "--records", "records.json", "--pin", "my.pin", code=1).err
    assert "another operator" in kya(*asked, "--operator", "x", "--ledger", "world", code=1).err
