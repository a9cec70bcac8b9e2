"""Checkpoints, cosignatures, proofs and tiles, as Go's sumdb/note and sumdb/tlog read them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from kya.commands.operations.transparency.checkpoints import (
    receipt_for,
    signed_checkpoint,
    verifier_key,
)
from kya.commands.operations.transparency.publishing import publish
from kya.ledger.proofs import tiles
from kya.ledger.proofs.checkpoints import Checkpoint, log_key
from kya.ledger.proofs.merkle import leaf_hash
from kya.ledger.proofs.receipts import AddCheckpoint
from tests.ledger.support import grow, key, new_ledger, receipt
from tests.witnessing import cosign, witness_key

GOPATH = Path("/usr/share/gocode")


@pytest.fixture(scope="module")
def sumdb(tmp_path_factory):
    if not shutil.which("go") or not (GOPATH / "src/golang.org/x/mod/sumdb").is_dir():
        pytest.skip("needs Debian's golang-go and golang-golang-x-mod-dev")
    folder = tmp_path_factory.mktemp("go")
    offline = {"GO111MODULE": "off", "GOPATH": str(GOPATH), "GOCACHE": str(folder / "cache")}
    build = ["go", "build", "-o", folder / "sumdb", Path(__file__).with_name("sumdb.go")]
    subprocess.run(build, env={**os.environ, **offline, "CGO_ENABLED": "0"}, check=True)
    return lambda *words: subprocess.run(
        [folder / "sumdb", *map(str, words)], capture_output=True, text=True
    )


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def test_go_takes_a_published_ledger_and_refuses_each_spoiled_part(tmp_path, sumdb):
    site = tmp_path / "site"
    with new_ledger(tmp_path / "ledger") as ledger:
        grow(ledger)
        publish(ledger, site)
        ledger.append([receipt(number) for number in range(10, 260)])
        publish(ledger, site)
        view = ledger.view()
        checkpoint, tree = signed_checkpoint(ledger, view)
        cosigned = checkpoint.with_signatures(cosign(ledger, "w1", audited=True))
        for event in ledger.history(view):
            proof = receipt_for(event, cosigned, tree)
            request = AddCheckpoint(event.seq + 1, tree.consistency(event.seq + 1), checkpoint)
            write(site / f"proofs/{event.seq}.tlog-proof", proof.encode().encode())
            write(site / f"proofs/{event.seq}.request", request.encode().encode())
    arguments = site, verifier_key(view), witness_key("w1")
    done = sumdb(*arguments)
    assert done.stdout == "261 3 261 261\n", done.stderr
    assert sumdb(*arguments[:2], witness_key("w2")).returncode
    for name, at in {
        "checkpoint": 20,
        "tile/0/000": 99,
        "tile/1/000.p/1": 0,
        "tile/entries/001.p/5": 12,
        "proofs/7.request": 9,
        "proofs/7.tlog-proof": -150,
    }.items():
        whole = (site / name).read_bytes()
        write(site / name, whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert sumdb(*arguments).returncode, name
        write(site / name, whole)


def test_go_takes_tiles_of_three_levels(tmp_path, sumdb):
    edge, entries = tiles.TileEdge(), [b"%d" % number for number in range(70_000)]
    files = [tile for entry in entries for tile in edge.add(leaf_hash(entry))]
    for start in range(0, len(entries), 256):
        bundle = entries[start : start + 256]
        name = tiles.tile_path(tiles.ENTRIES, start // 256, len(bundle))
        files.append((name, tiles.encode_entries(bundle)))
    checkpoint = Checkpoint.signed("log", edge.size, edge.root(), key("ledger"))
    for name, content in [*files, *edge.partials(), ("checkpoint", checkpoint.encode().encode())]:
        write(tmp_path / name, content)
    assert [name for name, _ in edge.partials()] == [
        "tile/0/273.p/112",
        "tile/1/001.p/17",
        "tile/2/000.p/1",
    ]
    done = sumdb(tmp_path, log_key("log", key("ledger").public))
    assert done.stdout == "70000 277 0 0\n", done.stderr
