"""The verifier's score cards, against the Python's and against KYA's published answers."""

import json
from copy import deepcopy

import pytest

from kya.ledger.format.canonical import digest
from kya.projections.kya.cards.card import build_card, verify_card
from tests.commands.verifier.support import CARDS, HERE, PAGE, needs_node, node
from tests.outside import outside_cases

pytestmark = needs_node


def verified(cards):
    done = node(HERE / "cards.cjs", PAGE, given=json.dumps(cards))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def spoiled(card, path, value, *, reseal):
    changed = holder = deepcopy(card)
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    if reseal:
        changed["runDigest"] = digest(changed["runs"])
        changed["cardDigest"] = digest({k: v for k, v in changed.items() if k != "cardDigest"})
    return changed


def test_it_agrees_with_the_python_on_whole_and_spoiled_cards():
    item = ("runs", 0, "items", 0)
    edits = [
        (("results", "headline", "ci95", "low"), 999),
        ((*item, "outcome"), "abstain"),
        ((*item, "heldOut"), False),
        ((*item, "costUsd"), -1),
        (item, None),
        (("floor", "minItems"), 2),
        (("floor", "minItems"), 1999),
        (("manifest", "holdoutCommitment"), None),
        (("manifest", "bootstrap", "resamples"), 10**9),
        (("label",), "other"),
        (("extra",), 1),
    ]
    cards = [*CARDS, None, []]
    cards += [spoiled(CARDS[0], *edit, reseal=how) for edit in edits for how in (False, True)]
    found = verified(cards)
    assert found == list(map(verify_card, cards))
    assert sum(each["valid"] for each in found) == len(CARDS)


@pytest.mark.parametrize("case", outside_cases("cards-open.jsonl"))
def test_kyas_published_answers(case):
    inputs, expected = case["inputs"], case["expected"]
    if case["operation"] == "verify-score-card":
        (found,) = verified([inputs["card"]])
        assert {name: found[name] for name in expected} == expected
    else:
        cards = [inputs[side] for side in ("left", "right") if side in inputs]
        cards = cards or [build_card(inputs["manifest"], inputs["runs"], inputs.get("floor"))]
        assert verified(cards) == list(map(verify_card, cards))


def test_node_takes_a_card_for_what_it_is(tmp_path):
    path = tmp_path / "sent"
    path.write_text(json.dumps(CARDS[0], indent=2), "utf-16")
    done = node(PAGE, path)
    assert (done.returncode, "The score card adds up" in done.stdout) == (0, True)
    path.write_text(json.dumps(spoiled(CARDS[0], ("results", "headline", "score"), 1, reseal=True)))
    done = node(PAGE, path)
    assert (done.returncode, "scores are not those" in done.stdout) == (2, True)
