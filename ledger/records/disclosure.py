"""`kya.assessor-disclosure/v1`: an assessor's ties to the operator whose agents it measures."""

from typing import Literal, TypedDict

from ..format.canonical import Digest, Json
from ..format.keys import KeyId
from ..format.shapes import HASH, ID, TIME, Array, Nullable, Object, OneOf, require
from ..format.times import DAY, Timestamp, millis
from .filing import RecordName, RecordType

DISCLOSURE: "RecordName[Disclosure]" = RecordName("kya.assessor-disclosure/v1")

OWN, DECLARATION, WITHDRAWAL = "disclosure", "conflict-declaration", "withdrawal"
NONE, PRIOR_ENGAGEMENT = "none", "prior-engagement"
TIES = ("authorship", "control", "employment", "financial", PRIOR_ENGAGEMENT, "tooling-dependency")
LONGEST_VALIDITY = 366 * DAY


def assessor_stream(key_id: str) -> str:
    return f"assessor:{key_id}"


def _relationships_fit_kind(payload: Json) -> None:
    listed, kind = payload["relationships"], payload["kind"]
    require(listed == sorted(listed), "must be sorted")
    if kind == WITHDRAWAL:
        require(not listed, "a withdrawal lists none")
    else:
        require(listed, "needs at least one")
    if NONE in listed:
        require(listed == [NONE] and kind == OWN, "none stands alone, in an assessor's own record")


def _end_fits_relationships(payload: Json) -> None:
    require(
        (payload["priorEngagementEndedAt"] is None)
        != (PRIOR_ENGAGEMENT in payload["relationships"]),
        f"is given just when {PRIOR_ENGAGEMENT} is listed",
    )


def _references_fit_kind(payload: Json) -> None:
    withdraws = payload["kind"] == WITHDRAWAL
    require(
        all((payload[name] is not None) == withdraws for name in ("refId", "refDigest")),
        "a withdrawal has refId and refDigest, and no other record has either",
    )


def _validity_is_bounded(payload: Json) -> None:
    span = millis(payload["expiresAt"]) - millis(payload["issuedAt"])
    require(0 < span <= LONGEST_VALIDITY, "must be later than issuedAt, by at most 366 days")


DISCLOSURE_SHAPE = Object(
    {
        "schema": OneOf(DISCLOSURE),
        "id": ID,
        "kind": OneOf(OWN, DECLARATION, WITHDRAWAL),
        "assessorKeyId": HASH,
        "operatorDigest": HASH,
        "detailsDigest": HASH,
        "relationships": Array(OneOf(NONE, *TIES), 0, len(TIES), distinct=True),
        "priorEngagementEndedAt": Nullable(TIME),
        "refId": Nullable(ID),
        "refDigest": Nullable(HASH),
        "issuedAt": TIME,
        "expiresAt": TIME,
    },
    rules={
        "relationships": _relationships_fit_kind,
        "priorEngagementEndedAt": _end_fits_relationships,
        "refDigest": _references_fit_kind,
        "expiresAt": _validity_is_bounded,
    },
)


class Disclosure(TypedDict):
    schema: "RecordName[Disclosure]"
    id: str
    kind: Literal["disclosure", "conflict-declaration", "withdrawal"]
    assessorKeyId: KeyId
    operatorDigest: Digest
    detailsDigest: Digest
    relationships: list[
        Literal[
            "none",
            "authorship",
            "control",
            "employment",
            "financial",
            "prior-engagement",
            "tooling-dependency",
        ]
    ]
    priorEngagementEndedAt: Timestamp | None
    refId: str | None
    refDigest: Digest | None
    issuedAt: Timestamp
    expiresAt: Timestamp


def _by_assessor(payload: Json, _record: str) -> list[str]:
    return [assessor_stream(payload["assessorKeyId"])]


TYPES: dict[str, RecordType] = {DISCLOSURE: RecordType(DISCLOSURE_SHAPE, _by_assessor, "issuedAt")}
