"""Credentials in KYA's own form, which name no head."""

import io
import json
from pathlib import Path

import pytest

from kya.commands.connectors.credentials.lists import pack
from kya.commands.operations.credentials.issuing import sign_assessment
from kya.ledger.format.times import DAY, HOUR, later
from kya.projections.answers.credentials.status import revocation_bits
from tests.commands.operations.credentials.support import DID, URL, payload_of, signed
from tests.commands.operations.nightly import Nightly
from tests.ledger.support import key
from tests.outside import CASES


def outside(name):
    if not (CASES / name).exists():
        pytest.skip(f"{name} is absent")
    return CASES / name


@pytest.fixture
def token(issuer):
    return sign_assessment(issuer.world.currency().report, key=key("issuer"))[0]


def test_one_that_kya_wrote_is_accepted_and_said_to_name_no_head(kya):
    path = outside("kya-credential.jwt")
    did = payload_of(path.read_text().strip())["issuer"]
    words = "vc", "verify", path, "--issuer", did, "--now", "2026-10-14T13:00:00Z"
    assert "names no head" in kya(*words, "--allow-unchecked-status").out
    assert "STATUS_NOT_CHECKED" in kya(*words, code=2).out


def test_policy_init_takes_kyas_core_profile(kya):
    kya("init")
    words = "--template", "read-only-assistant", "--trust-key", "self:assessor", "--out", "p.json"
    made = kya("policy-init", *words, "--profile", outside("kya-core-profile.json")).json
    assert made["id"] == "template-read-only-assistant"


def test_an_assessment_is_signed_in_kyas_form(kya):
    Nightly(kya).run(20)
    about = "--subject", "bot", "--policy", ".kya/agents/bot/policy.json"
    report = kya("assess", *about, "--json").json["assessment"]
    Path("report.json").write_text(json.dumps(report))
    did = kya("vc", "export", "--assessment", "report.json", "--out", "k.jwt", "--json").json[
        "issuer"
    ]
    document = payload_of(Path("k.jwt").read_text())
    assert document["type"] == ["VerifiableCredential", "KyaAssessmentCredential"]
    kya("vc", "verify", "k.jwt", "--issuer", did, "--allow-unchecked-status")
    assert "no ledger can" in kya("vc", "verify", "k.jwt", "--issuer", did, *about[2:], code=2).out

    Path("report.json").write_text(json.dumps(report | {"coverage": 0.5}))
    assert "edited" in kya("vc", "export", "--assessment", "report.json", "--out", "x", code=1).err
    assert "--policy" in kya("vc", "export", *about[:2], "--out", "x", code=1).err


def test_its_claims_are_weighed(issuer, token):
    document = payload_of(token)
    assert issuer.as_of_its_head(token, subject="0" * 64) == ["SUBJECT_MISMATCH"]
    assert issuer.as_of_its_head(token, now=document["validUntil"]) == ["EXPIRED"]
    for change, code in (
        ({"decision": "blocked"}, "NOT_RELIABLE"),
        ({"evidenceMode": "fixture"}, "PAYLOAD_INVALID"),
        ({"reportDigest": "0" * 64}, "PAYLOAD_INVALID"),
    ):
        changed = document | {"credentialSubject": document["credentialSubject"] | change}
        assert issuer.as_of_its_head(signed(changed)) == [code]


@pytest.mark.parametrize(
    ("bits", "more", "codes"),
    [([6], {}, []), ([7], {}, ["REVOKED"]), ([], {"ttl": 1000}, ["STATUS_LIST_STALE"])],
)
def test_kyas_status_lists_are_read(issuer, token, tmp_path, bits, more, codes):
    now, purpose = issuer.world.clock(), {"statusPurpose": "revocation"}
    entry = {"type": "BitstringStatusListEntry", "statusListIndex": "7", **purpose}
    document = payload_of(token) | {"credentialStatus": [{**entry, "statusListCredential": URL}]}
    subject = {"type": "BitstringStatusList", "encodedList": pack(revocation_bits(0, bits))}
    listed = {"id": URL, "issuer": DID, "credentialSubject": subject | purpose | more}
    listed |= {"validFrom": later(now, -HOUR), "validUntil": later(now, DAY)}
    (tmp_path / "list.jwt").write_text(signed(listed))
    assert issuer.by_lists(signed(document), tmp_path / "list.jwt") == codes


def test_conformance_verifies_a_credential(kya, monkeypatch, issuer, token):
    def codes(**inputs):
        inputs = {"jwt": token, "now": issuer.world.clock(), **inputs}
        asked = {"schema": "kya.impl-input/v1", "operation": "verify-credential", "inputs": inputs}
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(asked).encode())))
        result = kya("conformance").json
        assert result["valid"] == (not result["errors"])
        return [error["code"] for error in result["errors"]]

    assert codes(trustDids=[DID], report=issuer.world.currency().report) == []
    assert codes(trustDids=["did:key:other"]) == ["ISSUER_NOT_EXPECTED"]
    assert codes(jwt=signed(payload_of(token), by="stranger")) == ["SIGNATURE_INVALID"]
    assert codes(now=payload_of(token)["validUntil"]) == ["EXPIRED"]
    assert codes(policy=issuer.world.policy, requireStatus=True) == [
        "ISSUER_NOT_TRUSTED",
        "STATUS_NOT_CHECKED",
    ]
    issuer.world.wait(HOUR)
    assert codes(report=issuer.world.currency().report) == ["REPORT_MISMATCH"]
