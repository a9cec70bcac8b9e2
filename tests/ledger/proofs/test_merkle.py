from functools import cache

import pytest

from kya.ledger.proofs.merkle import (
    Frontier,
    is_consistent,
    is_extended,
    is_included,
    leaf_hash,
    node_hash,
    prove_consistency,
    prove_inclusion,
)
from tests.outside import outside_cases

LEAVES = [leaf_hash(bytes([number])) for number in range(40)]
SIZES = range(1, 35)


@cache
def root(start, stop):
    """RFC 6962's definition, as it stands."""
    if stop - start == 1:
        return LEAVES[start]
    middle = start + max(2**power for power in range(8) if 2**power < stop - start)
    return node_hash(root(start, middle), root(middle, stop))


def subtrees(level, index):
    return root(index << level, (index + 1) << level)


def flipped(digest):
    return bytes([digest[0] ^ 1]) + digest[1:]


def spoiled(path):
    for position, digest in enumerate(path):
        yield [*path[:position], flipped(digest), *path[position + 1 :]]
        yield [*path[:position], *path[position + 1 :]]
    yield [*path, LEAVES[0]]
    yield [LEAVES[0], *path]


def unhex(hashes):
    return [bytes.fromhex(digest) for digest in hashes]


def test_a_frontier_grows_and_reloads_to_the_defined_root():
    frontier = Frontier()
    for size, leaf in enumerate(LEAVES, 1):
        for level, index, digest in frontier.add(leaf):
            assert digest == subtrees(level, index)
        assert frontier.root() == Frontier.load(subtrees, size).root() == root(0, size)


@pytest.mark.parametrize("size", SIZES)
def test_inclusion_holds_until_anything_is_spoiled(size):
    top = root(0, size)
    for index, leaf in enumerate(LEAVES[:size]):
        path = prove_inclusion(subtrees, index, size)
        assert is_included(leaf, index, size, path, top)
        assert not is_included(flipped(leaf), index, size, path, top)
        assert not is_included(leaf, index, size, path, flipped(top))
        assert not any(is_included(leaf, index, size, bad, top) for bad in spoiled(path))
        others = set(range(-1, size + 1)) - {index}
        assert not any(is_included(leaf, other, size, path, top) for other in others)


@pytest.mark.parametrize("size", SIZES[1:])
def test_extension_holds_until_anything_is_spoiled(size):
    top = root(0, size)
    for index in range(1, size):
        old, leaf, path = root(0, index), LEAVES[index], prove_inclusion(subtrees, index, size)
        assert is_extended(old, leaf, index, size, path, top)
        assert not is_extended(flipped(old), leaf, index, size, path, top)
        assert not is_extended(old, flipped(leaf), index, size, path, top)
        assert not is_extended(old, leaf, index, size, path, flipped(top))
        assert not any(is_extended(old, leaf, index, size, bad, top) for bad in spoiled(path))


@pytest.mark.parametrize("size", SIZES)
def test_consistency_holds_until_anything_is_spoiled(size):
    top = root(0, size)
    for old_size in range(1, size + 1):
        old, proof = root(0, old_size), prove_consistency(subtrees, old_size, size)
        assert is_consistent(old_size, old, size, top, proof)
        assert not is_consistent(old_size, flipped(old), size, top, proof)
        assert not is_consistent(old_size, old, size, flipped(top), proof)
        assert not any(is_consistent(old_size, old, size, top, bad) for bad in spoiled(proof))


@pytest.mark.parametrize("tree", outside_cases("merkle-vectors.json", "tree"))
def test_outside_roots_and_nodes(tree):
    frontier = Frontier()
    assert frontier.root().hex() == tree["roots"][0]
    for entry, expected in zip(unhex(tree["leaves"]), tree["roots"][1:], strict=True):
        for level, index, digest in frontier.add(leaf_hash(entry)):
            assert digest.hex() == tree["nodes"][level][index]
        assert frontier.root().hex() == expected


@pytest.mark.parametrize("case", outside_cases("merkle-vectors.json", "inclusion"))
def test_outside_inclusion(case):
    leaf, top = unhex([case["leaf_hash"], case["root"]])
    assert (
        is_included(leaf, case["index"], case["size"], unhex(case["proof"]), top) is case["valid"]
    )


@pytest.mark.parametrize("case", outside_cases("merkle-vectors.json", "consistency"))
def test_outside_consistency(case):
    old, top = unhex([case["old_root"], case["new_root"]])
    holds = is_consistent(case["old_size"], old, case["new_size"], top, unhex(case["proof"]))
    assert holds is case["valid"]
