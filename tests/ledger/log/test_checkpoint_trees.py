"""A checkpoint's tree and its tiles, against the definition in RFC 6962."""

from functools import cache
from types import SimpleNamespace

import pytest

from kya.ledger.format.canonical import sha256
from kya.ledger.format.errors import VerificationError
from kya.ledger.log.checkpoint_trees import HeadTree
from kya.ledger.proofs import tiles
from kya.ledger.proofs.merkle import is_consistent, is_included


@cache
def root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    split = 1 << ((len(leaves) - 1).bit_length() - 1)
    return sha256(b"\x01" + root(leaves[:split]) + root(leaves[split:]))


def test_every_proof_at_every_small_size(ledger):
    for _ in range(18):
        view = ledger.view()
        leaves = tuple(sha256(b"\x00" + event.header) for event in ledger.stored_events(view))
        tree = HeadTree(ledger.source, view.seal)
        assert tree.root == root(leaves)
        for index, leaf in enumerate(leaves):
            size, old = index + 1, root(leaves[: index + 1])
            assert is_included(leaf, index, tree.size, tree.inclusion(index)[1], tree.root)
            assert is_consistent(size, old, tree.size, tree.root, tree.consistency(size))
            assert tree.root_at(size) == old
        ledger.append([])


@pytest.mark.usefixtures("heads")
@pytest.mark.parametrize("spoil", [lambda path: path[1:], lambda path: [bytes(32), *path[1:]]])
def test_a_source_with_false_paths_gets_no_proof(ledger, spoil):
    lying = SimpleNamespace(inclusion=lambda *asked: spoil(ledger.source.inclusion(*asked)))
    with pytest.raises(VerificationError):
        HeadTree(lying, ledger.view().seal).inclusion(2)


@pytest.mark.parametrize(
    ("index", "width", "path"),
    [(5, 256, "005"), (1000, 256, "x001/000"), (1234067, 8, "x001/x234/067.p/8")],
)
def test_tile_paths(index, width, path):
    assert tiles.tile_path("tile/0", index, width) == f"tile/0/{path}"


def test_the_edge_has_the_trees_root_at_every_size():
    edge, leaves = tiles.TileEdge(), tuple(sha256(b"%d" % number) for number in range(520))
    for size, leaf in enumerate(leaves, 1):
        edge.add(leaf)
        assert edge.root() == root(leaves[:size])
