"""What a policy file means: defaults filled in and sets sorted, so one meaning has one digest."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import cast
from unicodedata import normalize

from ....ledger.format.canonical import Digest, canon
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import KeyId, PublicKey
from ....ledger.format.shapes import ShapeError, require
from ....ledger.records.kya import EvidenceSource, MandatoryMinimum
from ....ledger.records.policy import (
    REQUIREMENTS_POLICY,
    LedgerPolicyV2,
    NamedKey,
    PolicyWaiver,
    ProfileTerms,
    TaskTerms,
    TrustedObserver,
)
from ....ledger.records.runtime import RUNGS
from ....ledger.records.witnessing import WITNESS_DEMAND, WitnessDemand, witness_key
from .layout import POLICY_FILE
from .values import DIGEST, Exact, exact, in_seconds
from .written import WrittenPolicy, WrittenRequirement, WrittenTrust

KeyParser = Callable[[str], PublicKey]

DEFAULT_AGE = "30d"
_DEFAULT_HEAD_AGE = "24h"
_DEFAULT_SOURCES: list[EvidenceSource] = ["runtime"]
_WITNESS_MEMBERS = {"keys": "witness", "quorum": "witness_quorum", "auditing": "witness_auditing"}


def meaning_of(parsed: Mapping[str, object], parse_key: KeyParser) -> LedgerPolicyV2:
    """Raise a ShapeError whose path is the faulty member's, as the file names it."""
    POLICY_FILE.check(parsed)
    file = cast(WrittenPolicy, parsed)
    runtime, revoked = file.get("runtime", {}), file.get("revoke", {})
    require(
        file.get("require") or runtime.get("verified"),
        "it has no [[require]], and so would pass every build; `kya policy draft` writes some",
    )
    trusted = _by_key(file.get("trust", []), parse_key)
    with _at("revoke", "keys"):
        revoked_keys = {key_id_of(each, parse_key) for each in revoked.get("keys", ())}
    return {
        "schema": REQUIREMENTS_POLICY,
        "agent": file.get("agent"),
        "ledger": _digest(file["ledger"]) if "ledger" in file else None,
        "trustedKeys": [
            _named_key(key, entry)
            for key, entry in trusted
            if "role" in entry or "observer" in entry
        ],
        "allowedSources": sorted(set(file.get("sources", _DEFAULT_SOURCES))),
        "maxEvidenceAgeSeconds": in_seconds(file.get("max_age", DEFAULT_AGE)),
        "revokedKeyIds": sorted(revoked_keys),
        "revokedSubjectDigests": sorted(set(map(_digest, revoked.get("subjects", ())))),
        "revokedEvidenceIds": sorted(set(revoked.get("receipts", ()))),
        "revokedVersions": sorted(set(revoked.get("versions", ()))),
        "maxHeadAgeSeconds": in_seconds(file.get("max_head_age", _DEFAULT_HEAD_AGE)),
        "maxAdverseRuns": file.get("max_adverse_runs", 0),
        "requirePlannedRuns": file.get("planned", False),
        "observers": [_observer(key, entry) for key, entry in trusted if "observer" in entry],
        "minRung": runtime.get("min_rung", RUNGS[0]),
        "requireVerifiedRuntime": runtime.get("verified", False),
        "approvers": [key.id for key, entry in trusted if entry.get("approver")],
        "writebackTargets": sorted(set(runtime.get("writeback_targets", ()))),
        "waivers": _waivers(file),
        "witnesses": _witnesses(file),
        "profile": _profile(file),
        "requirements": _tasks(file),
    }


def key_id_of(text: str, parse_key: KeyParser) -> KeyId:
    return KeyId(_digest(text)) if DIGEST.fullmatch(text) else parse_key(text).id


@contextmanager
def _at(*path: str | int) -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        fault = error if isinstance(error, ShapeError) else ShapeError(str(error))
        fault.path = (*path, *fault.path)
        raise fault from None


def _by_key(
    entries: list[WrittenTrust], parse_key: KeyParser
) -> list[tuple[PublicKey, WrittenTrust]]:
    found: dict[PublicKey, WrittenTrust] = {}
    for place, entry in enumerate(entries):
        with _at("trust", place, "key"):
            key = parse_key(entry["key"])
            require(key not in found, "an earlier [[trust]] has the same key; keep one")
        with _at("trust", place):
            require(
                "role" in entry or "observer" in entry or entry.get("approver"),
                '`role` is missing; write role = "self", "independent" or "capture-issuer"',
            )
        with _at("trust", place, "routing_enforced_by"):
            is_stray = "routing_enforced_by" in entry and "observer" not in entry
            require(not is_stray, "only a key with `observer` has it")
        found[key] = entry
    return sorted(found.items(), key=lambda pair: pair[0].id)


def _named_key(key: PublicKey, entry: WrittenTrust) -> NamedKey:
    role = entry.get("role", "capture-issuer")
    name = _prose(entry["name"]) if "name" in entry else None
    return {"id": key.id, "publicKey": key.pem, "role": role, "name": name}


