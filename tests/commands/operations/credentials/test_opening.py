"""Only bytes that a named issuer signed, in the one form, are read at all."""

import base64
import hmac
import json

import base58
import pytest

from kya.commands.connectors.credentials.dids import did_of, key_of, key_url
from kya.commands.connectors.credentials.dsse import sign_envelope
from kya.ledger import RefusedError, SigningKey
from tests.commands.operations.credentials.support import DID, HEADER, encoded, payload_of, signed
from tests.ledger.support import hashed, key

OTHER = did_of(key("stranger").public)
IDENTITY = bytes([1, *bytes(31)])


def did_with(content):
    return "did:key:z" + base58.b58encode(content).decode()


def test_the_did_key_methods_own_vector():
    public, did = SigningKey(bytes(32)).public, "z6MkiTBz1ymuepAQ4HEHYSF1H8quG5GLVVQR3djdX3mDooWp"
    assert key_url(public) == f"did:key:{did}#{did}"
    assert key_of(f"did:key:{did}") == public


@pytest.mark.parametrize(
    "did",
    [
        did_with(b"\xed\x01" + IDENTITY),
        did_with(b"\xed\x01" + bytes(32)),
        did_with(b"\xed\x01" + bytes([2, *bytes(31)])),
        did_with(b"\xed\x01" + b"\xff" * 32),
        did_with(b"\xec\x01" + key("issuer").public.raw),
        DID + "1",
        DID.replace(":z", ":z1"),
        "did:web:example.org",
    ],
)
def test_an_unsafe_or_unknown_key_cannot_be_an_issuer(issuer, did):
    with pytest.raises(RefusedError, match=r"not a safe key|not the did:key"):
        issuer.verify(issuer.credential(), [did])


def test_naming_no_issuer_is_refused(issuer):
    with pytest.raises(RefusedError, match="name the issuers"):
        issuer.verify(issuer.credential(), [])


def test_tokens_that_must_not_open(issuer):
    token = issuer.credential()
    payload, (head, body, signature) = payload_of(token), token.split(".")
    symmetric = f"{encoded({**HEADER, 'alg': 'HS256'})}.{body}"
    mac = hmac.digest(key("issuer").public.raw, symmetric.encode(), "sha256")
    weak = did_with(b"\xed\x01" + IDENTITY)
    weak_header = encoded({**HEADER, "kid": f"{weak}#{weak[8:]}"})
    twice = json.dumps(payload).replace("{", '{"issuer": "x", ', 1).encode()
    cases = {
        "ALG_NOT_ALLOWED": [
            f"{encoded({**HEADER, 'alg': 'none'})}.{body}.",
            f"{symmetric}.{encoded(mac)}",
            *(signed(payload, {**HEADER, "alg": alg}) for alg in ("eddsa", "Ed448", ["EdDSA"], {})),
        ],
        "HEADER_MEMBER_NOT_ALLOWED": [
            signed(payload, {**HEADER, name: {}}) for name in ("jwk", "jku", "crit", "b64")
        ],
        "TYP_NOT_ALLOWED": [signed(payload, {**HEADER, name: "JWT"}) for name in ("typ", "cty")],
        "ISSUER_NOT_EXPECTED": [
            issuer.credential(by="stranger"),
            signed(payload, {**HEADER, "kid": None}),
            f"{weak_header}.{body}.{encoded(IDENTITY + bytes(32))}",
        ],
        "SIGNATURE_INVALID": [
            signed(payload, by="stranger"),
            f"{head}.{encoded({**payload, 'exp': 0})}.{signature}",
            f"{head}.{body}.",
        ],
        "MALFORMED": [
            *("", "a.b", "a.b.c", f"{token}.x", f"{token}==", token.replace(".", ".\n"), "é.é.é"),
            token[:-1] + chr(ord(token[-1]) + 1),  # a spare bit
            *(signed(payload, header) for header in ([], b"\xff", b"[" * 5000)),
            signed(twice),
            signed(b" " * 3_000_000),
        ],
    }
    for code, tokens in cases.items():
        results = [issuer.verify(each, allow_unchecked_status=True) for each in tokens]
        assert [result.codes for result in results] == [[code]] * len(tokens)
        assert {result.json["claims"] for result in results} == {None}


