"""A relying party's policy: whom it trusts, and what it demands."""

from collections.abc import Iterable
from typing import Any

from ..ledger.canonical import Json, digest
from ..ledger.errors import ForkError, RefusedError, UpgradeNeededError
from ..ledger.events import Event
from ..ledger.records import RECORD_TYPES
from ..ledger.records.kya import KYA_POLICY, KYA_POLICY_SHAPE
from ..ledger.records.policy import LEDGER_POLICY, LEDGER_POLICY_SHAPE
from ..ledger.records.runtime import RUNGS
from ..ledger.shapes import checked
from ..ledger.times import DAY, SECOND, millis
from ..ledger.views import View
from .kya.screening import roles_of


class Policy:
    """A plain `kya.policy/v1`, or a `kya-ledger.policy/v1` around one. Ages are in milliseconds."""

    def __init__(self, document: Any, label: str = "policy") -> None:
        schema = document.get("schema") if isinstance(document, dict) else None
        if schema == KYA_POLICY:
            ours = {"policy": checked(KYA_POLICY_SHAPE, document, label)}
        elif schema == LEDGER_POLICY:
            ours = checked(LEDGER_POLICY_SHAPE, document, label)
        else:
            raise RefusedError(
                f"{label}: schema: expected {KYA_POLICY} or {LEDGER_POLICY}"
                "; `kya policy-init` makes a policy"
            )
        self.document: Json = document
        self.digest = digest(document)
        self.kya: Json = ours["policy"]
        self.profile: str = self.kya["profileDigest"]
        self.roles = roles_of(self.kya)
        self.revoked_keys = frozenset(self.kya["revokedKeyIds"])
        self.max_evidence_age: int = self.kya["maxEvidenceAgeSeconds"] * SECOND
        self.ledger_id: str | None = ours.get("ledger")
        self.evaluator: str | None = ours.get("evaluatorDigest")
        self.max_head_age: int = ours.get("maxHeadAgeSeconds", DAY // SECOND) * SECOND
        self.max_adverse_runs: int = ours.get("maxAdverseRuns", 0)
        self.requires_planned_runs: bool = ours.get("requirePlannedRuns", False)
        self.observers = {entry["keyId"]: entry for entry in ours.get("observers", ())}
        self.min_rung: str = ours.get("minRung", RUNGS[0])
        self.requires_verified_runtime: bool = ours.get("requireVerifiedRuntime", False)
        self.approvers: list[str] = ours.get("approvers", [])
        self.writeback_targets: list[str] = ours.get("writebackTargets", [])
        self.witnesses: Json | None = ours.get("witnesses")
        self.waivers = {entry["record"]: entry["reason"] for entry in ours.get("waivers", ())}

    def trusts(self, event: Event) -> bool:
        return event.key_id in self.roles and event.key_id not in self.revoked_keys

    def trusts_to_score(self, event: Event) -> bool:
        return self.trusts(event) and self.roles[event.key_id] != "capture-issuer"

    def has_aged_out(self, time: str, now: str) -> bool:
        return millis(now) - millis(time) >= self.max_evidence_age

    def check_readable(self, view: View, events: Iterable[Event]) -> None:
        """Raise if this is the wrong ledger, or a trusted key said what we cannot read."""
        ledger_id = view.authority.ledger_id
        if self.ledger_id not in (None, ledger_id):
            raise ForkError(f"this is ledger {ledger_id}, but the policy is for {self.ledger_id}")
        for event in events:
            if event.type in RECORD_TYPES or event.record_digest in self.waivers:
                continue
            if self.trusts(event) and event.needs_upgrade:
                raise UpgradeNeededError(f"the record type {event.type} at event {event.seq}")

    def trusted_keys(self) -> list[Json]:
        return [
            {"id": key_id, "role": role, "revoked": key_id in self.revoked_keys}
            for key_id, role in self.roles.items()
        ]
