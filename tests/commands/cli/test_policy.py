"""What a relying party demands or revokes from the command line takes effect."""

import json
from pathlib import Path

import pytest


@pytest.fixture
def decision(kya, world, monkeypatch):
    world.run()
    Path("policy.json").write_text(json.dumps(world.policy))
    monkeypatch.setenv("KYA_LEDGER", str(world.folder))

    def asked():
        ran = kya("assess", "--subject", "bot", "--policy", "policy.json", "--json", code=None)
        return ran.json["assessment"]["decision"]

    assert asked() == "qualified"
    return asked


def test_a_subject_is_revoked(kya, world, decision):
    shown = kya("policy", "revoke", "policy.json", "--subject", "bot").out
    assert f"subject {world.subject}" in shown
    assert decision() == "revoked"


def test_a_receipt_is_revoked(kya, world, decision):
    revoke = "policy", "revoke", "policy.json", "--receipt"
    assert "lists the receipts" in kya(*revoke, 0, code=1).err
    assert decision() == "qualified"
    kya(*revoke, world.latest("evidence").seq)
    assert decision() == "insufficient-evidence"


def test_an_accountable_party_is_demanded(kya, decision):
    kya("policy", "set", "policy.json", "--require-principal-binding")
    assert decision() != "qualified"
    kya("policy", "set", "policy.json", "--allow-unbound-principal")
    assert decision() == "qualified"


def test_a_manifest_names_its_accountable_party(kya):
    drafted = kya("inspect", ".", "--accountable-party", "legal-entity:org:17").json["manifest"]
    assert drafted["principal"]["accountableParty"] == {"kind": "legal-entity", "ref": "org:17"}
    assert "legal-entity" in kya("inspect", ".", "--accountable-party", "acme", code=1).err
