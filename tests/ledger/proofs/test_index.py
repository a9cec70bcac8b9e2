import pytest
from hypothesis import given
from hypothesis import strategies as st

from kya.ledger import VerificationError
from kya.ledger.format.canonical import sha256
from kya.ledger.proofs.index import Index, IndexProof
from kya.ledger.proofs.streams import EMPTY
from tests.ledger.support import seeded

# Keys that part at the first bit, at the last, and in between.
KEYS = [n.to_bytes(32) for n in (0, 1, 2**255, 2**255 + 2**250, 2**256 - 1)] + [
    sha256(bytes([n])) for n in range(7)
]
STATES = [EMPTY, sha256(b"one"), sha256(b"two")]
UPDATES = st.lists(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(STATES)), max_size=5)


def model_root(entries, depth=0):
    if len(entries) < 2:
        return sha256(b"\x02" + b"".join(*entries.items())) if entries else EMPTY
    sides = [{}, {}]
    for key, state in entries.items():
        sides[int.from_bytes(key) >> (255 - depth) & 1][key] = state
    return sha256(b"\x03" + b"".join(model_root(side, depth + 1) for side in sides))


def full_index():
    index = Index({}.get, EMPTY)
    index.update(dict.fromkeys(KEYS[2:9], STATES[1]))
    return index


@pytest.mark.parametrize("stored_between", [False, True])
@seeded(40)
@given(updates=UPDATES)
def test_any_updates_and_removals_match_a_naive_model(stored_between, updates):
    nodes, model = {}, {}
    index = Index(nodes.get, EMPTY)
    for update in updates:
        index.update(update)
        model = {key: state for key, state in (model | update).items() if state != EMPTY}
        assert index.root == model_root(model)
        if stored_between:
            nodes |= index.changed
            index = Index(nodes.get, index.root)
    for key in KEYS:
        expected = model.get(key, EMPTY)
        assert index.state(key) == index.prove(key).state_under(index.root, key) == expected


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_a_spoiled_proof_proves_nothing(key):
    index = full_index()
    proof = index.prove(key)
    siblings = list(proof.siblings)
    spoiled = [
        proof._replace(entry=(key, STATES[2])),
        proof._replace(entry=None if proof.entry else (KEYS[2], STATES[1])),
        proof._replace(siblings=siblings[:-1]),
        proof._replace(siblings=[*siblings, EMPTY]),
        proof._replace(siblings=[EMPTY] * 257),
        *(
            proof._replace(siblings=[*siblings[:n], STATES[2], *siblings[n + 1 :]])
            for n in range(len(siblings))
        ),
    ]
    assert {bad.state_under(index.root, key) for bad in spoiled} == {None}


def test_another_streams_proof_cannot_show_a_stream_to_be_empty():
    index = full_index()
    for other in KEYS:
        for key in KEYS[2:9]:
            assert index.prove(other).state_under(index.root, key) in (None, STATES[1])
    assert IndexProof([], None).state_under(index.root, KEYS[2]) is None


def test_a_damaged_node_never_reaches_a_new_root():
    index = full_index()
    for path, node in index.changed.items():
        damaged = Index((index.changed | {path: node[:-1] + b"?"}).get, index.root)
        with pytest.raises(VerificationError, match="does not match"):
            damaged.update(dict.fromkeys(KEYS, STATES[2]))


def test_a_sealed_but_malformed_index_is_damage_not_a_crash():
    nodes, node = {}, b"\x02" + bytes(64)
    for depth in range(257, -1, -1):
        nodes["0" * depth], node = node, b"\x03" + sha256(node) + EMPTY
    for stored in (nodes, {"": b"\x02short"}):
        with pytest.raises(VerificationError, match="malformed"):
            Index(stored.get, sha256(stored[""])).prove(KEYS[0])
