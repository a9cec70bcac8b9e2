"""Whether to rely on a credential whose signature holds. Whatever is unknown is a no."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from ....ledger.format.canonical import Json
from ....ledger.format.times import CLOCK_SKEW, DAY, HOUR, millis
from ...evidence.rules import NEWEST
from ...kya.reports import EvidenceMode
from ..second_opinion import OpinionJson
from .claim_shapes import SYNTHETIC
from .documents import PURPOSES, Credential, Slot, StatusList, list_location
from .forms import VerdictClaims, VerificationJson
from .kya_credentials import KyaCredential, KyaStatusList
from .problems import RejectedError
from .status import WHEN_SET, is_set

VERIFICATION = "kya-ledger.credential-verification/v1"

_WHY_SET = {
    "revocation": "the issuer has revoked it, for good",
    "suspension": "the issuer has suspended it: a requirement is no longer met, an incident or "
    "another trigger is open, or a newer run has replaced the one assessed",
}


@dataclass(frozen=True)
class CredentialDemands:
    """What the relying party asks for, beside the issuer. The age is in milliseconds."""

    now: str
    subject: str | None = None
    policy: str | None = None
    allow_fixture: bool = False
    allow_unchecked_status: bool = False
    max_status_age: int = DAY
    build: str | None = None


@dataclass(frozen=True)
class Bits:
    """A status list whose signature holds, unpacked."""

    of: StatusList | KyaStatusList
    bits: bytes


@dataclass(frozen=True)
class Verified:
    """`json` is the whole answer, as `--json` prints it."""

    json: Json

    @property
    def members(self) -> VerificationJson:
        return cast(VerificationJson, self.json)

    @property
    def valid(self) -> bool:
        return self.members["valid"]

    @property
    def codes(self) -> list[str]:
        return [error["code"] for error in self.members["errors"]]


@dataclass(frozen=True)
class Replay:
    """What the ledger itself said. `place` is its newest head, as every result names one."""

    place: Json
    problems: list[RejectedError]
    under_newest_rules: OpinionJson | None = None


def unopened(error: RejectedError, now: str) -> Verified:
    """Repeat nothing from a document that a named issuer did not sign."""
    empty = dict.fromkeys(
        ("issuer", "claims", "validUntil", "head", "replayed", "underNewestRules")
    )
    return _answer(now, [error], **empty, statusLists=[], notChecked=[])


def weigh(
    credential: Credential, demands: CredentialDemands, lists: Sequence[Bits], replay: Replay | None
) -> Verified:
    problems = [*_of_claims(credential, demands), *(replay.problems if replay else ())]
    if lists:
        problems += _of_status(credential, demands, lists)
    elif not replay and not demands.allow_unchecked_status:
        remedy = "--status-list, or " if credential.slot else ""
        message = (
            f"nothing shows that it still holds; give {remedy}--ledger and --policy, "
            "or --allow-unchecked-status to take it as of its head"
        )
        problems.append(RejectedError("STATUS_NOT_CHECKED", message))
    checked = {
        "subject": demands.subject or demands.build,
        "policy": demands.policy,
        "status": lists or replay,
        "records": replay,
        "rules": replay or _newest_rules_behind(credential, lists) >= NEWEST.number,
    }
    return _answer(
        demands.now,
        problems,
        issuer=credential.issuer,
        claims=credential.claims,
        validUntil=credential.valid_until,
        head=credential.claims["head"],
        replayed=replay.place if replay else None,
        underNewestRules=replay.under_newest_rules if replay else None,
        statusLists=[
            {"id": each.location, "validFrom": each.valid_from, **each.place}
            for each in _ours(lists)
        ],
        notChecked=[name for name, was in checked.items() if not was],
    )


def weigh_kyas(
    credential: KyaCredential,
    demands: CredentialDemands,
    lists: Sequence[Bits],
    *,
    against_ledger: bool,
) -> Verified:
    """It names no head, so no ledger can bear it out, and only KYA's own lists bring later news."""
    claims = credential.claims
    problems = [
        *_of_window(credential.valid_from, credential.valid_until, demands.now),
        *_of_inputs(claims["subjectDigest"], None, claims["policyDigest"], demands),
        *_of_evidence(claims["evidenceMode"], demands),
        *problems_of_kyas_lists(credential, demands, lists),
    ]
    if claims["decision"] != "qualified":
        problems.append(RejectedError("NOT_RELIABLE", f"its decision is {claims['decision']}"))
    if against_ledger:
        message = "it names no head, so no ledger can check it; drop --ledger and --policy"
        problems.append(RejectedError("STATUS_NOT_CHECKED", message))
    elif not lists and not demands.allow_unchecked_status:
        remedy = "--status-list, or " if credential.entries else ""
        message = (
            "it names no head, and nothing shows that it still holds; "
            f"give {remedy}--allow-unchecked-status to take it as it was signed"
        )
        problems.append(RejectedError("STATUS_NOT_CHECKED", message))
    checked = {"subject": demands.subject, "policy": demands.policy, "status": lists, "head": False}
    return _answer(
        demands.now,
        problems,
        issuer=credential.issuer,
        claims=claims,
        validUntil=credential.valid_until,
        **dict.fromkeys(("head", "replayed", "underNewestRules")),
        statusLists=[{"id": each.of.location, "validFrom": each.of.valid_from} for each in lists],
        notChecked=[name for name, was in checked.items() if not was],
    )


