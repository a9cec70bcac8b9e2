"""Known faults in keys and signed bytes, seen from outside: the command line and its files."""

import json
from base64 import urlsafe_b64decode
from pathlib import Path

import pytest
import rfc8785
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from kya.ledger.records.campaign import ITEMS
from tests.ledger.support import hashed


def save_items(*costs, epoch=1):
    """Item results are the record that takes both free text and fractions."""
    items = [
        {"id": f"é\uff21\U00010000 {cost}", "epoch": epoch, "outcome": "pass", "costUsd": cost}
        for cost in costs
    ]
    about = {"schema": ITEMS, "campaign": hashed("plan"), "attemptId": "a-001", "checkId": None}
    Path("items.json").write_text(json.dumps({**about, "items": items}))
    return items


@pytest.fixture(autouse=True)
def ledger(kya):
    kya("init")


def test_another_library_verifies_values_that_sorted_json_gets_wrong(kya):
    items = save_items(1e-7, 1.0, -0.0)
    kya("append", "items.json")
    kya("export", "--out", "all.jsonl")
    lines = map(json.loads, Path("all.jsonl").read_bytes().splitlines())
    records = [line["record"] for line in lines if "record" in line]
    (stored,) = [each for each in records if "items" in each["payload"]]
    assert stored["payload"]["items"] == items
    serialization.load_pem_public_key(stored["proof"]["publicKey"].encode()).verify(
        urlsafe_b64decode(stored["proof"]["signature"] + "=="),
        f"{ITEMS}\n".encode() + rfc8785.dumps(stored["payload"]),
    )


def test_an_integer_that_other_languages_would_round_is_refused(kya):
    head = kya("head").out
    save_items(0, epoch=2**53 + 1)
    assert "beyond 2" in kya("append", "items.json", code=1).err
    assert kya("head").out == head


def test_an_encrypted_key_without_a_terminal_gets_one_line_whose_advice_works(kya, monkeypatch):
    save_items(0)
    Path("id").write_bytes(
        Ed25519PrivateKey.generate().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(b"open sesame"),
        )
    )
    monkeypatch.setattr("sys.stdin.isatty", lambda: False)
    (line,) = kya("append", "items.json", "--key", "id", code=1).err.splitlines()
    assert "set KYA_KEY_PASSPHRASE" in line
    monkeypatch.setenv("KYA_KEY_PASSPHRASE", "open sesame")
    assert kya("append", "items.json", "--key", "id", "--json").json["added"] == 1
