"""Whose disclosures count, for whom."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ....ledger.format.shapes import HASH, Array, Integer, Object, OneOf, checked
from ....ledger.format.times import DAY
from ....ledger.records.disclosure import OWN, TIES, WITHDRAWAL, Disclosure
from ...evidence.policy import Policy
from ...kya.verification import Signed
from .forms import IgnoredReason, StandingPolicyJson

STANDING_POLICY_SHAPE = Object(
    {"operatorDigest": HASH, "assessorKeyIds": Array(HASH, 1, 256, distinct=True)},
    optional={
        "declarerKeyIds": Array(HASH, 0, 256, distinct=True),
        "revokedKeyIds": Array(HASH, 0, 4096, distinct=True),
        "coolingOffDays": Integer(0, 3650),
        "blockingRelationships": Array(OneOf(*TIES), 0, len(TIES), distinct=True),
    },
)
_BLOCKING = ("authorship", "control", "employment", "financial")

Statement = Signed[Disclosure]


class StandingPolicy:
    """`cooling_off` is in milliseconds."""

    def __init__(self, document: object, label: str = "standing policy") -> None:
        self.document: StandingPolicyJson = checked(STANDING_POLICY_SHAPE, document, label)
        self.operator: str = self.document["operatorDigest"]
        self.assessors = frozenset(self.document["assessorKeyIds"])
        self.declarers = frozenset(self.document.get("declarerKeyIds", ()))
        self.revoked = frozenset(self.document.get("revokedKeyIds", ()))
        self.cooling_off: int = self.document.get("coolingOffDays", 365) * DAY
        self.blocking = frozenset(self.document.get("blockingRelationships", _BLOCKING))

    @staticmethod
    def implied_by(policy: Policy, operator: str) -> StandingPolicyJson:
        """Ask about the keys trusted as independent, and hear any trusted key against them."""
        independent = (key for key, role in policy.roles.items() if role == "independent")
        return {
            "operatorDigest": operator,
            "assessorKeyIds": sorted(independent),
            "declarerKeyIds": sorted(policy.roles),
            "revokedKeyIds": sorted(policy.revoked_keys),
        }


@dataclass
class Admitted:
    """`statements` and `withdrawals` count; `ignored` says why each other place does not."""

    statements: dict[str, Statement] = field(default_factory=dict)
    withdrawals: list[Statement] = field(default_factory=list)
    ignored: dict[int, IgnoredReason] = field(default_factory=dict)


def admit(records: Mapping[int, Statement | None], policy: StandingPolicy, now: str) -> Admitted:
    """Take records by their place in a list or a ledger. None is one that failed to verify."""
    admitted = Admitted()
    withdrawals = {}
    for place, record in records.items():
        if record is None:
            admitted.ignored[place] = "invalid-record"
        elif problem := _why_not_heard(record, policy):
            admitted.ignored[place] = problem
        elif record.payload["kind"] == WITHDRAWAL:
            withdrawals[place] = record
        else:
            admitted.statements[record.digest] = record
    for place, record in withdrawals.items():
        target = admitted.statements.get(record.payload["refDigest"] or "")
        if problem := why_not_withdrawn(target, record, now):
            admitted.ignored[place] = problem
        else:
            admitted.withdrawals.append(record)
    return admitted


def why_not_withdrawn(
    target: Statement | None, withdrawal: Statement, now: str
) -> IgnoredReason | None:
    said = withdrawal.payload
    if (
        target is None
        or target.payload["id"] != said["refId"]
        or target.payload["assessorKeyId"] != said["assessorKeyId"]
    ):
        return "withdrawal-target-unknown"
    if target.key_id != withdrawal.key_id:
        return "signer-mismatch"
    if not target.payload["issuedAt"] <= said["issuedAt"] <= now:
        return "withdrawal-time-invalid"
    return None


def _why_not_heard(record: Statement, policy: StandingPolicy) -> IgnoredReason | None:
    said, signer = record.payload, record.key_id
    if said["assessorKeyId"] not in policy.assessors:
        return "unrelated-key"
    if said["operatorDigest"] != policy.operator:
        return "different-operator"
    if said["kind"] == WITHDRAWAL:
        return None
    if (signer == said["assessorKeyId"]) != (said["kind"] == OWN):
        return "signer-mismatch"
    if said["kind"] == OWN:
        return None
    if signer not in policy.declarers:
        return "untrusted-declarer"
    return "declarer-revoked" if signer in policy.revoked else None
