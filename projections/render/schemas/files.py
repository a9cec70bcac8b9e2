"""Each file that people write, with the shapes that check it when it is read."""

from dataclasses import dataclass

from ....ledger.format.envelopes import SIGNATURE_SHAPE
from ....ledger.format.shapes import HASH, Array, Object, OneOf, Pattern, Shape
from ....ledger.records import kya
from ....ledger.records.disclosure import DISCLOSURE_SHAPE
from ....ledger.records.policy import LEDGER_POLICY_SHAPE
from ....ledger.records.runtime import CLAIM_SHAPE
from ...answers.disclosures.admission import STANDING_POLICY_SHAPE
from ...answers.disclosures.standing import MAX_RECORDS
from ...campaigns.scenarios.exact import EXACT_SUITE_SHAPE
from ...campaigns.scenarios.responses import RESPONSE_SHAPE
from ...campaigns.scenarios.suites import SUITE_SHAPE
from ...evidence.policy_file.layout import POLICY_FILE
from ...kya.assessment import MAX_RECEIPTS
from ...kya.cards import inputs as cards
from ...kya.currency import MAX_INCIDENTS
from ...kya.file_gate import INPUTS_SHAPE
from ...kya.universe_files import PATCH_SHAPE
from .translate import JsonSchema, tagged, translate

_PROOF = Object(
    {
        "algorithm": OneOf("Ed25519"),
        "keyId": HASH,
        "publicKey": kya.PublicKeyPem(),
        "signature": Pattern(
            SIGNATURE_SHAPE.pattern, "invalid signature", "86 base64url characters"
        ),
    }
)


@dataclass(frozen=True)
class FileKind:
    """`shape` is one shape, or several that the member `schema` tells apart."""

    purpose: str
    shape: Shape | list[Object]


def _signed(payload: Shape, most: int) -> Array:
    return Array(Object({"payload": payload, "proof": _PROOF}), 0, most)


# Where a reader leaves a member to a later check, the schema shows that check's shape.
_EVIDENCE = _signed(kya.RECEIPT_SHAPE, MAX_RECEIPTS)
_INPUTS = INPUTS_SHAPE._replace(members={**INPUTS_SHAPE.members, "evidence": _EVIDENCE})
_FORK_PATCH = PATCH_SHAPE._replace(
    optional={**PATCH_SHAPE.optional, **_INPUTS.members, **_INPUTS.optional}
)

FILES = {
    "manifest": FileKind("The exact system under test, and its scope", kya.MANIFEST_SHAPE),
    "profile": FileKind("The checks, and their weights", kya.PROFILE_SHAPE),
    "policy": FileKind(
        "Whom a relying party trusts, and what it demands",
        [kya.KYA_POLICY_SHAPE, LEDGER_POLICY_SHAPE],
    ),
    "requirements": FileKind("A policy in TOML, such as kya.toml", POLICY_FILE),
    "suite": FileKind("Scenarios, and how to judge them", [SUITE_SHAPE, EXACT_SUITE_SHAPE]),
    "response": FileKind("An agent's answer to a scenario", RESPONSE_SHAPE),
    "receipt": FileKind("One check's result, for `kya append` to sign", kya.RECEIPT_SHAPE),
    "incident": FileKind("An incident record, for `kya append` to sign", kya.INCIDENT_SHAPE),
    "disclosure": FileKind("An assessor's ties, for `kya append` to sign", DISCLOSURE_SHAPE),
    "claim": FileKind("What an agent says it touches, for `kya append` to sign", CLAIM_SHAPE),
    "evidence": FileKind("Signed receipts, for --evidence", _EVIDENCE),
    "incidents": FileKind(
        "Signed incident records, for --incidents", _signed(kya.INCIDENT_SHAPE, MAX_INCIDENTS)
    ),
    "disclosures": FileKind(
        "Signed disclosures, for --records", _signed(DISCLOSURE_SHAPE, MAX_RECORDS)
    ),
    "standing-policy": FileKind("Which ties cost an assessor its standing", STANDING_POLICY_SHAPE),
    "assessment-inputs": FileKind("All the inputs of an assessment, in one file", _INPUTS),
    "fork-patch": FileKind("A hypothesis, and the inputs that it changes", _FORK_PATCH),
    "score-manifest": FileKind("What a score card is about", cards.MANIFEST_SHAPE),
    "score-runs": FileKind("The results behind a score card", cards.RUNS_SHAPE),
}


def schema_of(name: str) -> JsonSchema:
    kind = FILES[name]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$id": f"urn:kya-ledger:schema:{name}",
        "title": f"kya-ledger {name}",
        "description": f"{kind.purpose}. kya also checks rules between members, and signatures.",
        **(
            tagged("schema", *kind.shape) if isinstance(kind.shape, list) else translate(kind.shape)
        ),
    }
