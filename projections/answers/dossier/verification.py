"""Check a dossier that someone handed over against the one that its inputs give."""

from collections.abc import Collection, Sequence
from typing import Any

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import (
    ANYTHING,
    BOOLEAN,
    HASH,
    TIME,
    Array,
    Integer,
    Nullable,
    Object,
    OneOf,
    Shape,
    checked,
)
from ...evidence.rules import rules_numbered
from ...kya.comparing import differing_members
from ...kya.universe_files import IMPLEMENTATION
from ..facts import verdict_facts, without_sentences
from .conclusions import DOSSIER_RESULT
from .findings import DOSSIER, large_digest
from .from_ledger import ABOUT_THE_BUILD, FROM_THE_VERDICT

# Null in a dossier from a slice that lacks their streams.
OPTIONAL_PARTS = ("campaigns", "disclosures")
# The members of KYA's dossier that follow from the receipts and control runs alone.
_WITHOUT_ORIGINALS = ("schema", "inputsDigest", "benchmarkRunDigests", "assessment", "assurance")
_ORIGINAL = Object({"digest": HASH, "held": BOOLEAN, "erasedAt": ANYTHING})
_HOW_TO_BUILD: dict[str, Shape] = {
    **dict.fromkeys(("ledger", "head", "subject"), HASH),
    "rules": Integer(1),
    "at": TIME,
    "completeness": OneOf("checked", "not checked"),
    "originals": Array(_ORIGINAL, 0, 256),
    "triggers": Array(ANYTHING, 0, 256),
}
_SENTENCES = (
    *(f"dossier.blindSpots.{name}" for name in ("title", "detail", "nextEvidence")),
    *("dossier.limitations", "dossier.measurements.label", "dossier.dossierDigest"),
    *("campaigns.scores.problem", "campaigns.scores.doubts.reason"),
    *("campaigns.contradictions.problem", "drift.findings.detail", "drift.gaps"),
    *("drift.runsSetAside", "unreadableOriginal", "logs.detail", "logs.differences"),
)
_NOT_SHOWN = {"authenticated": False, "actualEffectsVerified": False, "captureComplete": False}


def is_from_a_ledger(claimed: Any, label: str) -> bool:
    """Refuse what is no dossier, or does not say how to build it again."""
    schema = claimed.get("schema") if isinstance(claimed, dict) else None
    if schema not in (DOSSIER, DOSSIER_RESULT):
        raise RefusedError(f"{label} is not a dossier: expected {DOSSIER} or {DOSSIER_RESULT}")
    if schema == DOSSIER_RESULT:
        for name, shape in _HOW_TO_BUILD.items():
            checked(shape, claimed.get(name), f"{label}: {name}")
        if "evaluatorDigest" in claimed:
            checked(HASH, claimed["evaluatorDigest"], f"{label}: evaluatorDigest")
        if not isinstance(claimed.get("incidentTexts", {}), dict):
            raise RefusedError(f"{label}: incidentTexts: expected an object")
        for log in checked(
            Array(ANYTHING, 0, 1_000_000), claimed.get("logs", []), f"{label}: logs"
        ):
            if not (isinstance(log, dict) and {"finding", "original"} <= log.keys()):
                raise RefusedError(f"{label}: logs: each needs a finding and an original")
            checked(Nullable(HASH), log["original"], f"{label}: logs: original")
        if not rules_numbered(claimed["rules"]).commits_to_words:
            checked(BOOLEAN, claimed.get("live"), f"{label}: live")
    return bool(schema == DOSSIER_RESULT)


def verify_of_files(claimed: Json, rebuilt: Json) -> Json:
    """Another program's prose and evaluator are its own, so its dossier is checked only in part."""
    _require_sealed(claimed)
    foreign = claimed.get("assessorSourceDigest") != IMPLEMENTATION
    shared = (*_WITHOUT_ORIGINALS, "observationsDigest")
    skipped = rebuilt.keys() - shared if foreign else set()
    _require_same(claimed, rebuilt, skipped)
    return {
        **_verified(claimed["dossierDigest"], sorted(skipped)),
        "assessorSourceDigest": claimed["assessorSourceDigest"],
        "otherImplementation": foreign,
    }


