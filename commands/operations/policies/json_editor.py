"""Edits of a JSON policy. It stays KYA's own while nothing of the ledger's is set."""

import json
from copy import deepcopy
from datetime import timedelta
from typing import Literal

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import PublicKey
from ....ledger.proofs.notes import NoteKey
from ....ledger.records.policy import LEDGER_POLICY
from ....projections.evidence.policy import Policy
from ....projections.verdict.forms import OtherChecksJson
from ...support.starters import trust_anchor
from .changes import PolicyLimits, Revocable, TaskChoice

_KYA_MEMBERS = {
    "profile": "profileDigest",
    "min_score": "minScore",
    "min_coverage": "minCoverage",
    "min_independent_coverage": "minIndependentCoverage",
    "max_age": "maxEvidenceAgeSeconds",
    "sources": "allowedSources",
    "principal_binding": "requirePrincipalBinding",
}
_LEDGER_MEMBERS = {
    "max_head_age": "maxHeadAgeSeconds",
    "max_adverse_runs": "maxAdverseRuns",
    "planned": "requirePlannedRuns",
    "evaluator": "evaluatorDigest",
    "ledger": "ledger",
    "min_rung": "minRung",
    "verified": "requireVerifiedRuntime",
    "approvers": "approvers",
    "writeback_targets": "writebackTargets",
}
_REVOKED: dict[Revocable, str] = {
    "keys": "revokedKeyIds",
    "subjects": "revokedSubjectDigests",
    "receipts": "revokedEvidenceIds",
}


class JsonEditor:
    def __init__(self, policy: Policy) -> None:
        self._was_kyas = policy.document is policy.kya
        self._document: Json = deepcopy(
            {"schema": LEDGER_POLICY, "policy": policy.kya} if self._was_kyas else policy.document
        )
        self._kya: Json = self._document["policy"]

    def trust(self, key: PublicKey, role: str, name: str | None) -> None:
        _put(self._kya, "trustedKeys", trust_anchor(key, role), "id")

    def observe(
        self, key: PublicKey, source_class: str, routing: str | None, name: str | None
    ) -> None:
        if all(entry["id"] != key.id for entry in self._kya["trustedKeys"]):
            self.trust(key, "capture-issuer", name)
        enforced = {} if routing is None else {"routingEnforcedBy": routing}
        grant = {"keyId": key.id, "class": source_class, **enforced}
        _put(self._document, "observers", grant, "keyId")

    def revoke(self, kind: Revocable, name: str) -> None:
        if name not in self._kya[_REVOKED[kind]]:
            self._kya[_REVOKED[kind]].append(name)

    def waive(self, record: str, reason: str) -> None:
        _put(self._document, "waivers", {"record": record, "reason": reason}, "record")

    def list_witness(self, key: NoteKey, url: str | None) -> None:
        demand = self._document.setdefault("witnesses", {"keys": [], "quorum": 1})
        entry: Json = next((each for each in demand["keys"] if each["key"] == str(key)), {})
        _put(demand, "keys", {**entry, "key": str(key), **({"url": url} if url else {})}, "key")

    def unlist_witness(self, key: NoteKey) -> None:
        demand = self._document["witnesses"]
        demand["keys"] = [each for each in demand["keys"] if each["key"] != str(key)]
        if not demand["keys"]:
            del self._document["witnesses"]

    def count_witnesses(self, count: Literal["quorum", "auditing"], least: int) -> None:
        if "witnesses" in self._document:
            self._document["witnesses"][count] = least

    def set_limits(self, limits: PolicyLimits, choice: TaskChoice) -> None:
        if any(choice) or limits.keys() - _KYA_MEMBERS.keys() - _LEDGER_MEMBERS.keys():
            raise RefusedError(
                "a JSON policy has no requirements of tasks; `kya policy draft` writes one that has"
            )
        for name, value in limits.items():
            if name in _KYA_MEMBERS:
                self._kya[_KYA_MEMBERS[name]] = _as_json(value)
            else:
                self._document[_LEDGER_MEMBERS[name]] = _as_json(value)

    def accept_checks(self, other: OtherChecksJson) -> None:
        self._kya["profileDigest"] = other["profileDigest"]
        if "evaluatorDigest" in self._document:
            self._document["evaluatorDigest"] = other["evaluatorDigest"]

    def text(self) -> str:
        edited = self._kya if self._was_kyas and len(self._document) == 2 else self._document
        return json.dumps(Policy(edited, "the edited policy").document, indent=2) + "\n"


def _put(members: Json, name: str, entry: Json, identity: str) -> None:
    """Add the entry to a list, or put it in the place of its earlier self."""
    entries = {old[identity]: old for old in members.get(name, ())}
    members[name] = list((entries | {entry[identity]: entry}).values())


def _as_json(value: object) -> object:
    if isinstance(value, timedelta):
        return int(value.total_seconds())
    if isinstance(value, list | tuple):
        return list(dict.fromkeys(map(_as_json, value)))
    return value.id if isinstance(value, PublicKey) else value
