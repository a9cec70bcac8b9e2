"""vectors/structures, held to the product and to a second verifier."""

import json

import pytest
import rfc8785
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from kya.ledger import Ledger, PublicKey, RefusedError, VerificationError
from kya.ledger.format.canonical import parse
from kya.ledger.records import RECORD_TYPES
from tests.ledger.support import ROOT
from tests.ledger.vectors import verifier
from tests.ledger.vectors.make import make

FOLDER = ROOT / "vectors" / "structures"


def text(name):
    return (FOLDER / name).read_text(encoding="utf-8")


def cases(name, member=None):
    found = json.loads(text(name))
    return [pytest.param(case, id=case["name"]) for case in (found[member] if member else found)]


def test_the_product_still_makes_these_very_bytes(tmp_path):
    assert make(tmp_path) == {path.name: text(path.name) for path in FOLDER.iterdir()}


@pytest.mark.parametrize("case", cases("canonical.json", "accepted"))
def test_canonical_json(case):
    assert verifier.sha(case["canon"].encode()) == case["digest"]
    if case["name"] == "a lone surrogate":  # the one departure from RFC 8785
        assert case["canon"] == case["text"].lower()
    else:
        assert rfc8785.dumps(json.loads(case["text"])) == case["canon"].encode()


@pytest.mark.parametrize("case", cases("canonical.json", "refused"))
def test_refused_json(case):
    with pytest.raises(RefusedError):
        parse(case["text"])


@pytest.mark.parametrize("case", cases("signatures.json"))
def test_signatures(case):
    raw, message, signature = (bytes.fromhex(case[m]) for m in ("key", "message", "signature"))
    assert verifier.signature_holds(raw, message, signature) is case["valid"]
    # Built without our own check of the point, so that this is libsodium's verdict alone.
    assert PublicKey(raw, "", "").verifies(message, signature) is case["valid"]


def test_tree():
    tree = json.loads(text("tree.json"))
    leaves, roots = tree["leaves"], tree["roots"]
    assert roots == [verifier.tree_root(leaves[: n + 1]) for n in range(len(leaves))]
    for case in tree["paths"]:
        index, size = case["index"], case["size"]
        climbed = verifier.climb(leaves[index], index, size, case["path"])
        assert climbed == (roots[size - 1], roots[index - 1] if index else None)


def test_index():
    endings = set()
    for case in json.loads(text("index.json")):
        states, root = case["states"], case["root"]
        assert root == verifier.index_root([(verifier.sha(n.encode()), states[n]) for n in states])
        for proof in case["proofs"]:
            name = proof["stream"]
            assert verifier.proven_state(root, name, proof) == states.get(name, verifier.ZERO)
            endings.add((name in states, proof["entry"] is None))
    assert endings == {(True, False), (False, False), (False, True)}


@pytest.mark.parametrize("case", cases("ledger.json", "keys"))
def test_keys(case):
    public = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(case["seed"])).public_key()
    spki, encoding = serialization.PublicFormat.SubjectPublicKeyInfo, serialization.Encoding
    assert public.public_bytes(encoding.PEM, spki).decode() == case["publicKey"]
    assert verifier.sha(public.public_bytes(encoding.DER, spki)) == case["id"]


def test_events_and_the_pin():
    events = verifier.verify_bundle(text("whole.jsonl").splitlines())
    verifier.check_pin(json.loads(text("pin.json")), events)
    for seq, expected in enumerate(json.loads(text("ledger.json"))["events"]):
        event, so_far = events[seq], events[: seq + 1]
        assert expected == {
            "signedMessage": verifier.signed_message(event["record"]["payload"]).decode(),
            "recordDigest": event["header"]["record"],
            "eventDigest": verifier.event_digest(event),
            "states": {
                name: verifier.stream_state(verifier.stream_digests(so_far, name))
                for name in event["header"]["streams"]
            },
        }


@pytest.mark.parametrize("name", ["whole.jsonl", "slice.jsonl"])
def test_both_verifiers_accept_the_bundles(name, tmp_path):
    head = verifier.event_digest(verifier.verify_bundle(text(name).splitlines())[-1])
    (tmp_path / "pin").write_text(text("pin.json"))
    with Ledger(FOLDER / name) as bundle:
        assert bundle.audit(pin=tmp_path / "pin").view.head == head


@pytest.mark.parametrize("case", cases("damaged.json"))
def test_both_verifiers_name_the_first_bad_event(case, tmp_path):
    base = text(case["bundle"]).splitlines()
    lines = [base[line] if isinstance(line, int) else line for line in case["lines"]]
    (tmp_path / "bundle").write_text("\n".join(lines), encoding="utf-8")
    with pytest.raises(verifier.InvalidError) as second:
        verifier.verify_bundle(lines)
    with pytest.raises(VerificationError) as ours:
        Ledger(tmp_path / "bundle")
    assert ours.value.seq == second.value.seq == case["firstBadEvent"]


@pytest.mark.parametrize("name", RECORD_TYPES)
def test_the_format_page_files_and_dates_every_record_type(name):
    page = (ROOT / "docs" / "format.md").read_text(encoding="utf-8")
    row = next(line for line in page.splitlines() if line.startswith("|") and f"`{name}`" in line)
    assert row.split("|")[3].strip(" `") == (RECORD_TYPES[name].dated_by or "")
