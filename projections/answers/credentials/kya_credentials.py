"""KYA's own credential: an issuer's word for one assessment. It names no ledger and no head."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

from ....ledger.format import kya_strings as kya
from ....ledger.format.canonical import Json
from ....ledger.format.shapes import (
    TIME,
    Array,
    AtLeast,
    Integer,
    Nullable,
    Object,
    OneOf,
    Shape,
    Text,
    require,
)
from ....ledger.format.times import later
from ...kya.comparing import differing_members
from ...kya.reports import AssessmentReport
from .claim_shapes import FROM_REPORT, INPUT_DIGESTS, NOT_ASSERTED, SYNTHETIC
from .documents import CONTEXT, ENCODED_LIST, KYA_TYPES, PURPOSES, STATUS_INDEX
from .forms import KyaClaims
from .problems import RejectedError, Rejecting
from .status import WHEN_SET, is_set

_ONLY_IN_EVIDENCE = ("evidenceBundleDigest", "acceptedEvidenceDigests")
_IN_EVIDENCE = (*INPUT_DIGESTS, "acceptedEvidenceDigests")
_COPIED: dict[str, Shape] = {
    **{name: shape for name, shape in FROM_REPORT.items() if name != "agentId"},
    "blockerCodes": Nullable(FROM_REPORT["blockerCodes"]),
}
_URL = Text(2048)
_ENTRY = Object(
    {
        "type": OneOf("BitstringStatusListEntry"),
        "statusPurpose": OneOf(*PURPOSES),
        "statusListIndex": STATUS_INDEX,
        "statusListCredential": _URL,
    }
)
_LIST = AtLeast(
    id=_URL,
    issuer=Text(128),
    validFrom=TIME,
    validUntil=TIME,
    credentialSubject=AtLeast(
        type=OneOf("BitstringStatusList"), statusPurpose=OneOf(*PURPOSES), encodedList=ENCODED_LIST
    ),
)


@dataclass(frozen=True)
class KyaStatusList:
    """`valid_until` is its end, or that of its `ttl` if that comes first."""

    issuer: str
    location: str
    purpose: str
    valid_from: str
    valid_until: str
    encoded: str

    @classmethod
    def read(cls, document: Any, signer: str) -> Self:
        _LIST.check(document)
        require(document["issuer"] == signer, "its issuer is not its signer")
        subject, start, end = (
            document[n] for n in ("credentialSubject", "validFrom", "validUntil")
        )
        if "ttl" in subject:
            Integer(0, 1 << 40).check(subject["ttl"])
            end = min(end, later(start, subject["ttl"]))
        return cls(
            signer, document["id"], subject["statusPurpose"], start, end, subject["encodedList"]
        )


@dataclass(frozen=True)
class KyaCredential:
    """`copied` holds the members that it takes from the assessment."""

    issuer: str
    copied: Json
    valid_from: str
    valid_until: str
    entries: Sequence[dict[str, str]] = ()

    @classmethod
    def of_report(cls, report: AssessmentReport, issuer: str, valid_until: str) -> Self:
        copied = {name: report.get(name) for name in _COPIED}
        return cls(issuer, copied, report["assessedAt"], valid_until)._checked()

    @classmethod
    def read(cls, document: Any, signer: str) -> Self:
        """Build it again from its own members, so that none goes unchecked."""
        with Rejecting("PAYLOAD_INVALID", "this is no credential of KYA's"):
            AtLeast(
                credentialSubject=AtLeast(),
                evidence=Array(AtLeast(), 1, 1),
                validFrom=TIME,
                validUntil=TIME,
            ).check(document)
            stated = {**document["evidence"][0], **document["credentialSubject"]}
            copied = {name: stated.get(name) for name in _COPIED}
            window = document["validFrom"], document["validUntil"]
            entries = document.get("credentialStatus", [])
            Array(_ENTRY, 0, len(PURPOSES)).check(entries)
            found = cls(signer, copied, *window, entries)._checked()
            odd = ", ".join(
                f"{name!r:.60}" for name in differing_members(document, found.to_json())[:6]
            )
            require(not odd, f"missing, unknown, or at odds with the rest or the signer: {odd}")
        return found

    @property
    def claims(self) -> KyaClaims:
        return cast(KyaClaims, self.copied)

    def to_json(self) -> Json:
        copied = self.copied
        return {
            "@context": list(CONTEXT),
            "id": f"urn:kya:assessment:sha256:{copied['reportDigest']}",
            "type": list(KYA_TYPES),
            "issuer": self.issuer,
            "validFrom": self.valid_from,
            "validUntil": self.valid_until,
            "credentialSubject": {
                "id": f"urn:kya:subject:sha256:{copied['subjectDigest']}",
                "type": "KyaAssessment",
                **{name: copied[name] for name in copied if name not in _ONLY_IN_EVIDENCE},
                "notAsserted": list(NOT_ASSERTED),
            },
            "evidence": [{"type": "KyaInputDigests", **{n: copied[n] for n in _IN_EVIDENCE}}],
            **({"credentialStatus": list(self.entries)} if self.entries else {}),
        }

    def problems_in(self, listed: KyaStatusList, bits: bytes) -> Iterator[RejectedError]:
        name = f"the list {listed.location}"
        indices = [
            int(entry["statusListIndex"])
            for entry in self.entries
            if (entry["statusListCredential"], entry["statusPurpose"])
            == (listed.location, listed.purpose)
        ]
        if not indices or listed.issuer != self.issuer:
            yield RejectedError("STATUS_LIST_FOREIGN", f"{name} is not one of its own")
        elif max(indices) >= len(bits) * 8:
            yield RejectedError("STATUS_LIST_INVALID", f"{name} has no bit {max(indices)}")
        elif any(is_set(bits, index) for index in indices):
            yield RejectedError(WHEN_SET[listed.purpose], f"its bit is set in {name}")

    def _checked(self) -> Self:
        Object(_COPIED).check(self.copied)
        mode = self.claims["evidenceMode"]
        require(
            (kya.FIXTURE_LIMITATION in self.copied["limitations"]) == (mode in SYNTHETIC),
            f"`limitations` contradicts {mode} evidence",
        )
        require(
            self.copied["assessedAt"] <= self.valid_from < self.valid_until,
            "it is valid at no time after its assessment",
        )
        return self


def is_kyas(document: object) -> bool:
    """Whether a credential has KYA's types alone."""
    return isinstance(document, dict) and document.get("type") == list(KYA_TYPES)
