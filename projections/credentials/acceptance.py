"""Whether to rely on a credential whose signature holds. Whatever is unknown is a no."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...ledger.canonical import Json
from ...ledger.times import CLOCK_SKEW, DAY, HOUR, millis
from .claims import SYNTHETIC
from .documents import PURPOSES, Credential, Slot, StatusList, list_location
from .problems import RejectedError
from .status import is_set

VERIFICATION = "kya-ledger.credential-verification/v1"

_WHEN_SET = {
    "revocation": ("REVOKED", "the issuer has revoked it, for good"),
    "suspension": (
        "SUSPENDED",
        "the issuer has suspended it: an incident or another trigger is open, "
        "or a newer run has replaced this one",
    ),
}


@dataclass(frozen=True)
class Demands:
    """What the relying party asks for, beside the issuer. The age is in milliseconds."""

    now: str
    subject: str | None = None
    policy: str | None = None
    allow_fixture: bool = False
    allow_unchecked_status: bool = False
    max_status_age: int = DAY


@dataclass(frozen=True)
class Bits:
    """A status list whose signature holds, unpacked."""

    of: StatusList
    bits: bytes


@dataclass(frozen=True)
class Verified:
    """`json` is the whole answer, as `--json` prints it."""

    json: Json

    @property
    def valid(self) -> bool:
        return bool(self.json["valid"])

    @property
    def codes(self) -> list[str]:
        return [error["code"] for error in self.json["errors"]]


@dataclass(frozen=True)
class Replay:
    """What the ledger itself said. `place` is its newest head, as every result names one."""

    place: Json
    problems: list[RejectedError]


def unopened(error: RejectedError, now: str) -> Verified:
    """Repeat nothing from a document that a named issuer did not sign."""
    empty = dict.fromkeys(("issuer", "claims", "validUntil", "head", "replayed"))
    return _answer(now, [error], **empty, statusLists=[], notChecked=[])


def weigh(
    credential: Credential, demands: Demands, lists: Sequence[Bits], replay: Replay | None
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
        "subject": demands.subject,
        "policy": demands.policy,
        "status": lists or replay,
        "records": replay,
    }
    return _answer(
        demands.now,
        problems,
        issuer=credential.issuer,
        claims=credential.claims,
        validUntil=credential.valid_until,
        head=credential.claims["head"],
        replayed=replay.place if replay else None,
        statusLists=[
            {"id": each.of.location, "validFrom": each.of.valid_from, **each.of.place}
            for each in lists
        ],
        notChecked=[name for name, was in checked.items() if not was],
    )


def _answer(now: str, problems: Sequence[RejectedError], **members: object) -> Verified:
    errors = [problem.to_json() for problem in problems]
    return Verified(
        {"schema": VERIFICATION, "at": now, "valid": not errors, "errors": errors, **members}
    )


def _of_claims(credential: Credential, demands: Demands) -> Iterator[RejectedError]:
    claims, mode = credential.claims, credential.claims["evidenceMode"]
    if _is_ahead(claims["assessedAt"], demands.now):
        yield RejectedError("NOT_YET_VALID", f"it is valid only from {claims['assessedAt']}")
    if demands.now >= credential.valid_until:
        yield RejectedError("EXPIRED", f"it expired at {credential.valid_until}")
    if demands.subject not in (None, claims["subjectDigest"]):
        yield RejectedError("SUBJECT_MISMATCH", f"it is not about the subject {demands.subject}")
    if demands.policy not in (None, claims["relyingPolicyDigest"]):
        yield RejectedError("POLICY_MISMATCH", f"it was not judged by the policy {demands.policy}")
    if not claims["reliable"]:
        why = ", ".join([claims["decision"], *claims["triggers"]])
        yield RejectedError("NOT_RELIABLE", f"it states a verdict that is not reliable: {why}")
    if mode in SYNTHETIC and not demands.allow_fixture:
        message = f"its evidence is {mode}, and a fixture is no measurement; see --allow-fixture"
        yield RejectedError("NOT_MEASURED", message)
    if mode == "none":
        yield RejectedError("NOT_MEASURED", "it rests on no receipt; a declaration never counts")


def _of_status(
    credential: Credential, demands: Demands, lists: Sequence[Bits]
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
    credential: Credential, slot: Slot, demands: Demands, unpacked: Bits
) -> Iterator[RejectedError]:
    listed, claims = unpacked.of, credential.claims
    name = f"the list {listed.location}"
    for what, its, wanted in (
        ("address", listed.url, slot.url),
        ("issuer", listed.issuer, credential.issuer),
        ("ledger", listed.place["ledger"], claims["ledger"]),
    ):
        if its != wanted:
            yield RejectedError("STATUS_LIST_FOREIGN", f"{name} has another {what}: {its}")
            return
    if slot.index >= listed.place["headSeq"]:
        yield RejectedError("STATUS_LIST_STALE", f"{name} predates this run; get a newer one")
        return
    if slot.index >= len(unpacked.bits) * 8:
        yield RejectedError("STATUS_LIST_INVALID", f"{name} has no bit {slot.index}")
        return
    if is_set(unpacked.bits, slot.index):
        yield RejectedError(*_WHEN_SET[listed.purpose])
    if why := _why_stale(listed, demands):
        yield RejectedError("STATUS_LIST_STALE", f"{name} {why}; get a newer one")
    if listed.place["termsDigest"] != claims["termsDigest"]:
        yield RejectedError("POLICY_CHANGED", f"{name} was computed under another policy")


def _why_stale(listed: StatusList, demands: Demands) -> str | None:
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
