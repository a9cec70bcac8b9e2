"""Known answers for canonical JSON, signatures, the event tree and the stream index."""

from kya.ledger import canon, digest
from kya.ledger.format.canonical import parse, sha256
from kya.ledger.proofs.index import Index
from kya.ledger.proofs.merkle import Frontier, leaf_hash, prove_inclusion
from kya.ledger.proofs.streams import EMPTY, stream_key
from tests.ledger import curve

ACCEPTED = {
    "spacing and order": '{ "b": [true, null], "a": {}, "B": "", "10": 1, "9": 2 }',
    "names sort as UTF-16": '{"\\uff21": 1, "\\ud800\\udc00": 2, "\\u00e9": 3}',
    "whole numbers": "[1.0, -0.0, 7e2, 1e-400, 9007199254740991, -9007199254740991]",
    "fractions": "[0.1, 0.000015, 1e-6, 1e-7, -1.5E-7, 5e-324, 0.30000000000000004]",
    "escapes": '"\\u0000\\u001F\\b\\t\\n\\f\\r\\"\\\\\\/\\u007f\\u2028e\\u0301"',
    "a lone surrogate": '"\\uD800"',
    "32 levels": "[" * 32 + "0" + "]" * 32,
}
REFUSED = {
    "a repeated name": '{"a": 1, "\\u0061": 1}',
    "a banned name": '{"a": {"constructor": 1}}',
    "2^53": "9007199254740992",
    "infinity": "1e999",
    "NaN": "NaN",
    "33 levels": "[" * 33 + "0" + "]" * 33,
}


def hexes(digests):
    return [value.hex() for value in digests]


def canonical():
    values = {name: parse(text) for name, text in ACCEPTED.items()}
    return {
        "accepted": [
            {"name": name, "text": ACCEPTED[name], "canon": canon(v).decode(), "digest": digest(v)}
            for name, v in values.items()
        ],
        "refused": [{"name": name, "text": text} for name, text in REFUSED.items()],
    }


def signatures():
    """Each verdict is stated from the format's rules, not taken from a library."""
    message, torsion = b"kya-ledger", curve.ORDER_EIGHT
    public, good = curve.signature(7, 11, message)
    large_s = (int.from_bytes(good[32:], "little") + curve.L).to_bytes(32, "little")
    identity = (curve.P + 1).to_bytes(32, "little")
    s_for_identity = (curve.challenge(identity, public, message) * 7 % curve.L).to_bytes(
        32, "little"
    )

    def under_mixed_key(cancels):
        for nonce in range(1, 1000):
            mixed, signature = curve.signature(7, nonce, message, key_torsion=torsion)
            if (curve.challenge(signature[:32], mixed, message) % 8 == 0) == cancels:
                return mixed, signature
        raise AssertionError("one nonce in eight fits")

    cases = [
        ("ordinary", True, public, good),
        ("another message", False, *curve.signature(7, 11, b"other")),
        ("S plus the group order", False, public, good[:32] + large_s),
        ("small-order key", False, *curve.signature(0, 11, message)),
        ("non-canonical key", False, identity, curve.signature(0, 11, message)[1]),
        ("small-order R", False, *curve.signature(7, 0, message)),
        ("non-canonical R", False, public, identity + s_for_identity),
        (
            "mixed-order R, needs the cofactor",
            False,
            *curve.signature(7, 11, message, r_torsion=torsion),
        ),
        ("mixed-order key, needs the cofactor", False, *under_mixed_key(False)),
        ("mixed-order key, holds without it", True, *under_mixed_key(True)),
    ]
    return [
        {
            "name": name,
            "key": key.hex(),
            "message": message.hex(),
            "signature": sig.hex(),
            "valid": ok,
        }
        for name, ok, key, sig in cases
    ]


def tree():
    leaves = [leaf_hash(f"entry {number}".encode()) for number in range(7)]
    frontier, nodes, roots = Frontier(), {}, []
    for index, leaf in enumerate(leaves):
        nodes[0, index] = leaf
        nodes |= {(level, place): node for level, place, node in frontier.add(leaf)}
        roots.append(frontier.root())
    paths = [
        {"index": n, "size": size, "path": hexes(prove_inclusion(lambda *at: nodes[at], n, size))}
        for size in (1, 4, 5, 7)
        for n in range(size)
    ]
    return {"leaves": hexes(leaves), "roots": hexes(roots), "paths": paths}


def index():
    cases = []
    for count in (0, 1, 2, 6):
        states = {f"agent:{number}": sha256(bytes([number])) for number in range(count)}
        built = Index({}.get, EMPTY)
        built.update({stream_key(name): state for name, state in states.items()})
        proofs = []
        for name in (f"agent:{number}" for number in range(2 * count + 1)):
            proof = built.prove(stream_key(name))
            entry = proof.entry and hexes(proof.entry)
            proofs.append({"stream": name, "siblings": hexes(proof.siblings), "entry": entry})
        written = {name: state.hex() for name, state in states.items()}
        cases.append({"states": written, "root": built.root.hex(), "proofs": proofs})
    return cases
