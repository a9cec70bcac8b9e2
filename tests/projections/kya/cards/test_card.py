import copy
import json

import pytest

from kya.ledger.format.canonical import canon, digest
from kya.ledger.format.errors import RefusedError
from kya.projections.answers.conformance import answer
from kya.projections.kya.cards.card import CardTooLargeError, build_card, compare_cards, verify_card
from kya.projections.kya.cards.inputs import EvidenceFloorError
from tests.outside import ROOT
from tests.projections.kya.cards.builders import card_manifest, card_runs, resealed

VECTORS = [json.loads(line) for line in (ROOT / "vectors/cards.jsonl").read_bytes().splitlines()]


@pytest.fixture
def card():
    return build_card(card_manifest(), card_runs())


@pytest.mark.parametrize("case", VECTORS, ids=lambda case: case["id"])
def test_known_answer(case):
    request = {"schema": "kya.impl-input/v1", "operation": case["operation"]}
    result = answer({**request, "inputs": case["inputs"]})
    assert canon({name: result[name] for name in case["expected"]}) == canon(case["expected"])
    assert verify_card(result["card"])["valid"]


def test_only_passes_score_and_everything_stays_in_the_denominator(card):
    results = card["results"]
    assert results["outcomes"] == dict(fail=30, abstain=0, error=10, denominator=90, **{"pass": 50})
    assert results["headline"]["score"] == 555
    assert results["repeatVariance"]["perRunScores"] == [666, 333, 666]
    assert results["repeatVariance"]["unstableItemShare"] == 0.666667
    assert results["cost"]["totalUsd"] == 0.9


def test_one_unknown_cost_makes_the_total_unknown():
    runs = card_runs()
    runs[2]["items"][5]["costUsd"] = None
    cost = build_card(card_manifest(), runs)["results"]["cost"]
    assert cost == {"knownItems": 89, "items": 90, "totalUsd": None}


def test_item_order_does_not_matter_and_inputs_are_left_alone(card):
    runs = card_runs()
    runs[1]["items"].reverse()
    before = copy.deepcopy(runs)
    assert build_card(card_manifest(), runs) == card
    assert runs == before


def test_every_miss_of_the_floor_is_listed_in_order():
    with pytest.raises(EvidenceFloorError, match="EVIDENCE_FLOOR_NOT_MET") as refusal:
        build_card(card_manifest(holdoutCommitment=None), card_runs(*["p" * 29] * 2, held_out=9))
    assert list(refusal.value.misses) == [
        "ITEMS_BELOW_FLOOR",
        "REPEATS_BELOW_FLOOR",
        "HELDOUT_BELOW_FLOOR",
        "HOLDOUT_COMMITMENT_MISSING",
    ]


def test_floor_can_be_raised_but_not_lowered():
    with pytest.raises(EvidenceFloorError, match="needs 31 items"):
        build_card(card_manifest(), card_runs(), {"minItems": 31})
    with pytest.raises(RefusedError, match="floor: minItems"):
        build_card(card_manifest(), card_runs(), {"minItems": 29})


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"id": "a/b"}, r"\[1\].items\[3\].id"),
        ({"id": "item-0003\n"}, "invalid identifier"),
        ({"id": "item-0002"}, "listed twice"),
        ({"id": "another"}, "disagree on the item another"),
        ({"heldOut": False}, "disagree on the item item-0003"),
        ({"outcome": "missing"}, "outcome"),
        ({"durationMs": True}, "durationMs"),
        ({"costUsd": -1}, "costUsd"),
        ({"note": ""}, "'note' is unknown"),
    ],
)
def test_bad_item_is_named_before_the_floor_is_tried(change, named):
    runs = card_runs("p" * 5, "p" * 5)
    runs[1]["items"][3].update(change)
    with pytest.raises(RefusedError, match=named) as refusal:
        build_card(card_manifest(), runs)
    assert not isinstance(refusal.value, EvidenceFloorError)


def test_card_that_cannot_be_hashed_is_refused_before_any_resampling():
    steps = []
    with pytest.raises(CardTooLargeError):
        build_card(card_manifest(), card_runs(*["pf" * 1000] * 6), progress=steps.append)
    assert not steps


def test_valid_card_states_its_score(card):
    expected = {"valid": True, "problems": [], "score": 555, "cardDigest": card["cardDigest"]}
    assert verify_card(json.loads(json.dumps(card))) == expected


def test_improved_outcome_is_found_however_much_is_resealed(card):
    card["runs"][0]["items"][2]["outcome"] = "pass"
    recomputed = ["results-differ-from-recomputation", "card-differs-from-recomputation"]
    digests = ["card-digest-differs", "run-digest-differs"]
    assert verify_card(card)["problems"] == digests + recomputed
    card["runDigest"] = digest(card["runs"])
    assert verify_card(resealed(card, "cardDigest"))["problems"] == recomputed


@pytest.mark.parametrize(
    ("change", "problems"),
    [
        ({"schema": "kya.score-card/v2"}, ["wrong-schema"]),
        ({"extra": 1}, ["unexpected-or-missing-fields"]),
        ({"nonClaims": []}, ["card-differs-from-recomputation"]),
        ({"manifest": None}, ["rebuild-failed"]),
        ({"runs": 7}, ["run-digest-differs", "rebuild-failed"]),
        ({"floor": {}}, ["floor-below-hard-minimum", "card-differs-from-recomputation"]),
        (
            {"floor": {"minItems": 30, "minRepeats": 4, "minHeldOutItems": 10}},
            ["evidence-floor-not-met"],
        ),
    ],
)
def test_resealed_edit(card, change, problems):
    result = verify_card(resealed({**card, **change}, "cardDigest"))
    assert result == {"valid": False, "problems": problems}


def test_value_without_a_canonical_form_is_unverifiable(card):
    assert verify_card({**card, "label": float("nan")})["problems"] == ["unverifiable"]


def test_delta_is_left_minus_right_and_needs_separate_intervals(card):
    perfect = build_card(card_manifest(), card_runs(*["p" * 30] * 3))
    nearly = build_card(card_manifest(), card_runs(*["p" * 29 + "f"] * 3))
    told_apart = {"comparable": True, "reasons": [], "delta": 445, "distinguishable": True}
    assert compare_cards(perfect, card) == told_apart
    assert compare_cards(card, perfect) == {**told_apart, "delta": -445}
    assert compare_cards(perfect, nearly) == {**told_apart, "delta": 34, "distinguishable": False}


def test_other_contract_or_invalid_card_gives_no_delta(card):
    other = build_card(card_manifest(evaluatorDigest=digest("other")), card_runs())
    refused = {"comparable": False, "delta": None, "distinguishable": None}
    assert compare_cards(card, other) == {**refused, "reasons": ["evaluator-digest-differs"]}
    assert compare_cards(other, {**card, "label": ""}) == {**refused, "reasons": ["card-invalid"]}
