"""KYA's published answers, through the conformance operations."""

import pytest

from kya.ledger.format.canonical import digest
from kya.ledger.format.envelopes import sign, signing_input
from kya.ledger.format.errors import RefusedError
from kya.ledger.format.keys import SigningKey
from kya.projections.answers.conformance import answer
from kya.projections.kya.verification import Signed, verify
from tests.outside import outside_cases


def golden_envelope(inputs):
    envelope = inputs["envelope"]
    verdict = verify(envelope, inputs["kind"])
    result = {"envelopeDigest": digest(envelope)}
    if not isinstance(verdict, Signed):
        stage = "signature" if verdict.code == "SIGNATURE_INVALID" else "shape"
        return {**result, "expect": "reject", "stage": stage}
    signed_again = sign(envelope["payload"], SigningKey(bytes.fromhex(inputs["seedHex"])))
    return {
        **result,
        "expect": "accept",
        "stage": None,
        "signature": signed_again["proof"]["signature"],
        "signingInput": signing_input(envelope["payload"]).decode(),
    }


def run(case):
    if case["operation"] == "golden-envelope":
        return golden_envelope(case["inputs"])
    request = {"schema": "kya.impl-input/v1", "operation": case["operation"]}
    try:
        return answer({**request, "inputs": case["inputs"]})
    except RefusedError:
        return {"refused": True}


@pytest.mark.parametrize("case", outside_cases("kya-core.jsonl"))
def test_kya_core_case(case):
    result = run(case)
    assert {name: result.get(name) for name in case["expected"]} == case["expected"]
