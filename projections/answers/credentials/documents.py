"""The signed documents. Each is read by building it again, so no member goes unchecked."""

from dataclasses import dataclass
from typing import Any, Self, cast

from ....ledger.format.canonical import Json, digest
from ....ledger.format.shapes import (
    ANYTHING,
    TIME,
    Array,
    AtLeast,
    Object,
    OneOf,
    Pattern,
    checked,
    require,
)
from ....ledger.format.times import SECOND, millis
from ...kya.comparing import differing_members
from .claim_shapes import INPUT_DIGESTS, PLACE, checked_claims
from .forms import SignedPlace, VerdictClaims
from .problems import Rejecting

PURPOSES = ("revocation", "suspension")
STATEMENT = "https://in-toto.io/Statement/v1"
PREDICATE = "urn:kya-ledger:predicate:verdict:v1"
BUILD_PREDICATE = "urn:kya-ledger:predicate:build:v1"
CONTEXT = ("https://www.w3.org/ns/credentials/v2", {"@vocab": "urn:kya:vocab:v1:"})
KYA_TYPES = ("VerifiableCredential", "KyaAssessmentCredential")

STATUS_URL = Pattern(
    r"https?://[A-Za-z0-9._:\[\]-]{1,255}(/[A-Za-z0-9._~%-]{1,128}){0,16}",
    "invalid URL",
    "expected one like https://example.org/status/bot, with no password, query or fragment",
)
STATUS_INDEX = Pattern("0|[1-9][0-9]{0,15}", "invalid index", "expected decimal digits in a string")
ENCODED_LIST = Pattern("u[A-Za-z0-9_-]+", "invalid list", "expected u and then unpadded base64url")
_WINDOW = {"validFrom": TIME, "validUntil": TIME}


@dataclass(frozen=True)
class Slot:
    """A credential's bit, which is the same in both lists under `url`."""

    url: str
    index: int

    def entries(self) -> list[dict[str, str]]:
        return [
            {
                "type": "BitstringStatusListEntry",
                "statusPurpose": purpose,
                "statusListIndex": str(self.index),
                "statusListCredential": list_location(self.url, purpose),
            }
            for purpose in PURPOSES
        ]

    @classmethod
    def read(cls, entries: object) -> Self:
        entry = AtLeast(statusListIndex=STATUS_INDEX, statusListCredential=STATUS_URL)
        first = checked(Array(entry, 2, 2), entries, "credentialStatus")[0]
        return cls(first["statusListCredential"].rpartition("/")[0], int(first["statusListIndex"]))


@dataclass(frozen=True)
class Credential:
    """An issuer's word for some claims. An attestation says the same, and has no `slot`."""

    issuer: str
    claims: VerdictClaims
    valid_until: str
    slot: Slot | None = None

    def to_json(self) -> Json:
        return {
            **_frame(self.issuer, self.claims["assessedAt"], self.valid_until),
            **self._body(),
            **({"credentialStatus": self.slot.entries()} if self.slot else {}),
        }

    def _body(self) -> dict[str, object]:
        """Only claims that hold KYA's assessment take KYA's types."""
        claims, subject = dict(self.claims), _subject_urn(self.claims)
        if "reportDigest" not in claims:
            return {
                "id": f"urn:kya-ledger:verdict:sha256:{digest(claims)}",
                "type": ["VerifiableCredential", "KyaLedgerCredential"],
                "credentialSubject": {"id": subject, "type": "KyaLedgerBuild", **claims},
            }
        inputs = {name: claims[name] for name in (*INPUT_DIGESTS, "acceptedEvidenceDigests")}
        return {
            "id": f"urn:kya:assessment:sha256:{claims['reportDigest']}",
            "type": [*KYA_TYPES, "KyaLedgerCredential"],
            "credentialSubject": {"id": subject, "type": "KyaAssessment", **claims},
            "evidence": [{"type": "KyaInputDigests", **inputs}],
        }

    def to_statement(self) -> Json:
        """The subject is the manifest alone: the artifact that it names is only declared."""
        claims = self.claims
        return {
            "_type": STATEMENT,
            "subject": [
                {"name": _subject_urn(claims), "digest": {"sha256": claims["subjectDigest"]}}
            ],
            "predicateType": PREDICATE if "reportDigest" in claims else BUILD_PREDICATE,
            "predicate": {**claims, "validUntil": self.valid_until},
        }

    @classmethod
    def read(cls, document: Any, signer: str) -> Self:
        with Rejecting("PAYLOAD_INVALID", "this is no credential of kya-ledger"):
            AtLeast(credentialSubject=AtLeast(), **_WINDOW).check(document)
            claims = _without(document["credentialSubject"], "id", "type")
            status = document.get("credentialStatus")
            slot = None if status is None else Slot.read(status)
            credential = cls._checked(signer, claims, document["validUntil"], slot)
            _require_same(document, credential.to_json())
        return credential

    @classmethod
    def read_statement(cls, statement: Any, signer: str) -> Self:
        with Rejecting("PAYLOAD_INVALID", "this is no attestation of kya-ledger"):
            AtLeast(predicateType=OneOf(PREDICATE, BUILD_PREDICATE)).check(statement)
            AtLeast(predicate=AtLeast(validUntil=TIME)).check(statement)
            predicate = statement["predicate"]
            claims = _without(predicate, "validUntil")
            credential = cls._checked(signer, claims, predicate["validUntil"], None)
            _require_same(statement, credential.to_statement())
        return credential

    @classmethod
    def _checked(cls, issuer: str, stated: Json, valid_until: str, slot: Slot | None) -> Self:
        claims = checked_claims(stated)
        require(valid_until <= claims["expiresAt"], "it outlasts its verdict")
        require(not slot or slot.index < claims["headSeq"], "its status index lies past its head")
        return cls(issuer, claims, valid_until, slot)


