"""Signed notes, checkpoints and receipts, against published examples and spoiled copies."""

import base64

import pytest

from kya.ledger.format.errors import RefusedError, VerificationError
from kya.ledger.format.keys import SigningKey
from kya.ledger.proofs.checkpoints import Checkpoint, log_key, origin_of
from kya.ledger.proofs.notes import COSIGNER, LOG, Note, NoteKey, Signature, encode64
from kya.ledger.proofs.receipts import AddCheckpoint, Receipt
from tests.ledger.support import key
from tests.outside import outside_cases

SIGNED = Checkpoint.signed("example.org/log", 5, bytes(range(32)), key("ledger"))
KEY = log_key("example.org/log", key("ledger").public)
TEXT = SIGNED.encode()


@pytest.mark.parametrize("case", outside_cases("merkle-vectors.json", "signed_notes"))
def test_published_notes(case):
    verifier, note = NoteKey.parse(case["verifier_key"], LOG), Note.parse(case["note"])
    assert (note.text, note.encode()) == (case["text"], case["note"])
    assert str(note.signer_among([KEY, verifier])) == case["verifier_key"]
    with pytest.raises(VerificationError):
        Note.parse("x" + case["note"]).signer_among([verifier])
    if private := case.get("published_example_signer_key"):
        signer = SigningKey(base64.b64decode(private.split("+", 4)[4])[1:])
        line = Signature(verifier.name, verifier.id, signer.sign(note.text.encode()))
        assert Note(note.text, (line,)).encode() == case["note"]
        with pytest.raises(RefusedError) as refused:
            NoteKey.parse(private, LOG)
        assert private[-20:] not in str(refused.value)


def test_no_changed_character_goes_unnoticed():
    for at, char in enumerate(TEXT):
        with pytest.raises((RefusedError, VerificationError)):
            Checkpoint.parse(TEXT[:at] + chr(ord(char) ^ 1) + TEXT[at + 1 :]).signer_among([KEY])


@pytest.mark.parametrize(
    "text",
    [
        "",
        TEXT[:-1],
        TEXT + "\n",
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\u2014", "-"),
        TEXT + SIGNED.note.signatures[0].line() * 100,
        *(TEXT.replace("\n5\n", f"\n{size}\n") for size in ("05", "+5", "\u0665", 1 << 63, "")),
        TEXT.replace(encode64(SIGNED.root), encode64(bytes(31))),
        TEXT.replace("=\n\n", "\n\n"),
    ],
    ids=range(13),
)
def test_a_malformed_checkpoint_is_refused(text):
    with pytest.raises(RefusedError):
        Checkpoint.parse(text)


def test_unknown_lines_are_ignored_and_a_known_keys_false_line_spoils_the_note():
    unknown = [Signature(f"other{n}", bytes(4), bytes(64)) for n in range(99)]
    assert Checkpoint.parse(SIGNED.with_signatures(unknown).encode()).signer_among([KEY]) == KEY
    with pytest.raises(VerificationError):
        SIGNED.with_signatures([Signature(KEY.name, KEY.id, bytes(64))]).signer_among([KEY])


def test_a_key_speaks_only_for_its_own_origin():
    text = SIGNED.note.text.replace("/log", "/other")
    note = Note(text, (Signature(KEY.name, KEY.id, key("ledger").sign(text.encode())),))
    with pytest.raises(VerificationError):
        Checkpoint.parse(note.encode()).signer_among([KEY])


def test_a_logs_key_is_no_witnesss_and_a_mistyped_key_is_none():
    with pytest.raises(RefusedError, match="but that of a log"):
        NoteKey.parse(str(KEY), COSIGNER)
    with pytest.raises(RefusedError, match="mistyped"):
        NoteKey.parse("x" + str(KEY), LOG)


@pytest.mark.parametrize("label", ["two words", "a+b"])
def test_a_label_that_cannot_name_a_key_gives_way_to_the_ledgers_id(label):
    assert origin_of(label, "ab") == "kya-ledger.invalid/ab"


@pytest.mark.parametrize("hashes", [0, 1, 63])
@pytest.mark.parametrize("extra", [None, b"", b"\xff\n"])
def test_receipts_and_requests_read_back(hashes, extra):
    receipt = Receipt(3, [bytes(32)] * hashes, SIGNED, extra)
    request = AddCheckpoint(3, [bytes(32)] * hashes, SIGNED)
    assert Receipt.parse(receipt.encode()) == receipt
    assert AddCheckpoint.parse(request.encode()) == request


def test_a_proof_of_64_hashes_is_refused():
    with pytest.raises(RefusedError, match="at most 63"):
        AddCheckpoint.parse(AddCheckpoint(3, [bytes(32)] * 64, SIGNED).encode())
