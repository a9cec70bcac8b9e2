"""A relying party's policy: whom it trusts, and what it demands."""

from collections.abc import Iterable
from copy import copy
from typing import Any, cast

from ...ledger.format.canonical import Digest, Json, digest
from ...ledger.format.errors import ForkError, RefusedError, UpgradeNeededError
from ...ledger.format.keys import KeyId
from ...ledger.format.shapes import Object, checked
from ...ledger.format.times import DAY, SECOND, millis
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.records import RECORD_TYPES
from ...ledger.records.kya import KYA_POLICY, KYA_POLICY_SHAPE, KyaPolicy
from ...ledger.records.policy import (
    LEDGER_POLICY,
    LEDGER_POLICY_SHAPE,
    REQUIREMENTS_POLICY,
    REQUIREMENTS_POLICY_SHAPE,
    SHARED_WITH_KYA,
    PolicyWaiver,
    TrustedObserver,
)
from ...ledger.records.runtime import RUNGS, Rung
from ...ledger.records.witnessing import WitnessDemand
from ..kya.incidents import TrustAnchors
from ..kya.screening import KeyAndRole, roles_of
from .policy_requirements import TaskRequirement

_SHAPES: dict[str, Object] = {
    KYA_POLICY: KYA_POLICY_SHAPE,
    LEDGER_POLICY: LEDGER_POLICY_SHAPE,
    REQUIREMENTS_POLICY: REQUIREMENTS_POLICY_SHAPE,
}


class Policy:
    """Any form of policy, read as requirements: some of tasks, and at most one of a KYA profile.

    A JSON policy is one with only the latter. Ages are in milliseconds.
    """

    def __init__(self, document: Any, label: str = "policy") -> None:
        schema = document.get("schema") if isinstance(document, dict) else None
        if not isinstance(schema, str) or schema not in _SHAPES:
            raise RefusedError(
                f"{label}: schema: expected {KYA_POLICY} or {LEDGER_POLICY}"
                "; `kya policy draft` or `kya policy-init` makes a policy"
            )
        self.document: Json = checked(_SHAPES[schema], document, label)
        self.digest = digest(document)
        self.is_json = schema != REQUIREMENTS_POLICY
        self._kya: KyaPolicy | None = (
            document.get("policy", document) if self.is_json else _as_kyas(document)
        )
        terms: Json = {**(self._kya or {}), **document}
        self.agent: str | None = terms.get("agent")
        self.tasks = list(map(TaskRequirement.of, terms.get("requirements", ())))
        # All that KYA's rules for incidents ask of a policy.
        self.anchors: TrustAnchors = {
            "trustedKeys": terms["trustedKeys"],
            "revokedKeyIds": terms["revokedKeyIds"],
        }
        self.roles = roles_of(self.anchors["trustedKeys"])
        self.revoked_keys = frozenset[str](terms["revokedKeyIds"])
        self.revoked_subjects = frozenset[str](terms["revokedSubjectDigests"])
        self.revoked_versions = frozenset[str](terms.get("revokedVersions", ()))
        self.revoked_receipts = frozenset[str](terms["revokedEvidenceIds"])
        self.allowed_sources = frozenset[str](terms["allowedSources"])
        self.scoring_sources = self.allowed_sources - {"declaration"}
        self.max_evidence_age: int = terms["maxEvidenceAgeSeconds"] * SECOND
        self.longest_age = max([self.max_evidence_age, *(each.max_age for each in self.tasks)])
        self.ledger_id: str | None = terms.get("ledger")
        self.evaluator: str | None = (terms.get("profile") or terms).get("evaluatorDigest")
        self.max_head_age: int = terms.get("maxHeadAgeSeconds", DAY // SECOND) * SECOND
        self.max_adverse_runs: int = terms.get("maxAdverseRuns", 0)
        self.requires_planned_runs: bool = terms.get("requirePlannedRuns", False)
        observers: list[TrustedObserver] = terms.get("observers", [])
        self.observers = {entry["keyId"]: entry for entry in observers}
        self.min_rung: Rung = terms.get("minRung", RUNGS[0])
        self.requires_verified_runtime: bool = terms.get("requireVerifiedRuntime", False)
        self.approvers: list[str] = terms.get("approvers", [])
        self.writeback_targets: list[str] = terms.get("writebackTargets", [])
        self.witnesses: WitnessDemand | None = terms.get("witnesses")
        waivers: list[PolicyWaiver] = terms.get("waivers", [])
        self.waivers: dict[str, str] = {entry["record"]: entry["reason"] for entry in waivers}

    @property
    def has_profile(self) -> bool:
        return self._kya is not None

    @property
    def kya(self) -> KyaPolicy:
        """The `kya.policy/v1` that its profile is assessed under."""
        if self._kya is None:
            raise RefusedError(
                "this needs a policy that requires a KYA profile, and this one has none; "
                "`kya currency` and `kya check` judge its requirements"
            )
        return self._kya

    @property
    def profile(self) -> Digest:
        return self.kya["profileDigest"]

    @property
    def trusted_ids(self) -> set[str]:
        return self.roles.keys() - self.revoked_keys

    def trusts(self, event: Event) -> bool:
        return event.key_id in self.roles and event.key_id not in self.revoked_keys

    def trusts_to_score(self, event: Event) -> bool:
        return self.trusts(event) and self.roles[event.key_id] != "capture-issuer"

    def is_unvetted(self, view: View, event: Event) -> bool:
        """Whether its key is no stranger to the ledger, and the policy has no view of it."""
        return self._ignores(event.key_id) and event.key_id in view.authority.granted

    def unvetted_keys(self, view: View) -> list[str]:
        return list(filter(self._ignores, view.authority.granted))

    def _ignores(self, key_id: str) -> bool:
        return key_id not in self.roles and key_id not in self.revoked_keys

    def hearing(self, key_ids: Iterable[str]) -> "Policy":
        """Return the policy as if it took these keys' own word too, to learn what they say."""
        heard = copy(self)
        anchors: list[KeyAndRole] = [{"id": KeyId(key_id), "role": "self"} for key_id in key_ids]
        heard.anchors = {**self.anchors, "trustedKeys": [*self.anchors["trustedKeys"], *anchors]}
        heard.roles = roles_of(heard.anchors["trustedKeys"])
        return heard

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


def _as_kyas(document: Json) -> KyaPolicy | None:
    if not (profile := document["profile"]):
        return None
    members = {
        "schema": KYA_POLICY,
        "id": "requirements",
        **{name: profile[name] for name in profile if name != "evaluatorDigest"},
        **{name: document[name] for name in SHARED_WITH_KYA},
        "trustedKeys": [
            {name: key[name] for name in ("id", "publicKey", "role")}
            for key in document["trustedKeys"]
        ],
    }
    return cast(KyaPolicy, members)