@dataclass(frozen=True)
class StatusList:
    """`place` names the head and the policy that the bits in `encoded` were computed from."""

    issuer: str
    url: str
    purpose: str
    place: SignedPlace
    valid_from: str
    valid_until: str
    encoded: str

    @property
    def location(self) -> str:
        return list_location(self.url, self.purpose)

    def to_json(self) -> Json:
        return {
            **_frame(self.issuer, self.valid_from, self.valid_until),
            "id": self.location,
            "type": ["VerifiableCredential", "BitstringStatusListCredential"],
            "credentialSubject": {
                "id": f"{self.location}#list",
                "type": "BitstringStatusList",
                "statusPurpose": self.purpose,
                "encodedList": self.encoded,
            },
            "evidence": [{"type": "KyaLedgerHead", **self.place}],
        }

    @classmethod
    def read(cls, document: Any, signer: str) -> Self:
        with Rejecting("PAYLOAD_INVALID", "this is no status list of kya-ledger"):
            AtLeast(
                id=STATUS_URL,
                credentialSubject=AtLeast(statusPurpose=OneOf(*PURPOSES), encodedList=ENCODED_LIST),
                evidence=Array(Object({"type": ANYTHING, **PLACE}), 1, 1),
                **_WINDOW,
            ).check(document)
            subject = document["credentialSubject"]
            found = cls(
                signer,
                document["id"].rpartition("/")[0],
                subject["statusPurpose"],
                cast(SignedPlace, _without(document["evidence"][0], "type")),
                document["validFrom"],
                document["validUntil"],
                subject["encodedList"],
            )
            _require_same(document, found.to_json())
        return found


def list_location(url: str, purpose: str) -> str:
    return f"{url}/{list_file(purpose)}"


def list_file(purpose: str) -> str:
    return f"{purpose}.jwt"


def _frame(issuer: str, valid_from: str, valid_until: str) -> Json:
    return {
        "@context": list(CONTEXT),
        "issuer": issuer,
        "validFrom": valid_from,
        "validUntil": valid_until,
        # A plain JWT library reads only these, and would otherwise accept the token for ever.
        "iss": issuer,
        "iat": millis(valid_from) // SECOND,
        "exp": millis(valid_until) // SECOND,
    }


def _subject_urn(claims: VerdictClaims) -> str:
    return f"urn:kya:subject:sha256:{claims['subjectDigest']}"


def _without(members: Json, *names: str) -> Json:
    return {name: value for name, value in members.items() if name not in names}


def _require_same(stated: Json, rebuilt: Json) -> None:
    odd = ", ".join(f"{name!r:.60}" for name in differing_members(stated, rebuilt)[:6])
    require(not odd, f"missing, unknown, or at odds with the rest or with the signer: {odd}")