def verify_of_ledger(claimed: Json, rebuilt: Json) -> Json:
    """A copy without the originals or the campaigns checks the rest, and says what it could not."""
    inner, true_inner = claimed.get("dossier"), rebuilt["dossier"] or {}
    if not (isinstance(inner, dict) if true_inner else inner is None):
        raise RefusedError("the dossier was edited: its member `dossier` does not fit its policy")
    if true_inner:
        _require_sealed(claimed["dossier"])
    outer_skipped, inner_skipped = set[str](), set[str]()
    if _held(claimed) - _held(rebuilt):
        outer_skipped |= {"originals", "unreadableOriginal"}
        inner_skipped = true_inner.keys() - _WITHOUT_ORIGINALS
    outer_skipped |= {
        name for name in OPTIONAL_PARTS if rebuilt[name] is None and claimed.get(name) is not None
    }
    if _are_logs_lacking(claimed.get("logs", []), rebuilt.get("logs", [])):
        outer_skipped.add("logs")
    texts, true_texts = claimed.get("incidentTexts", {}), rebuilt.get("incidentTexts", {})
    if texts.keys() > true_texts.keys() and all(texts[n] == true_texts[n] for n in true_texts):
        outer_skipped.add("incidentTexts")
    # Whether its maker held a pin is no part of the findings, and nobody else can check it.
    apart = {*outer_skipped, "dossier", "completeness"}
    stated, true = claimed, rebuilt
    if not rules_numbered(rebuilt["rules"]).commits_to_words:
        stated, true = _facts(claimed), _facts(rebuilt)
    _require_same(stated.get("dossier") or {}, true["dossier"] or {}, inner_skipped)
    _require_same(stated, true, apart)
    skipped = [*outer_skipped, *(f"dossier.{name}" for name in inner_skipped)]
    reworded = differing_members(inner or {}, true_inner, inner_skipped)
    return {
        **_verified(inner["dossierDigest"] if inner else None, sorted(skipped)),
        "head": rebuilt["head"],
        "rules": rebuilt["rules"],
        "reliable": rebuilt["reliable"],
        "otherWording": [
            *differing_members(claimed, rebuilt, apart),
            *(f"dossier.{name}" for name in reworded),
        ],
    }


def _are_logs_lacking(claimed: Sequence[Json], rebuilt: Sequence[Json]) -> bool:
    """Whether the findings differ, and only where this copy lacks the log."""
    if [log["original"] for log in claimed] != [log["original"] for log in rebuilt]:
        return False
    pairs = zip(claimed, rebuilt, strict=True)
    differing = [ours for theirs, ours in pairs if theirs["finding"] != ours["finding"]]
    return bool(differing) and all(log["finding"] == "no-original" for log in differing)


def _held(result: Json) -> set[str]:
    return {original["digest"] for original in result["originals"] if original["held"]}


def _verified(dossier_digest: str | None, skipped: list[str]) -> dict[str, object]:
    found = {"integrity": True, "replayMatched": not skipped, "notChecked": skipped}
    return {**found, "dossierDigest": dossier_digest, **_NOT_SHOWN}


def _require_sealed(dossier: Json) -> None:
    body = {name: value for name, value in dossier.items() if name != "dossierDigest"}
    if dossier.get("dossierDigest") != large_digest(body):
        raise RefusedError("the dossier was edited: its dossierDigest does not match its content")


def _facts(result: Json) -> Json:
    """Outside the verdict, every member counts but for the sentences that are listed here."""
    own = {name: result[name] for name in result.keys() - {*FROM_THE_VERDICT, *ABOUT_THE_BUILD}}
    return {**verdict_facts(result), **without_sentences(own, _SENTENCES)}


def _require_same(claimed: Json, rebuilt: Json, skipped: Collection[str]) -> None:
    if odd := sorted(claimed.keys() ^ rebuilt.keys()):
        raise RefusedError(f"the dossier was edited: it has or lacks the member `{odd[0]:.80}`")
    if differing := differing_members(claimed, rebuilt, skipped):
        raise RefusedError(
            f"these inputs give another dossier: it differs in {', '.join(differing)}"
        )
