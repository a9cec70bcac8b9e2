"""Check a dossier that someone handed over against the one that its inputs give."""

import json
from collections.abc import Collection
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError, UpgradeNeededError
from ...ledger.shapes import ANYTHING, BOOLEAN, HASH, TIME, Array, Integer, Object, Shape, checked
from ..results import RULES
from ..universes.files import IMPLEMENTATION
from .findings import DOSSIER, large_digest
from .study import DOSSIER_RESULT

# Null in a dossier from a slice that lacks their streams.
OPTIONAL_PARTS = ("campaigns", "disclosures")
# The members of KYA's dossier that follow from the receipts and control runs alone.
_WITHOUT_ORIGINALS = ("schema", "inputsDigest", "benchmarkRunDigests", "assessment", "assurance")
_ORIGINAL = Object({"digest": HASH, "held": BOOLEAN, "erasedAt": ANYTHING})
_HOW_TO_BUILD: dict[str, Shape] = {
    **dict.fromkeys(("ledger", "head", "subject", "evaluatorDigest"), HASH),
    "rules": Integer(1),
    "at": TIME,
    "originals": Array(_ORIGINAL, 0, 256),
    "triggers": Array(ANYTHING, 0, 256),
}
_NOT_SHOWN = {"authenticated": False, "actualEffectsVerified": False, "captureComplete": False}


def is_from_a_ledger(claimed: Any, label: str) -> bool:
    """Refuse what is no dossier, or does not say how to build it again."""
    schema = claimed.get("schema") if isinstance(claimed, dict) else None
    if schema not in (DOSSIER, DOSSIER_RESULT):
        raise RefusedError(f"{label} is not a dossier: expected {DOSSIER} or {DOSSIER_RESULT}")
    if schema == DOSSIER_RESULT:
        for name, shape in _HOW_TO_BUILD.items():
            checked(shape, claimed.get(name), f"{label}: {name}")
        if claimed["rules"] != RULES:
            raise UpgradeNeededError(f"version {claimed['rules']} of the rules")
    return bool(schema == DOSSIER_RESULT)


def verify_of_files(claimed: Json, rebuilt: Json) -> Json:
    """Another program's prose and evaluator are its own, so its dossier is checked only in part."""
    _require_sealed(claimed)
    foreign = claimed.get("assessorSourceDigest") != IMPLEMENTATION
    shared = (*_WITHOUT_ORIGINALS, "observationsDigest")
    skipped = rebuilt.keys() - shared if foreign else set()
    _require_same(claimed, rebuilt, skipped)
    return {
        **_verified(claimed, sorted(skipped)),
        "assessorSourceDigest": claimed["assessorSourceDigest"],
        "otherImplementation": foreign,
    }


def verify_of_ledger(claimed: Json, rebuilt: Json) -> Json:
    """A copy without the originals or the campaigns checks the rest, and says what it could not."""
    inner = claimed.get("dossier")
    if not isinstance(inner, dict):
        raise RefusedError("the dossier was edited: it lacks its member `dossier`")
    _require_sealed(inner)
    outer_skipped, inner_skipped = set(), set()
    if _held(claimed) - _held(rebuilt):
        outer_skipped |= {"originals", "unreadableOriginal"}
        inner_skipped = rebuilt["dossier"].keys() - _WITHOUT_ORIGINALS
    outer_skipped |= {
        name for name in OPTIONAL_PARTS if rebuilt[name] is None and claimed.get(name) is not None
    }
    _require_same(inner, rebuilt["dossier"], inner_skipped)
    # Whether its maker held a pin is no part of the findings, and nobody else can check it.
    _require_same(claimed, rebuilt, {*outer_skipped, "dossier", "completeness"})
    skipped = [*outer_skipped, *(f"dossier.{name}" for name in inner_skipped)]
    return {**_verified(inner, sorted(skipped)), "head": rebuilt["head"]}


def _held(result: Json) -> set[str]:
    return {original["digest"] for original in result["originals"] if original["held"]}


def _verified(dossier: Json, skipped: list[str]) -> Json:
    found = {"integrity": True, "replayMatched": not skipped, "notChecked": skipped}
    return {**found, "dossierDigest": dossier["dossierDigest"], **_NOT_SHOWN}


def _require_sealed(dossier: Json) -> None:
    body = {name: value for name, value in dossier.items() if name != "dossierDigest"}
    if dossier.get("dossierDigest") != large_digest(body):
        raise RefusedError("the dossier was edited: its dossierDigest does not match its content")


def _require_same(claimed: Json, rebuilt: Json, skipped: Collection[str]) -> None:
    if odd := sorted(claimed.keys() ^ rebuilt.keys()):
        raise RefusedError(f"the dossier was edited: it has or lacks the member `{odd[0]:.80}`")
    differing = [
        name
        for name in rebuilt
        if name not in skipped and _spelled(claimed[name]) != _spelled(rebuilt[name])
    ]
    if differing:
        raise RefusedError(
            f"these inputs give another dossier: it differs in {', '.join(differing)}"
        )


def _spelled(value: Any) -> str:
    """Python takes `true` for 1, and a reader takes 1.0 for 1. Only the second is right."""
    return json.dumps(json.loads(json.dumps(value), parse_float=_number), sort_keys=True)


def _number(literal: str) -> int | float:
    number = float(literal)
    return int(number) if number.is_integer() else number
