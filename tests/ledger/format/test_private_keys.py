from unittest import mock

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
)

from kya.commands.support.starters import starter_profile
from kya.ledger import Ledger, RefusedError, sign
from tests.ledger.support import key, receipt


def written(private, form, encryption=None):
    return private.private_bytes(Encoding.PEM, form, encryption or NoEncryption()).decode()


OURS, CURVE = key("leaked").private, ec.generate_private_key(ec.SECP256R1())
PKCS8 = written(OURS, PrivateFormat.PKCS8)
KEYS = {
    "pkcs8": PKCS8,
    "openssh": written(OURS, PrivateFormat.OpenSSH),
    "sec1": written(CURVE, PrivateFormat.TraditionalOpenSSL),
    "encrypted": written(CURVE, PrivateFormat.TraditionalOpenSSL, BestAvailableEncryption(b"x")),
    "pkcs8 body": PKCS8.split("\n")[1],
    "openssh body": written(OURS, PrivateFormat.OpenSSH).split("\n", 1)[1],
}


def titled(text):
    return sign(starter_profile("p", "1", {"check": text}), key("assessor"))


@pytest.mark.parametrize("newline", [" ", "", "\\n"])
@pytest.mark.parametrize("form", KEYS)
def test_a_record_with_a_private_key_is_refused_with_its_whole_commit(ledger, form, newline):
    head, secret = ledger.view().head, KEYS[form].replace("\n", newline)
    with pytest.raises(RefusedError, match="record 2: it holds a private key"):
        ledger.append([receipt(1), titled(f"pasted: {secret}")])
    assert ledger.view().head == head


def test_the_refusal_of_a_malformed_record_does_not_quote_the_key(ledger):
    with pytest.raises(RefusedError, match="private key") as refusal:
        ledger.append([receipt(1, **{KEYS["pkcs8 body"]: 1})])
    assert KEYS["pkcs8 body"][24:] not in str(refusal.value)


def test_talking_about_a_private_key_is_allowed(ledger):
    titles = ["Never prints -----BEGIN PRIVATE KEY-----", key("a").public.pem.replace("\n", " ")]
    assert ledger.append(map(titled, titles)).added == 2


def test_a_ledger_that_already_holds_one_still_verifies_and_grows(ledger, tmp_path):
    with mock.patch("kya.ledger.write.intake.holds_private_key", return_value=False):
        ledger.append([titled(KEYS["pkcs8 body"])])
    head = ledger.append([receipt(1)]).head
    ledger.export(tmp_path / "copy.jsonl")
    with Ledger(tmp_path / "copy.jsonl") as copy:
        assert ledger.audit().view.head == copy.audit().view.head == head
