"""Every real fork has a proof, and nothing made from one honest history passes for one."""

from dataclasses import replace
from itertools import product

import pytest

from kya.commands.operations.transparency.checkpoints import verifier_key
from kya.commands.operations.transparency.forks import fork_against_file, fork_between
from kya.ledger import Ledger
from kya.ledger.format.errors import RefusedError, RollbackError, VerificationError
from kya.ledger.log.checkpoint_trees import HeadTree
from kya.ledger.log.events import StoredEvent, open_event
from kya.ledger.log.forks import ForkProof, SignedHead
from kya.ledger.proofs.checkpoints import Checkpoint, log_key
from kya.ledger.records.structure import HANDOVER, SEAL
from tests.ledger.support import NOW, grow, keep_key, key, key_record, new_ledger, receipt
from tests.witnessing import checkpoint_of


@pytest.fixture
def ledger(tmp_path):
    with new_ledger(tmp_path / "ledger") as opened:
        grow(opened)
        yield opened


@pytest.fixture
def twin(tmp_path):
    with new_ledger(tmp_path / "twin") as opened:
        grow(opened)
        yield opened


def hand_over(ledger):
    keep_key(ledger.path, "next")
    ledger.append([key_record(ledger, HANDOVER, "next", recoveryKeyId=None)])


def views(ledger):
    seals = [event for event in ledger.history(ledger.view()) if event.type == SEAL]
    return [ledger.view(head=seal.digest) for seal in reversed(seals)]


def files_of(ledger, view):
    """Return a head as a pin and as a checkpoint."""
    pin, note = ledger.path / f"{view.head}.pin", ledger.path / f"{view.head}.checkpoint"
    view.as_pin().save(pin)
    note.write_text(checkpoint_of(ledger, view.head).encode())
    return pin, note


def signed_heads(ledger):
    for view in views(ledger):
        yield view, SignedHead.of_seal(view.seal)
        yield view, SignedHead.of_checkpoint(checkpoint_of(ledger, view.head), [verifier_key(view)])


def check(proof, ledger_id):
    ForkProof.from_json(proof.to_json(), "it").verify(ledger_id=ledger_id)


def test_no_two_heads_of_one_history_are_a_fork(ledger):
    hand_over(ledger)
    ledger.append([])
    every = views(ledger)
    for at, earlier in enumerate(every):
        for path, later in product(files_of(ledger, earlier), every[at:]):
            assert fork_against_file(ledger, later, path) is None
        assert fork_between(ledger, earlier, ledger) is None


def test_no_proof_assembled_from_an_honest_history_verifies(ledger):
    hand_over(ledger)
    newest, heads = ledger.view(), list(signed_heads(ledger))
    ledger_id, key_records = newest.authority.ledger_id, newest.events("ledger")
    for view, later in heads:
        tree = HeadTree(ledger.source, view.seal)
        edge = tree.inclusion(later.last)[1]
        proofs = [(None, []), *map(tree.inclusion, range(tree.size))]
        proofs += [(bytes(32), path) for _, path in proofs]
        proofs += [(leaf, path[1:]) for leaf, path in proofs] + [(tree.root, [])]
        for (_, earlier), (leaf, path) in product(heads, proofs):
            with pytest.raises(VerificationError):
                ForkProof(earlier, later, leaf, path, edge, key_records).verify(ledger_id=ledger_id)


@pytest.mark.parametrize(
    "change",
    [{"at": NOW.replace("T12", "T13")}, {"prev": "0" * 64}, {"seq": 6}, {"streams": ("x",)}],
)
def test_a_seal_under_another_header_is_no_second_head(ledger, change):
    seal = ledger.view().seal
    with pytest.raises(VerificationError):
        header = seal.header._replace(**change).encode()
        SignedHead.of_seal(open_event(StoredEvent(header, seal.stored.record)))


@pytest.mark.parametrize("handover", ["nowhere", "ours", "theirs"])
def test_every_pair_across_a_fork_has_a_proof(ledger, twin, handover):
    for name, branch, number in (("ours", ledger, 6), ("theirs", twin, 7)):
        branch.append([receipt(number)])
        if handover == name:
            hand_over(branch)
        for _ in range(2):
            branch.append([])
    ledger_id = ledger.view().authority.ledger_id
    for ours, theirs in product(views(ledger)[4:], views(twin)[4:]):
        if theirs.seal.seq <= ours.seal.seq and theirs.seal.key_id == key("ledger").id:
            for path in files_of(twin, theirs):
                check(fork_against_file(ledger, ours, path), ledger_id)
    check(fork_between(ledger, ledger.view(), twin), ledger_id)
    check(fork_between(twin, twin.view(), ledger), ledger_id)


def test_a_fork_in_the_last_seal_alone_has_a_proof(ledger, twin):
    ledger.append([])
    twin.clock.advance(1)
    twin.append([])
    for path in files_of(twin, twin.view()):
        proof = fork_against_file(ledger, ledger.view(), path)
        check(proof, ledger.view().authority.ledger_id)
        proof.verify(keys=[verifier_key(ledger.view())])


def test_a_copy_that_is_only_behind_gives_no_proof(ledger, twin):
    twin.append([])
    with pytest.raises(RollbackError):
        fork_against_file(ledger, ledger.view(), files_of(twin, twin.view())[0])


def test_a_namesake_is_no_fork(tmp_path, ledger):
    with Ledger.create(tmp_path / "namesake", origin="example.org/ledger") as namesake:
        with pytest.raises(RefusedError, match="another ledger"):
            fork_between(ledger, ledger.view(), namesake)
        for path in files_of(namesake, namesake.view()):
            with pytest.raises(RefusedError):
                fork_against_file(ledger, ledger.view(), path)


def test_a_strangers_head_frames_nobody(tmp_path, ledger):
    view, true = ledger.view(), checkpoint_of(ledger)
    ours = SignedHead.of_checkpoint(true, [verifier_key(view)])
    false = Checkpoint.signed(true.origin, true.size, bytes(32), key("stranger"))
    theirs = SignedHead.of_checkpoint(false, [log_key(true.origin, key("stranger").public)])
    # Anyone can start a ledger of that name, and hand it over to the victim's key.
    with new_ledger(tmp_path / "frame", "stranger") as frame:
        keep_key(frame.path, "ledger", "victim")
        frame.append([key_record(frame, HANDOVER, "ledger", "stranger", recoveryKeyId=None)])
        records = [(), view.events("ledger"), frame.view().events("ledger")]
    proof = ForkProof(ours, theirs)
    assert proof.conflicts()
    whose = [{"ledger_id": view.authority.ledger_id}, {"keys": [verifier_key(view)]}]
    for key_records, anchor in product(records, whose):
        with pytest.raises(VerificationError):
            replace(proof, key_records=key_records).verify(**anchor)
    with pytest.raises(RefusedError, match="whose"):
        proof.verify()
