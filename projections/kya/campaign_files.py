"""Verify and summarise KYA's own campaign file, `kya.campaign-ledger/v1`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...ledger.format.canonical import Json, canon, digest
from ...ledger.format.envelopes import verify_envelope
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import ANYTHING, ShapeError
from ...ledger.records.kya import KYA_POLICY_SHAPE
from ...ledger.records.kya_campaign import FILE_SHAPE, SignedKyaPlan
from .campaign_chain import CampaignChain, Problem
from .campaign_forms import FilePlace
from .screening import roles_of

_SIGNER_UNVERIFIED = (
    "The plan's signer was taken on trust: anyone can make a key and sign such a file"
)


@dataclass(frozen=True)
class CampaignFileDemands:
    """What the reader brings. Any prefix of a file is valid, so only a pin shows a cut."""

    policy: Any = None
    trust_plan_signer: bool = False
    require_closed: bool = False
    head: str | None = None
    entries: int | None = None


def verify_campaign_file(file: Any, demands: CampaignFileDemands) -> Json:
    """Return KYA's verification result, with every problem found. A bad file never raises."""
    try:
        canon(file)
    except RefusedError as error:
        return _result([("malformed", str(error))])
    try:
        FILE_SHAPE.check(file)
        verify_envelope(file["plan"], ANYTHING)
    except RefusedError as error:
        message = str(error) if isinstance(error, ShapeError) else f"plan.{error}"
        return _result([("bad-plan", message), *_trust_missing(demands)])

    chain, entries = CampaignChain(file["plan"]), file["entries"]
    place: FilePlace = {"headDigest": head_of(file), "entryCount": len(entries)}
    distrust = [] if demands.policy is None else list(_distrust(file["plan"], demands.policy))
    problems = [*distrust]
    for position, entry in enumerate(entries):
        found = chain.follow(position, entry)
        problems += [(code, f"entry {position}: {message}") for code, message in found]
    problems += [*_shortfalls(chain, place, demands), *_trust_missing(demands)]

    result = {**_result(problems), **place, "closed": not chain.open_attempts()}
    if demands.policy is not None:
        result["signerTrust"] = "none" if distrust else "policy"
    elif demands.trust_plan_signer:
        result |= {"signerTrust": "plan-signer-unverified", "warnings": [_SIGNER_UNVERIFIED]}
    return {**result, "summary": None if problems else {**chain.tally(), **place}}


def head_of(file: Json) -> str:
    return digest(file["entries"][-1] if file["entries"] else file["plan"])


def _result(problems: list[Problem]) -> Json:
    return {
        "valid": not problems,
        "problems": [{"code": code, "message": message} for code, message in problems],
        "warnings": [],
        "signerTrust": "none",
        "closed": False,
        "headDigest": None,
        "entryCount": None,
        "summary": None,
    }


def _distrust(plan: SignedKyaPlan, policy: Any) -> Iterator[Problem]:
    wanted, signer = plan["payload"]["policyDigest"], plan["proof"]["keyId"]
    if digest(policy) != wanted:
        yield "policy-mismatch", f"the plan was made under the policy {wanted}"
    try:
        KYA_POLICY_SHAPE.check(policy)
    except ShapeError as error:
        yield "untrusted-signer", f"the policy is invalid: {error}"
        return
    if (
        roles_of(policy["trustedKeys"]).get(signer) != "capture-issuer"
        or signer in policy["revokedKeyIds"]
    ):
        yield "untrusted-signer", f"the policy has no unrevoked capture-issuer key {signer}"


def _shortfalls(
    chain: CampaignChain, place: FilePlace, demands: CampaignFileDemands
) -> Iterator[Problem]:
    head, count = place["headDigest"], place["entryCount"]
    if count < len(chain.plan["attempts"]):
        yield "planned-mismatch", "the file has fewer entries than the plan has attempts"
    if demands.require_closed:
        for name in chain.open_attempts():
            yield "unaccounted-attempt", f"{name} never ended"
    if demands.head not in (None, head):
        yield "head-mismatch", f"the head is {head}, not {demands.head}"
    if demands.entries not in (None, count):
        yield "entry-count-mismatch", f"the file has {count} entries, not {demands.entries}"


def _trust_missing(demands: CampaignFileDemands) -> Iterator[Problem]:
    if demands.policy is None and not demands.trust_plan_signer:
        yield "policy-required", "give the plan's policy, or say that you trust the plan's signer"
