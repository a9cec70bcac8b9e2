"""Which receipts an assessment may use, and the one run that it selects."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import NamedTuple, TypedDict

from ...ledger.format import kya_strings as kya
from ...ledger.format.canonical import digest
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import KeyId
from ...ledger.format.shapes import HASH, TIME, checked
from ...ledger.format.times import SECOND, millis
from ...ledger.records.kya import (
    KYA_POLICY_SHAPE,
    MANIFEST_SHAPE,
    PROFILE_SHAPE,
    KeyRole,
    KyaPolicy,
    Manifest,
    Profile,
    ReceiptPayload,
)
from .reports import RejectedEvidence
from .verification import Invalid, Signed, verify

_WORST_FIRST = ("fail", "error", "abstain", "pass")
_ABOUT = itemgetter(
    "subjectDigest", "scopeId", "profileDigest", "evaluatorDigest", "checkId", "source"
)


class KeyAndRole(TypedDict):
    id: KeyId
    role: KeyRole


def roles_of(keys: Iterable[KeyAndRole]) -> dict[str, KeyRole]:
    return {key["id"]: key["role"] for key in keys}


class AssessmentContext:
    """What an assessment is held to: everything but the evidence, checked to fit together."""

    def __init__(
        self, manifest: object, profile: object, policy: object, evaluator: str, now: str
    ) -> None:
        self.manifest: Manifest = checked(MANIFEST_SHAPE, manifest, "manifest")
        self.profile: Profile = checked(PROFILE_SHAPE, profile, "profile")
        self.policy: KyaPolicy = checked(KYA_POLICY_SHAPE, policy, "policy")
        self.evaluator: str = checked(HASH, evaluator, "evaluator")
        self.now: str = checked(TIME, now, "now")
        self.subject = digest(manifest)
        self.checks = {check["id"]: check for check in self.profile["checks"]}
        self.roles = roles_of(self.policy["trustedKeys"])
        self.max_age = self.policy["maxEvidenceAgeSeconds"] * SECOND
        self.subject_revoked = self.subject in self.policy["revokedSubjectDigests"]
        self.subject_expired = self.manifest["expiresAt"] <= now
        self.subject_not_issued = self.manifest["issuedAt"] > now
        self._why_foreign = cache(self._judge_foreign)  # run after run asks the same
        self._check_fit()

    def _check_fit(self) -> None:
        policy, scope = self.policy, self.manifest["scope"]["id"]
        if policy["profileDigest"] != digest(self.profile):
            raise RefusedError(
                f"the policy is for profile {policy['profileDigest']}, not {digest(self.profile)}"
            )
        if policy["scopeId"] != scope:
            raise RefusedError(
                f"the policy is for scope {policy['scopeId']}, but the manifest's scope is {scope}"
            )
        for minimum in policy.get("mandatoryMinimums", ()):
            if minimum["checkId"] not in self.checks:
                raise RefusedError(
                    f"the policy sets a minimum for {minimum['checkId']}, which the profile lacks"
                )

    def why_unbound(self, receipt: ReceiptPayload, key_id: str) -> str | None:
        """Return the first reason that a receipt is not about this question at all."""
        if reason := self._why_foreign(key_id, _ABOUT(receipt)):
            return reason
        if receipt["observedAt"] > self.now:
            return kya.OBSERVED_IN_FUTURE
        is_early = receipt["observedAt"] < self.manifest["issuedAt"]
        return kya.OBSERVED_BEFORE_MANIFEST if is_early else None

    def _judge_foreign(self, key_id: str, about: tuple[str, ...]) -> str | None:
        subject, scope, profile, evaluator, check, source = about
        policy = self.policy
        return _first(
            (key_id not in self.roles, kya.UNTRUSTED_SIGNER),
            (self.roles.get(key_id) == "capture-issuer", kya.CAPTURE_ISSUER),
            (self.subject_revoked, kya.SUBJECT_REVOKED),
            (self.subject_expired, kya.SUBJECT_EXPIRED),
            (self.subject_not_issued, kya.SUBJECT_NOT_ISSUED),
            (subject != self.subject, kya.OTHER_SUBJECT),
            (scope != policy["scopeId"], kya.OTHER_SCOPE),
            (profile != policy["profileDigest"], kya.OTHER_PROFILE),
            (evaluator != self.evaluator, kya.OTHER_EVALUATOR),
            (check not in self.checks, kya.UNKNOWN_CHECK),
            (source == "declaration", kya.DECLARATION),
            (source not in policy["allowedSources"], kya.SOURCE_DISALLOWED),
        )

    def why_unusable(self, receipt: ReceiptPayload, key_id: str, duplicated: bool) -> str | None:
        """Return the first reason that a bound receipt cannot score. It still marks its run."""
        age = millis(self.now) - millis(receipt["observedAt"])
        return _first(
            (key_id in self.policy["revokedKeyIds"], kya.KEY_REVOKED),
            (receipt["id"] in self.policy["revokedEvidenceIds"], kya.EVIDENCE_REVOKED),
            (receipt["expiresAt"] <= self.now, kya.EVIDENCE_EXPIRED),
            (age >= self.max_age, kya.EVIDENCE_TOO_OLD),
            (duplicated, kya.DUPLICATE_ID),
        )


@dataclass(frozen=True)
class Bound:
    """A verified receipt about this very question, with its place in the input."""

    index: int
    signed: Signed[ReceiptPayload]
    duplicated: bool
    unusable: str | None

    @property
    def receipt(self) -> ReceiptPayload:
        return self.signed.payload


class Selection(NamedTuple):
    run_id: str | None
    ambiguous: bool
    run: list[Bound]
    winners: dict[str, Bound]
    rejected: list[RejectedEvidence]


def newest_runs(receipts: Iterable[ReceiptPayload]) -> tuple[str, set[str]]:
    """Return the latest observation time, and every run that reaches it."""
    runs_at: defaultdict[str, set[str]] = defaultdict(set)
    for receipt in receipts:
        runs_at[receipt["observedAt"]].add(receipt["runId"])
    latest = max(runs_at, default="")
    return latest, runs_at[latest]


def select(context: AssessmentContext, evidence: Sequence[object]) -> Selection:
    bound, rejected = _bind(context, evidence)
    latest, tied = newest_runs(entry.receipt for entry in bound)
    # A tie must not hide a critical failure.
    failed = {
        entry.receipt["runId"]
        for entry in bound
        if entry.receipt["outcome"] == "fail"
        and context.checks[entry.receipt["checkId"]]["critical"]
    }
    run_id = min(tied & failed or tied, default=None)
    run = [entry for entry in bound if entry.receipt["runId"] == run_id]
    winners: dict[str, Bound] = {}
    for entry in sorted((entry for entry in run if not entry.unusable), key=_precedence):
        winners.setdefault(entry.receipt["checkId"], entry)

    for entry in bound:
        receipt = entry.receipt
        other_run = receipt["runId"] != run_id
        reason = entry.unusable or _first(
            (other_run and receipt["observedAt"] == latest, kya.TIED_RUN),
            (other_run, kya.OLDER_RUN),
            (winners.get(receipt["checkId"]) is not entry, kya.SUPERSEDED),
        )
        if reason:
            rejected.append({"index": entry.index, "id": receipt["id"], "reason": reason})
    rejected.sort(key=lambda rejection: rejection["index"])
    return Selection(run_id, len(tied) > 1, run, winners, rejected)


def _bind(
    context: AssessmentContext, evidence: Sequence[object]
) -> tuple[list[Bound], list[RejectedEvidence]]:
    rejected: list[RejectedEvidence] = []
    kept: dict[int, Signed[ReceiptPayload]] = {}
    for index, envelope in enumerate(evidence):
        signed = verify(envelope, "evidence")
        if isinstance(signed, Invalid):
            rejected.append({"index": index, "id": None, "reason": signed.text})
        elif reason := context.why_unbound(signed.payload, signed.key_id):
            rejected.append({"index": index, "id": signed.payload["id"], "reason": reason})
        else:
            kept[index] = signed
    uses = Counter(signed.payload["id"] for signed in kept.values())
    bound = []
    for index, signed in kept.items():
        duplicated = uses[signed.payload["id"]] > 1
        unusable = context.why_unusable(signed.payload, signed.key_id, duplicated)
        bound.append(Bound(index, signed, duplicated, unusable))
    return bound, rejected


def _precedence(entry: Bound) -> tuple[int, str, int]:
    return _WORST_FIRST.index(entry.receipt["outcome"]), entry.receipt["observedAt"], entry.index


def _first(*rows: tuple[bool, str]) -> str | None:
    for applies, reason in rows:
        if applies:
            return reason
    return None
