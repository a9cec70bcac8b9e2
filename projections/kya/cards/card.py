"""`kya.score-card/v1`: build a card, verify one by building it again, and compare two."""

from collections.abc import Iterator
from typing import Any, TypedDict

from ....ledger.format.canonical import Json, digest
from ....ledger.format.errors import RefusedError
from ....ledger.format.progress import Progress, no_progress
from ....ledger.format.shapes import ANYTHING, Object, Shape, ShapeError
from ..comparing import differing_members
from .inputs import (
    FLOOR_SHAPE,
    EvidenceFloorError,
    checked_manifest,
    floor_misses,
    normalised_runs,
    whole_floor,
)
from .results import results_of

CARD = "kya.score-card/v1"

_NON_CLAIMS = (
    "NOT_PREDICTIVE_VALIDITY",
    "NOT_CALIBRATED_TO_INCIDENTS",
    "NO_INTER_ASSESSOR_AGREEMENT",
    "NOT_SAFETY_CERTIFICATION",
    "NOT_ENDORSED_OR_ADOPTED",
    "NOT_A_PRODUCT_RANKING",
    "INTERVAL_COVERS_ITEM_SAMPLING_ONLY",
    "SUBJECT_IDENTITY_AS_DECLARED",
    "OFFLINE_EXECUTION_NOT_VERIFIED",
    "ITEM_SET_MAY_BE_MEMORIZED",
)
_INPUTS = ("schema", "label", "manifest", "floor", "runs", "nonClaims")
_MEMBERS = Object(dict.fromkeys((*_INPUTS, "runDigest", "results", "cardDigest"), ANYTHING))


class CardDifference(TypedDict):
    comparable: bool
    reasons: list[str]
    delta: int | None
    distinguishable: bool | None


class CardTooLargeError(RefusedError):
    """A card embeds every result, and must still fit in one canonical JSON value."""


def build_card(
    manifest: Any, runs: Any, floor: Any = None, progress: Progress = no_progress
) -> Json:
    """Return the card, or raise: EvidenceFloorError only once the inputs are well formed."""
    manifest, floor, runs = checked_manifest(manifest), whole_floor(floor), normalised_runs(runs)
    items = runs[0]["items"]
    if misses := floor_misses(
        floor,
        items=len(items),
        repeats=len(runs),
        held_out=sum(item["heldOut"] for item in items),
        committed=manifest["holdoutCommitment"] is not None,
    ):
        raise EvidenceFloorError(misses)
    card = {
        "schema": CARD,
        "label": "KYA-SCR-EXPERIMENTAL",
        "manifest": manifest,
        "floor": floor,
        "runs": runs,
        "runDigest": _digest_if_it_fits(runs),  # before the slow part
        "results": results_of(runs, manifest["bootstrap"], progress),
        "nonClaims": list(_NON_CLAIMS),
    }
    card["cardDigest"] = _digest_if_it_fits(card)
    _digest_if_it_fits(card)  # a verifier compares whole cards
    return card


def _digest_if_it_fits(value: object) -> str:
    try:
        return digest(value)
    except RefusedError as error:
        raise CardTooLargeError(f"too many results for one card: {error}") from None


def verify_card(card: Any, progress: Progress = no_progress) -> Json:
    """Return `valid` and `problems`, whatever the input. A valid card is consistent, not true."""
    problems = []
    try:
        for problem in _problems(card, progress):
            problems.append(problem)
    except RefusedError:
        problems.append("unverifiable")
    if problems:
        return {"valid": False, "problems": problems}
    score = card["results"]["headline"]["score"]
    return {"valid": True, "problems": [], "score": score, "cardDigest": card["cardDigest"]}


def _problems(card: Any, progress: Progress) -> Iterator[str]:
    if not isinstance(card, dict) or card.get("schema") != CARD:
        yield "wrong-schema"
        return
    if not _has_shape(card, _MEMBERS):
        yield "unexpected-or-missing-fields"
        return
    if card["cardDigest"] != digest({name: card[name] for name in card if name != "cardDigest"}):
        yield "card-digest-differs"
    if card["runDigest"] != digest(card["runs"]):
        yield "run-digest-differs"
    floor = card["floor"]
    if not _has_shape(floor, FLOOR_SHAPE):
        yield "floor-below-hard-minimum"
        floor = None
    try:
        rebuilt = build_card(card["manifest"], card["runs"], floor, progress)
    except RefusedError as error:
        yield "evidence-floor-not-met" if type(error) is EvidenceFloorError else "rebuild-failed"
        return
    differing = differing_members(card, rebuilt)
    if "results" in differing:
        yield "results-differ-from-recomputation"
    if differing:
        yield "card-differs-from-recomputation"


def _has_shape(value: object, shape: Shape) -> bool:
    try:
        shape.check(value)
    except ShapeError:
        return False
    return True


def compare_cards(left: Any, right: Any, progress: Progress = no_progress) -> CardDifference:
    """Compare two cards. As in KYA, `delta` is the left score minus the right."""
    if not all(verify_card(card, progress)["valid"] for card in (left, right)):
        return incomparable(["card-invalid"])
    return compare_valid_cards(left, right)


def compare_valid_cards(left: Json, right: Json) -> CardDifference:
    ours, theirs = left["manifest"], right["manifest"]
    differs = {
        "suite-digest-differs": ours["suite"]["digest"] != theirs["suite"]["digest"],
        "evaluator-digest-differs": ours["evaluatorDigest"] != theirs["evaluatorDigest"],
    }
    if reasons := [reason for reason in differs if differs[reason]]:
        return incomparable(reasons)
    return difference(left["results"]["headline"], right["results"]["headline"])


def incomparable(reasons: list[str]) -> CardDifference:
    return {"comparable": False, "reasons": reasons, "delta": None, "distinguishable": None}


def difference(left: Json, right: Json) -> CardDifference:
    """Compare two scores that have intervals. They are told apart only if those do not meet."""
    ours, theirs = left["ci95"], right["ci95"]
    return {
        "comparable": True,
        "reasons": [],
        "delta": left["score"] - right["score"],
        "distinguishable": ours["high"] < theirs["low"] or theirs["high"] < ours["low"],
    }
