"""Other implementations read our output: jose, Digital Bazaar's bitstring and Sigstore's DSSE."""

import json
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from kya.ledger.format.times import HOUR
from tests.commands.operations.credentials.support import DID, payload_of, signed

HERE = Path(__file__).parent

pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and (HERE / "node_modules").is_dir()),
    reason="needs Node, and `npm install --no-package-lock` in this test's folder",
)


def elsewhere(world, **signed):
    given = json.dumps({"did": DID, "now": world.clock(), **signed})
    done = subprocess.run(
        ["node", HERE / "elsewhere.mjs"], input=given, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_jose_accepts_a_credential_until_it_expires(issuer, world):
    token, brief = issuer.credential(), issuer.credential(valid_for=timedelta(hours=1))
    world.wait(HOUR)
    assert elsewhere(world, tokens=[token, brief, signed(payload_of(token), by="stranger")]) == [
        payload_of(token),
        "ERR_JWT_EXPIRED",
        "ERR_JWS_SIGNATURE_VERIFICATION_FAILED",
    ]


def test_another_reader_finds_the_same_bits(issuer, world):
    entries, lists = payload_of(issuer.credential())["credentialStatus"], []
    for step in (world.wait, world.report, lambda: world.correct(world.latest("evidence").seq)):
        step()
        files = {each["id"]: Path(each["file"]) for each in issuer.publish()["lists"]}
        lists += [files[entry["statusListCredential"]].read_text() for entry in entries]
    index = int(entries[0]["statusListIndex"])
    found = [bits[index] for bits in elsewhere(world, tokens=lists)]
    assert [entry["statusPurpose"] for entry in entries] == ["revocation", "suspension"]
    assert found == [False, False, False, True, True, True]


def test_sigstore_accepts_an_attestation(issuer, world):
    envelope = issuer.attestation()
    statement, retyped = elsewhere(world, envelopes=[envelope, envelope | {"payloadType": "x"}])
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"][0]["digest"] == {"sha256": world.subject}
    assert retyped is False
