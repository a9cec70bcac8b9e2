"""KYA's rules for an assessor's standing. It is advice, and never changes an assessment."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ....ledger.format.canonical import digest
from ....ledger.format.envelopes import EnvelopeError, verify_envelope
from ....ledger.format.shapes import ANYTHING, Array, checked
from ....ledger.format.times import millis
from ....ledger.records.disclosure import DISCLOSURE_SHAPE, NONE, OWN
from ...kya.verification import Signed
from .admission import Admitted, StandingPolicy, Statement, admit
from .forms import FileStandingsJson, NotStandingReason, StandingJson

MAX_RECORDS = 1024


@dataclass(frozen=True)
class Standing:
    """`governing` holds the assessor's latest word, and `declared` what others say against it."""

    key_id: str
    reasons: list[NotStandingReason]
    governing: list[Statement]
    declared: list[Statement]

    def to_json(self) -> StandingJson:
        said = _relationships([*self.governing, *self.declared])
        return {
            "keyId": self.key_id,
            "standing": "not-standing" if self.reasons else "good",
            "reasons": self.reasons,
            "relationships": sorted(said - {NONE} or said),
        }


def standing_of_files(envelopes: Any, policy: StandingPolicy, now: str) -> FileStandingsJson:
    """Return KYA's result for a list of envelopes, malformed ones included."""
    checked(Array(ANYTHING, 0, MAX_RECORDS), envelopes, "records")
    admitted = admit(dict(enumerate(map(_verified, envelopes))), policy, now)
    return {
        "checkedAt": now,
        "operatorDigest": policy.operator,
        "standings": [each.to_json() for each in standings(admitted, policy, now)],
        "ignored": [{"index": n, "reason": why} for n, why in sorted(admitted.ignored.items())],
    }


def all_good(found: Iterable[StandingJson]) -> bool:
    return all(each["standing"] == "good" for each in found)


def standings(admitted: Admitted, policy: StandingPolicy, now: str) -> list[Standing]:
    return [_standing(key_id, admitted, policy, now) for key_id in sorted(policy.assessors)]


def _standing(key_id: str, admitted: Admitted, policy: StandingPolicy, now: str) -> Standing:
    about = [s for s in admitted.statements.values() if s.payload["assessorKeyId"] == key_id]
    own = [statement for statement in about if statement.payload["kind"] == OWN]
    withdrawn = {withdrawal.payload["refDigest"] for withdrawal in admitted.withdrawals}
    declared = [
        statement
        for statement in about
        if statement.payload["kind"] != OWN
        and statement.digest not in withdrawn
        and _is_live(statement, now)
    ]
    latest = _latest(own, admitted.withdrawals, now)
    live = [statement for statement in latest if _is_live(statement, now)]
    governing = live or latest
    all_ahead = bool(own) and all(statement.payload["issuedAt"] > now for statement in own)
    ends = (statement.payload["priorEngagementEndedAt"] for statement in governing + declared)
    holds: dict[NotStandingReason, object] = {
        "no-disclosure": not latest and not all_ahead,
        "disclosure-expired": latest and not live,
        "disclosure-not-yet-valid": all_ahead,
        "key-revoked": key_id in policy.revoked,
        "blocking-relationship": _relationships(governing + declared) & policy.blocking,
        "undisclosed-conflict-declared-by-other-party": (
            _relationships(declared) - _relationships(governing)
        ),
        "cooling-off-not-elapsed": any(
            end and millis(now) < millis(end) + policy.cooling_off for end in ends
        ),
        "conflicting-disclosures": len({digest(statement.payload) for statement in live}) > 1,
    }
    return Standing(key_id, [reason for reason in holds if holds[reason]], governing, declared)


def _latest(own: list[Statement], withdrawals: list[Statement], now: str) -> list[Statement]:
    """Return the newest disclosures, or none if a withdrawal is as new: nothing older revives."""
    times = [statement.payload["issuedAt"] for statement in own]
    newest = max((time for time in times if time <= now), default="")
    digests = {statement.digest for statement in own}
    for said in (withdrawal.payload for withdrawal in withdrawals):
        if said["refDigest"] in digests and said["issuedAt"] >= newest:
            return []
    return [statement for statement in own if statement.payload["issuedAt"] == newest]


def _is_live(statement: Statement, now: str) -> bool:
    return statement.payload["issuedAt"] <= now < statement.payload["expiresAt"]


def _relationships(statements: Iterable[Statement]) -> set[str]:
    return {name for statement in statements for name in statement.payload["relationships"]}


def _verified(envelope: Any) -> Statement | None:
    try:
        signer = verify_envelope(envelope, DISCLOSURE_SHAPE)
    except EnvelopeError:
        return None
    return Signed(envelope["payload"], signer.id, digest(envelope))