def _observer(key: PublicKey, entry: WrittenTrust) -> TrustedObserver:
    observer: TrustedObserver = {"keyId": key.id, "class": entry["observer"]}
    if "routing_enforced_by" in entry:
        observer["routingEnforcedBy"] = _prose(entry["routing_enforced_by"])
    return observer


def _waivers(file: WrittenPolicy) -> list[PolicyWaiver]:
    reasons: dict[Digest, str] = {}
    for place, entry in enumerate(file.get("waive", ())):
        with _at("waive", place, "record"):
            require(_digest(entry["record"]) not in reasons, "an earlier [[waive]] has it too")
        reasons[_digest(entry["record"])] = _prose(entry["reason"])
    return [{"record": record, "reason": reasons[record]} for record in sorted(reasons)]


def _witnesses(file: WrittenPolicy) -> WitnessDemand | None:
    if not file.get("witness"):
        for name in sorted(file.keys() & {"witness_quorum", "witness_auditing"}):
            raise ShapeError("the file has no [[witness]] to count").within(name)
        return None
    keys = [{**entry, "key": str(witness_key(entry["key"]))} for entry in file["witness"]]
    demand = {
        "keys": sorted(keys, key=canon),
        "quorum": file.get("witness_quorum", 1),
        "auditing": file.get("witness_auditing", 0),
    }
    try:
        WITNESS_DEMAND.check(demand)
    except ShapeError as error:
        raise ShapeError(error.problem).within(_WITNESS_MEMBERS[str(error.path[0])]) from None
    return cast(WitnessDemand, demand)


def _tasks(file: WrittenPolicy) -> list[TaskTerms]:
    distinct: dict[tuple[str, str, bytes], TaskTerms] = {}
    for place, entry in enumerate(file.get("require", ())):
        if "task" in entry:
            with _at("require", place):
                terms = task_terms(entry, file)
            distinct[terms["task"], terms["scorer"] or "", canon(terms)] = terms
    return [distinct[each] for each in sorted(distinct)]


def task_terms(entry: WrittenRequirement, file: WrittenPolicy) -> TaskTerms:
    rate, is_planned = exact(entry.get("pass_rate", 1)), file.get("planned", False)
    with _at("confidence"):
        is_reachable = "confidence" not in entry or rate < 1
        require(is_reachable, "it needs a `pass_rate` below 1, since no number of runs shows 1")
    with _at("planned"):
        is_excepted = is_planned and entry.get("planned") is False
        require(not is_excepted, "the top of the file demands plans of every run")
    return {
        "task": entry["task"],
        "scorer": entry.get("scorer"),
        "passRate": str(rate),
        "passScore": _fraction(entry.get("pass_score")),
        "confidence": _fraction(entry.get("confidence")),
        "minItems": entry.get("min_items", 1),
        "totalItems": entry.get("total_items", 1),
        "questions": _digest(entry["questions"]) if "questions" in entry else None,
        "mustPass": sorted(set(entry.get("must_pass", ()))),
        "maySkip": sorted(set(entry.get("may_skip", ()))),
        "by": entry.get("by"),
        "maxAgeSeconds": in_seconds(entry.get("max_age", file.get("max_age", DEFAULT_AGE))),
        "planned": entry.get("planned", is_planned),
        "allowEdits": entry.get("allow_edits", file.get("allow_edits", False)),
    }


def _profile(file: WrittenPolicy) -> ProfileTerms | None:
    places = [place for place, entry in enumerate(file.get("require", ())) if "profile" in entry]
    if not places:
        return None
    with _at("require", places[-1], "profile"):
        require(len(places) == 1, "a policy can require only one profile")
    entry = file["require"][places[0]]
    terms: ProfileTerms = {
        "profileDigest": _digest(entry["profile"]),
        "scopeId": entry["scope"],
        "evaluatorDigest": _digest(entry["evaluator"]) if "evaluator" in entry else None,
        "minScore": entry["min_score"],
        "minCoverage": float(exact(entry.get("min_coverage", 1))),
        "minIndependentCoverage": float(exact(entry.get("min_independent_coverage", 0))),
    }
    if "max_assessment_age" in entry:
        terms["maxAssessmentAgeSeconds"] = in_seconds(entry["max_assessment_age"])
    if entry.get("principal_binding"):
        terms["requirePrincipalBinding"] = True
    if minimums := _minimums(entry):
        terms["mandatoryMinimums"] = minimums
    return terms


def _minimums(entry: WrittenRequirement) -> list[MandatoryMinimum]:
    independent = set(entry.get("must_pass_independently", ()))
    return [
        {"checkId": check, "minimum": "independent-pass" if check in independent else "pass"}
        for check in sorted(independent.union(entry.get("must_pass", ())))
    ]


def _prose(text: str) -> str:
    """Editors differ in how they save accents. Names that must match the ledger's stay as typed."""
    return normalize("NFC", text)


def _digest(text: str) -> Digest:
    return Digest(text.strip().lower())


def _fraction(number: Exact | None) -> str | None:
    return None if number is None else str(exact(number))
