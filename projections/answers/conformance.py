"""KYA's conformance operations, answered by the functions that the product itself uses."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...ledger.format.canonical import Json, canon, digest, parse, sha256
from ...ledger.format.envelopes import signing_input
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import ANYTHING, Object, OneOf, Shape, Text, checked
from ...ledger.records import kya as records
from ...ledger.records.filing import untyped
from ..kya.assessment import assess
from ..kya.cards.card import build_card, compare_cards, verify_card
from ..kya.currency import currency
from ..kya.screening import AssessmentContext
from ..kya.verification import PAYLOAD_SHAPES, Invalid, verify
from ..runtime.rge import answer_axis

_REQUEST = Object(
    {"schema": OneOf("kya.impl-input/v1"), "operation": Text(128), "inputs": ANYTHING}
)
_PREIMAGES: dict[str, tuple[Shape, Callable[[Json], bytes]]] = {
    "manifest": (records.MANIFEST_SHAPE, canon),
    "scope": (records.MANIFEST_SHAPE, lambda manifest: canon(manifest["scope"])),
    "profile": (records.PROFILE_SHAPE, canon),
    "policy": (records.KYA_POLICY_SHAPE, canon),
    "evidence-signing-input": (records.RECEIPT_SHAPE, signing_input),
    "incident-signing-input": (records.INCIDENT_SHAPE, signing_input),
}


def answer(
    request: Any, others: Mapping[str, tuple[Shape, Callable[[Json], Json]]] | None = None
) -> Json:
    """Answer one `kya.impl-input/v1`, or raise RefusedError. `others` need a connector."""
    operation = checked(_REQUEST, request, "request")["operation"]
    result = {"schema": "kya.impl-result/v1", "operation": operation}
    known = {**_OPERATIONS, **(others or {})}
    if operation not in known:
        return {**result, "unsupported": True}
    shape, run = known[operation]
    return {**result, **run(checked(shape, request["inputs"], "inputs"))}


def _canonicalize(inputs: Json) -> Json:
    if not isinstance(inputs["text"], str):
        raise RefusedError("inputs: text: expected a string")
    canonical = canon(parse(inputs["text"]))
    return {"canonical": canonical.decode(), "sha256": sha256(canonical).hex()}


def _digest(inputs: Json) -> Json:
    artifact = inputs["artifact"]
    shape, spell = _PREIMAGES[artifact]
    preimage = spell(checked(shape, inputs["value"], artifact))
    return {"artifact": artifact, "preimage": preimage.decode(), "digest": sha256(preimage).hex()}


def _verify_envelope(inputs: Json) -> Json:
    signed = verify(inputs["envelope"], inputs["kind"])
    if isinstance(signed, Invalid):
        unknown = dict.fromkeys(("keyId", "envelopeDigest", "signingInputSha256"))
        return {"kind": inputs["kind"], "valid": False, "failure": signed.code, **unknown}
    return {
        "kind": inputs["kind"],
        "valid": True,
        "failure": None,
        "keyId": signed.key_id,
        "envelopeDigest": signed.digest,
        "signingInputSha256": sha256(signing_input(untyped(signed.payload))).hex(),
    }


def _assess(inputs: Json) -> Json:
    context = AssessmentContext(
        inputs["manifest"],
        inputs["profile"],
        inputs["policy"],
        inputs["evaluatorDigest"],
        inputs["now"],
    )
    report = assess(context, inputs["evidence"])
    return {
        **_only(report, "decision", "evidenceMode", "ambiguousRuns", "selectedRunId", "score"),
        **_only(report, "coverage", "independentCoverage", "blockerCodes", "validUntil"),
        "checks": [
            _only(check, "id", "status", "evidenceId", "independence") for check in report["checks"]
        ],
        **_only(report, "rejectedEvidence", "reportDigest"),
    }


def _currency(inputs: Json) -> Json:
    result = currency(
        inputs["assessment"],
        inputs["manifest"],
        inputs["policy"],
        inputs.get("incidents", []),
        inputs["now"],
    )
    return {
        **_only(result, "current", "reliable", "action", "checkedAt", "assessmentDigest"),
        "triggers": [_only(trigger, "id", "code") for trigger in result["triggers"]],
        "incidents": result["incidents"],
        "resultDigest": digest(result),
    }


def _build_score_card(inputs: Json) -> Json:
    card = build_card(inputs["manifest"], inputs["runs"], inputs.get("floor"))
    return {**_only(card, "runDigest", "cardDigest", "results"), "card": card}


def _only(members: Mapping[str, object], *names: str) -> dict[str, object]:
    return {name: members[name] for name in names}


def _inputs(*names: str, optional: Iterable[str] = (), **shaped: Shape) -> Object:
    return Object({**dict.fromkeys(names, ANYTHING), **shaped}, dict.fromkeys(optional, ANYTHING))


_OPERATIONS: dict[str, tuple[Shape, Callable[[Json], Json]]] = {
    "canonicalize": (_inputs("text"), _canonicalize),
    "digest": (_inputs("value", artifact=OneOf(*_PREIMAGES)), _digest),
    "verify-envelope": (_inputs("envelope", kind=OneOf(*PAYLOAD_SHAPES)), _verify_envelope),
    "assess": (
        _inputs("manifest", "profile", "policy", "evidence", "evaluatorDigest", "now"),
        _assess,
    ),
    "currency": (
        _inputs("assessment", "manifest", "policy", "now", optional=["incidents"]),
        _currency,
    ),
    "build-score-card": (_inputs("manifest", "runs", optional=["floor"]), _build_score_card),
    "rge": (_inputs("inputs", axis=Text(128)), answer_axis),
    "verify-score-card": (_inputs("card"), lambda inputs: verify_card(inputs["card"])),
    "compare-score-cards": (
        _inputs("left", "right"),
        lambda inputs: untyped(compare_cards(inputs["left"], inputs["right"])),
    ),
}