def problems_of_kyas_lists(
    credential: KyaCredential, demands: CredentialDemands, lists: Sequence[Bits]
) -> Iterator[RejectedError]:
    for each in lists:
        name = f"the list {each.of.location}"
        if isinstance(each.of, StatusList):
            yield RejectedError("STATUS_LIST_FOREIGN", f"{name} is a ledger's")
            continue
        yield from credential.problems_in(each.of, each.bits)
        if why := _why_stale(each.of, demands):
            yield RejectedError("STATUS_LIST_STALE", f"{name} {why}; get a newer one")
    wanted = {entry["statusListCredential"] for entry in credential.entries if lists}
    for location in sorted(wanted - {each.of.location for each in lists}):
        yield RejectedError("STATUS_NOT_CHECKED", f"give the list {location} too")


def _ours(lists: Sequence[Bits]) -> list[StatusList]:
    return [each.of for each in lists if isinstance(each.of, StatusList)]


def _newest_rules_behind(credential: Credential, lists: Sequence[Bits]) -> int:
    """A list is computed afresh, so newer rules there vouch for an older credential."""
    suspensions = [each.place for each in _ours(lists) if each.purpose == "suspension"]
    return max(place["rules"] for place in (credential.claims, *suspensions))


def _answer(now: str, problems: Sequence[RejectedError], **members: object) -> Verified:
    errors = [problem.to_json() for problem in problems]
    return Verified(
        {"schema": VERIFICATION, "at": now, "valid": not errors, "errors": errors, **members}
    )


def _of_claims(credential: Credential, demands: CredentialDemands) -> Iterator[RejectedError]:
    claims = credential.claims
    yield from _of_window(claims["assessedAt"], credential.valid_until, demands.now)
    about = claims["subjectDigest"], claims.get("build"), claims["relyingPolicyDigest"]
    yield from _of_inputs(*about, demands)
    if not claims["reliable"]:
        why = ", ".join([*_shortfalls(claims), *claims["triggers"]])
        yield RejectedError("NOT_RELIABLE", f"it states a verdict that is not reliable: {why}")
    yield from _of_evidence(claims["evidenceMode"], demands)


def _shortfalls(claims: VerdictClaims) -> list[str]:
    if "decision" in claims:
        return [claims["decision"]]
    short = (each for each in claims["requirements"] if each["status"] != "met")
    return [f"{each['task']} is {each['status']}" for each in short]


def _of_window(start: str, end: str, now: str) -> Iterator[RejectedError]:
    if _is_ahead(start, now):
        yield RejectedError("NOT_YET_VALID", f"it is valid only from {start}")
    if now >= end:
        yield RejectedError("EXPIRED", f"it expired at {end}")