def test_the_newer_name_of_the_algorithm_is_taken(issuer):
    token = signed(payload_of(issuer.credential()), {**HEADER, "alg": "Ed25519"})
    assert issuer.as_of_its_head(token) == []


def test_a_signed_payload_must_agree_with_itself(issuer):
    payload = payload_of(issuer.credential())
    subject, entries = payload["credentialSubject"], payload["credentialStatus"]
    in_subject = [
        {"evidenceMode": "fixture"},
        {"evidenceMode": "fixture", "measured": False},
        {"evidenceMode": "declaration"},
        {"decision": "blocked"},
        {"triggers": ["drift"]},
        {"subjectDigest": hashed("other")},
        {"expiresAt": subject["assessedAt"]},
        {"authorized": True},
    ]
    changes = [
        *({"credentialSubject": subject | change} for change in in_subject),
        *({name: OTHER} for name in ("issuer", "iss", "id", "vc")),
        {"credentialStatus": entries[:1]},
        {"credentialStatus": [entries[0], entries[0]]},
        {"credentialStatus": [entry | {"statusListIndex": "99999"} for entry in entries]},
    ]
    spoiled = [[], *(payload | change for change in changes)]
    for name in payload:
        spoiled += [payload | {name: odd} for odd in (None, [[]], {"a": 1})]
        if name != "credentialStatus":
            spoiled.append({other: payload[other] for other in payload if other != name})
    for name in subject:
        spoiled.append(payload | {"credentialSubject": subject | {name: [[]]}})
    assert {tuple(issuer.as_of_its_head(signed(each))) for each in spoiled} == {
        ("PAYLOAD_INVALID",)
    }


def test_a_status_list_is_no_credential(issuer):
    issuer.publish()
    token = (issuer.folder / "revocation.jwt").read_text()
    assert issuer.as_of_its_head(token) == ["PAYLOAD_INVALID"]


def test_envelopes_that_must_not_open(issuer):
    envelope = issuer.attestation()
    statement = json.loads(base64.b64decode(envelope["payload"]))
    strangers = issuer.attestation(by="stranger")["signatures"][0]
    elsewhere = [{"name": "x", "digest": {"sha256": hashed("other")}}]
    cases = {
        "MALFORMED": [
            [],
            statement,
            envelope | {"payloadType": "application/json"},
            envelope | {"payload": "a"},
            *(envelope | {"signatures": odd} for odd in ([], [{}], [{"sig": 1}], [strangers] * 17)),
        ],
        "SIGNATURE_INVALID": [
            envelope | {"signatures": [strangers | {"keyid": DID}]},
            envelope | {"signatures": [{"sig": "AAAA"}]},
            envelope | {"payload": encoded(statement | {"subject": elsewhere})},
        ],
        "PAYLOAD_INVALID": [
            sign_envelope(statement | change, key("issuer"))
            for change in (
                {"subject": elsewhere},
                {"predicateType": "https://slsa.dev/provenance/v1"},
                {"predicate": None},
                {"_type": "https://in-toto.io/Statement/v0.1"},
            )
        ],
    }
    for code, envelopes in cases.items():
        assert [issuer.as_of_its_head(each) for each in envelopes] == [[code]] * len(envelopes)


def test_every_spelling_that_dsse_allows_is_taken(issuer):
    envelope = issuer.attestation()
    ours, theirs = envelope["signatures"][0], issuer.attestation(by="stranger")["signatures"][0]
    url_safe = {
        "payload": encoded(base64.b64decode(envelope["payload"])),
        "signatures": [{"sig": encoded(base64.b64decode(ours["sig"]))}],
    }
    cosigned = {"signatures": [theirs | {"keyid": DID}, ours | {"keyid": ""}], "extra": 1}
    for change in (url_safe, cosigned):
        assert issuer.as_of_its_head(envelope | change) == []
