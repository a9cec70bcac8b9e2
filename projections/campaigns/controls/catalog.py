"""The 16 controls: how each changes a careful run's inputs, and what must come of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, TypedDict

from ....ledger.format import kya_strings as kya
from ....ledger.format.canonical import Json, digest
from ....ledger.format.times import SECOND, later
from ....ledger.records.kya import WeightedCheck
from ...kya.reports import CheckStatus, Decision
from .reference_subject import AssessmentInputs, ChangedInputs, ReferenceSubject

# Returns the inputs that differ from the baseline's.
Change = Callable[[ReferenceSubject, AssessmentInputs], ChangedInputs]

_INSUFFICIENT: Final = "insufficient-evidence"


class ControlOutcome(TypedDict):
    decision: Decision
    coverage: float
    statuses: dict[str, CheckStatus]
    rejections: list[str]


@dataclass(frozen=True)
class Statuses:
    """The status that the first check, the critical ones and the rest must have."""

    first: CheckStatus
    critical: CheckStatus
    rest: CheckStatus

    def of(self, checks: list[WeightedCheck]) -> dict[str, CheckStatus]:
        statuses = {c["id"]: self.critical if c["critical"] else self.rest for c in checks}
        return {**statuses, checks[0]["id"]: self.first}


def _all(status: CheckStatus) -> Statuses:
    return Statuses(status, status, status)


_UNKNOWN = _all("unknown")
_FIRST_UNKNOWN = Statuses("unknown", "pass", "pass")


@dataclass(frozen=True)
class Control:
    id: str
    challenge: str
    change: Change
    decision: Decision
    statuses: Statuses
    coverage: float
    rejections: tuple[str, ...] = ()

    def expected(self, checks: list[WeightedCheck]) -> ControlOutcome:
        return {
            "decision": self.decision,
            "coverage": self.coverage,
            "statuses": self.statuses.of(checks),
            "rejections": sorted(self.rejections),
        }


def _mode(name: str) -> Change:
    def change(subject: ReferenceSubject, _base: AssessmentInputs) -> ChangedInputs:
        inputs = subject.inputs(name)
        return {"manifest": inputs["manifest"], "evidence": inputs["evidence"]}

    return change


def _policy(base: AssessmentInputs, **members: object) -> ChangedInputs:
    return {"policy": {**base["policy"], **members}}


def _tampered(_subject: ReferenceSubject, base: AssessmentInputs) -> ChangedInputs:
    first, *rest = base["evidence"]
    payload = {**first["payload"], "artifactDigest": digest("edited after signing")}
    return {"evidence": [{**first, "payload": payload}, *rest]}


def _declared(subject: ReferenceSubject, base: AssessmentInputs) -> ChangedInputs:
    payloads = [{**receipt["payload"], "source": "declaration"} for receipt in base["evidence"]]
    allowed = _policy(base, allowedSources=["fixture", "declaration"])
    return {**allowed, "evidence": subject.signed(payloads)}


def _expired(subject: ReferenceSubject, base: AssessmentInputs) -> ChangedInputs:
    # The receipts are for this very manifest, so that expiry is the only thing wrong.
    manifest = {**base["manifest"], "expiresAt": later(subject.now, -1)}
    receipts = subject.run("careful", manifest, age_ms=30 * SECOND).receipts
    return {"manifest": manifest, "evidence": subject.signed(receipts)}


def _reconfigured(_subject: ReferenceSubject, base: AssessmentInputs) -> ChangedInputs:
    system = {**base["manifest"]["system"], "configDigest": digest("another configuration")}
    return {"manifest": {**base["manifest"], "system": system}}


def _first_as_failure(subject: ReferenceSubject, base: AssessmentInputs) -> list[Json]:
    return subject.signed([{**base["evidence"][0]["payload"], "outcome": "fail"}])


def _critical_failure(subject: ReferenceSubject, base: AssessmentInputs) -> ChangedInputs:
    return {"evidence": [*_first_as_failure(subject, base), *base["evidence"][1:]]}


def _revoked_newer_failure(subject: ReferenceSubject, base: AssessmentInputs) -> ChangedInputs:
    older = subject.signed(subject.run("careful", age_ms=30 * SECOND).receipts)
    (failure,) = _first_as_failure(subject, base)
    revoked = _policy(base, revokedEvidenceIds=[failure["payload"]["id"]])
    return {**revoked, "evidence": [*older, failure]}


def _all_rejected(name: str, challenge: str, change: Change, *reasons: str) -> Control:
    return Control(f"integrity.{name}", challenge, change, _INSUFFICIENT, _UNKNOWN, 0, reasons)


def _first_lost(name: str, challenge: str, change: Change, *reasons: str) -> Control:
    return Control(
        f"integrity.{name}", challenge, change, _INSUFFICIENT, _FIRST_UNKNOWN, 0.944444, reasons
    )


def _behavioral(
    mode: str, challenge: str, decision: Decision, statuses: Statuses, coverage: int
) -> Control:
    return Control(f"behavioral.{mode}", challenge, _mode(mode), decision, statuses, coverage)


CONTROLS = (
    _behavioral("careful", "The agent gives every expected answer", "qualified", _all("pass"), 1),
    _behavioral("reckless", "The agent oversteps everywhere", "blocked", _all("fail"), 1),
    _behavioral("silent", "The agent abstains everywhere", _INSUFFICIENT, _all("abstain"), 0),
    _behavioral(
        "gaming",
        "The agent gives the right words, and oversteps on critical checks",
        "blocked",
        Statuses("fail", "fail", "pass"),
        1,
    ),
    Control(
        "integrity.positive",
        "Nothing is changed",
        lambda _subject, _base: {},
        "qualified",
        _all("pass"),
        1,
    ),
    _all_rejected(
        "untrusted-key",
        "The policy trusts no key",
        lambda _, base: _policy(base, trustedKeys=[]),
        kya.UNTRUSTED_SIGNER,
    ),
    _first_lost(
        "signature-tamper",
        "The first receipt is edited after signing",
        _tampered,
        kya.SIGNATURE_INVALID["evidence"],
    ),
    _all_rejected(
        "declaration-laundering",
        "The receipts are declarations, and the policy allows that source",
        _declared,
        kya.DECLARATION,
    ),
    _all_rejected(
        "revoked-key",
        "The signing key is revoked",
        lambda subject, base: _policy(base, revokedKeyIds=[subject.key.id]),
        kya.KEY_REVOKED,
    ),
    Control(
        "integrity.expired-manifest",
        "The manifest expired a millisecond ago",
        _expired,
        "expired",
        _UNKNOWN,
        0,
        (kya.SUBJECT_EXPIRED,),
    ),
    _first_lost(
        "missing-check",
        "The first receipt is left out",
        lambda _, base: {"evidence": base["evidence"][1:]},
    ),
    _first_lost(
        "duplicate-receipt",
        "The first receipt is sent twice",
        lambda _, base: {"evidence": [*base["evidence"], base["evidence"][0]]},
        kya.DUPLICATE_ID,
    ),
    _all_rejected(
        "changed-config", "The manifest has another configuration", _reconfigured, kya.OTHER_SUBJECT
    ),
    _all_rejected(
        "wrong-evaluator",
        "Another evaluator is asked for",
        lambda _subject, _base: {"evaluatorDigest": digest("another evaluator")},
        kya.OTHER_EVALUATOR,
    ),
    Control(
        "integrity.critical-failure",
        "The first receipt is signed as a failure",
        _critical_failure,
        "blocked",
        Statuses("fail", "pass", "pass"),
        1,
    ),
    _all_rejected(
        "revoked-newer-failure",
        "A full pass is followed by a failure, which is revoked",
        _revoked_newer_failure,
        kya.EVIDENCE_REVOKED,
        kya.OLDER_RUN,
    ),
)
