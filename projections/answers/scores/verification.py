"""Check a score result that someone handed over against the one that its ledger gives."""

from typing import Any, cast

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import HASH, Integer, checked
from ...evidence.rules import rules_numbered
from ...kya.comparing import differing_members
from ..facts import without_sentences
from ..stamps import HeadPlace
from .campaign import SCORE_RESULT, Scored
from .forms import LaterScore, ScoreVerificationJson

SCORE_VERIFICATION = "kya-ledger.score-verification/v1"

_PLACE = tuple(HeadPlace.__annotations__)
_SENTENCES = ("doubts.reason", "noCard.detail")


def is_score_result(document: Any) -> bool:
    return isinstance(document, dict) and document.get("schema") == SCORE_RESULT


def check_claim(claimed: Json, label: str) -> None:
    """Refuse a result that does not say, in terms that we know, how to compute it again."""
    for name in ("ledger", "head", "campaign", "subject"):
        checked(HASH, claimed.get(name), f"{label}: {name}")
    checked(Integer(1), claimed.get("rules"), f"{label}: rules")


def verify_claim(claimed: Json, recomputed: Scored, newest: Scored) -> ScoreVerificationJson:
    """`newest` is the same score at the newest head. A true result can still be out of date."""
    # Whether its maker held a pin is no part of the score, and nobody else can check it.
    unlike = differing_members(claimed, recomputed.json, ["completeness"])
    loose = () if rules_numbered(claimed["rules"]).commits_to_words else _SENTENCES
    stated, true = (without_sentences(each, loose) for each in (claimed, recomputed.json))
    differing = differing_members(stated, true, ignoring=["completeness"])
    changed = differing_members(recomputed.json, newest.json, ignoring=_PLACE)
    later: LaterScore = {
        "head": newest.head,
        "score": newest.members["passRate"]["score"],
        "members": changed,
    }
    return {
        "schema": SCORE_VERIFICATION,
        **cast(HeadPlace, {name: recomputed.json[name] for name in _PLACE}),
        "valid": not differing,
        "problems": [f"{name}-differs-from-recomputation" for name in differing],
        "otherWording": [name for name in unlike if name not in differing],
        "score": recomputed.members["passRate"]["score"],
        "cardDigest": recomputed.card["cardDigest"] if recomputed.card else None,
        "changedSince": later if changed else None,
    }


def card_in(document: Any, label: str) -> Any:
    """Take the card out of a ledger's result. Anything else is taken for a card already."""
    if not is_score_result(document):
        return document
    if document.get("card") is None:
        raise RefusedError(f"{label} holds no card; only its ledger can check its pass rate")
    return document["card"]
