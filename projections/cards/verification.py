"""Check a score result that someone handed over against the one that its ledger gives."""

import json
from collections.abc import Iterable
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import UpgradeNeededError
from ...ledger.shapes import HASH, Integer, checked
from ..results import RULES, Result
from .campaign import SCORE_RESULT, Scored

SCORE_VERIFICATION = "kya-ledger.score-verification/v1"

_PLACE = ("ledger", "head", "headSeq", "headAt", "completeness")


def is_score_result(document: Any) -> bool:
    return isinstance(document, dict) and document.get("schema") == SCORE_RESULT


def check_claim(claimed: Json, label: str) -> None:
    """Refuse a result that does not say, in terms that we know, how to compute it again."""
    for name in ("ledger", "head", "campaign", "subject"):
        checked(HASH, claimed.get(name), f"{label}: {name}")
    if checked(Integer(1), claimed.get("rules"), f"{label}: rules") != RULES:
        raise UpgradeNeededError(f"version {claimed['rules']} of the rules")


def verify_claim(claimed: Json, recomputed: Scored, newest: Scored) -> Result:
    """`newest` is the same score at the newest head. A true result can still be out of date."""
    # Whether its maker held a pin is no part of the score, and nobody else can check it.
    differing = _differing(claimed, recomputed.json, ignoring=["completeness"])
    changed = _differing(recomputed.json, newest.json, ignoring=_PLACE)
    return Result(
        {
            "schema": SCORE_VERIFICATION,
            **{name: recomputed.json[name] for name in _PLACE},
            "valid": not differing,
            "problems": [f"{name}-differs-from-recomputation" for name in differing],
            "score": recomputed.json["passRate"]["score"],
            "cardDigest": recomputed.card and recomputed.card["cardDigest"],
            "changedSince": (
                {"head": newest.head, "score": newest.json["passRate"]["score"], "members": changed}
                if changed
                else None
            ),
        }
    )


def _differing(left: Json, right: Json, ignoring: Iterable[str]) -> list[str]:
    """Compare spellings, since Python takes `true` for 1. A result may be too large for `canon`."""

    def spelled(document: Json, name: str) -> str | None:
        return json.dumps(document[name], sort_keys=True) if name in document else None

    names = sorted((left.keys() | right.keys()).difference(ignoring))
    return [name for name in names if spelled(left, name) != spelled(right, name)]
