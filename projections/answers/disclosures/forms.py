"""A standing policy and the JSON of a standing, as types."""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

from ..stamps import StampJson

NotStandingReason = Literal[
    "no-disclosure",
    "disclosure-expired",
    "disclosure-not-yet-valid",
    "key-revoked",
    "blocking-relationship",
    "undisclosed-conflict-declared-by-other-party",
    "cooling-off-not-elapsed",
    "conflicting-disclosures",
    "disclosure-in-doubt",
]
IgnoredReason = Literal[
    "invalid-record",
    "unrelated-key",
    "different-operator",
    "signer-mismatch",
    "untrusted-declarer",
    "declarer-revoked",
    "withdrawal-target-unknown",
    "withdrawal-time-invalid",
    "withdrawal-in-doubt",
]


class StandingPolicyJson(TypedDict):
    operatorDigest: str
    assessorKeyIds: list[str]
    declarerKeyIds: NotRequired[list[str]]
    revokedKeyIds: NotRequired[list[str]]
    coolingOffDays: NotRequired[int]
    blockingRelationships: NotRequired[list[str]]


class StandingJson(TypedDict):
    keyId: str
    standing: Literal["good", "not-standing"]
    reasons: list[NotStandingReason]
    relationships: list[str]


class IgnoredRecord(TypedDict):
    index: int
    reason: IgnoredReason


class FileStandingsJson(TypedDict):
    checkedAt: str
    operatorDigest: str
    standings: list[StandingJson]
    ignored: list[IgnoredRecord]


class ListedStatement(TypedDict):
    seq: int
    record: str
    key: str
    id: str
    relationships: Sequence[str]
    priorEngagementEndedAt: str | None
    issuedAt: str
    expiresAt: str


class RecordedStandingJson(StandingJson):
    governing: list[ListedStatement]
    declared: list[ListedStatement]
    earlier: list[ListedStatement]


class StandingsBody(TypedDict):
    checkedAt: str
    operatorDigest: str
    standingPolicyDigest: str
    advisory: bool
    good: bool
    standings: list[RecordedStandingJson]
    setAside: dict[IgnoredReason, int]


class StandingsJson(StampJson, StandingsBody):
    pass