def _of_inputs(
    subject: str, build: str | None, policy: str, demands: CredentialDemands
) -> Iterator[RejectedError]:
    if demands.subject not in (None, subject):
        yield RejectedError("SUBJECT_MISMATCH", f"it is not about the subject {demands.subject}")
    if demands.build not in (None, build):
        named = build or "no build, so give the manifest"
        yield RejectedError("SUBJECT_MISMATCH", f"you asked for {demands.build}; it names {named}")
    if demands.policy not in (None, policy):
        yield RejectedError("POLICY_MISMATCH", f"it was not judged by the policy {demands.policy}")


def _of_evidence(mode: EvidenceMode, demands: CredentialDemands) -> Iterator[RejectedError]:
    if mode in SYNTHETIC and not demands.allow_fixture:
        message = f"its evidence is {mode}, and a fixture is no measurement; see --allow-fixture"
        yield RejectedError("NOT_MEASURED", message)
    if mode == "none":
        yield RejectedError("NOT_MEASURED", "it rests on no receipt; a declaration never counts")


def _of_status(
    credential: Credential, demands: CredentialDemands, lists: Sequence[Bits]
) -> Iterator[RejectedError]:
    """Every list given has to agree, so an older copy cannot outvote a newer one."""
    slot = credential.slot
    if not slot:
        yield RejectedError("STATUS_LIST_FOREIGN", "it was issued without status lists")
        return
    for each in lists:
        yield from _of_list(credential, slot, demands, each)
    given = {each.of.location for each in lists}
    for location in (list_location(slot.url, purpose) for purpose in PURPOSES):
        if location not in given:
            yield RejectedError("STATUS_NOT_CHECKED", f"give the list {location} too")


def _of_list(
    credential: Credential, slot: Slot, demands: CredentialDemands, unpacked: Bits
) -> Iterator[RejectedError]:
    listed, claims = unpacked.of, credential.claims
    name = f"the list {listed.location}"
    if isinstance(listed, KyaStatusList):
        yield RejectedError("STATUS_LIST_FOREIGN", f"{name} names no head")
        return
    for what, its, wanted in (
        ("address", listed.url, slot.url),
        ("issuer", listed.issuer, credential.issuer),
        ("ledger", listed.place["ledger"], claims["ledger"]),
    ):
        if its != wanted:
            yield RejectedError("STATUS_LIST_FOREIGN", f"{name} has another {what}: {its}")
            return
    if slot.index >= listed.place["headSeq"]:
        yield RejectedError("STATUS_LIST_STALE", f"{name} predates its evidence; get a newer one")
        return
    if slot.index >= len(unpacked.bits) * 8:
        yield RejectedError("STATUS_LIST_INVALID", f"{name} has no bit {slot.index}")
        return
    if is_set(unpacked.bits, slot.index):
        yield RejectedError(WHEN_SET[listed.purpose], _WHY_SET[listed.purpose])
    if why := _why_stale(listed, demands):
        yield RejectedError("STATUS_LIST_STALE", f"{name} {why}; get a newer one")
    if (number := listed.place["rules"]) < claims["rules"]:
        message = f"{name} was computed under rules {number}, which predate it; get a newer one"
        yield RejectedError("STATUS_LIST_STALE", message)
    if listed.place["termsDigest"] != claims["termsDigest"]:
        yield RejectedError("POLICY_CHANGED", f"{name} was computed under another policy")


def _why_stale(listed: StatusList | KyaStatusList, demands: CredentialDemands) -> str | None:
    if demands.now >= listed.valid_until:
        return f"expired at {listed.valid_until}"
    if _is_ahead(listed.valid_from, demands.now):
        return f"is dated {listed.valid_from}, which is in the future"
    age, limit = millis(demands.now) - millis(listed.valid_from), demands.max_status_age
    if age > limit:
        return f"is {age / HOUR:.3g} hours old, and --max-status-age allows {limit / HOUR:.3g}"
    return None


def _is_ahead(time: str, now: str) -> bool:
    return millis(time) - millis(now) > CLOCK_SKEW
