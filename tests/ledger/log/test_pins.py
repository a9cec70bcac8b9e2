"""Pins and heads against cut, restored, forked and re-signed copies."""

import json
import shutil

import pytest

from kya.ledger import ForkError, RefusedError, RollbackError, VerificationError
from kya.ledger.log.pins import Pin
from kya.ledger.proofs.streams import EMPTY, stream_key
from tests.ledger.support import (
    edit_database,
    forging,
    grow,
    new_ledger,
    reading,
    receipt,
    reopen,
    stream,
)


@pytest.fixture
def pin(tmp_path):
    return tmp_path / "pin.json"


@pytest.fixture
def backup(ledger, tmp_path, pin):
    """A copy that ends at event 3, of a ledger that went on to event 6 and was pinned there."""
    with ledger:
        ledger.append([receipt(1)])
    shutil.copytree(ledger.path, tmp_path / "backup")
    with ledger:
        ledger.append([receipt(2), receipt(3)])
    ledger.pin(pin, reading("a"))
    with reopen(tmp_path / "backup") as copy:
        yield copy


def test_honest_growth_advances_the_pin_and_keeps_what_it_knew(ledger, heads, pin):
    ledger.pin(pin, reading("a", "b"), head=heads[0])
    assert ledger.view(reading("a"), pin=pin).pinned
    pinned = Pin.load(pin)
    lengths = {name: tip.length for name, tip in pinned.streams.items()}
    assert (pinned.head, lengths) == (heads[2], {"ledger": 1, stream("a"): 3, stream("b"): 1})


def test_a_cut_copy_passes_only_as_unpinned(ledger, backup, pin):
    assert not backup.view().pinned
    assert not backup.audit().view.pinned
    for check in (backup.view, backup.audit):
        with pytest.raises(RollbackError, match="lacks events 4 to 6"):
            check(pin=pin)
        with pytest.raises(VerificationError, match="ends at event 3"):
            check(head=ledger.view().head)


@pytest.mark.parametrize("added", [2, 3, 20])
def test_new_seals_over_a_restored_backup_are_a_fork(backup, pin, added):
    backup.append([receipt(10 + number) for number in range(added)])
    before = pin.read_bytes()
    for check in (backup.view, backup.audit, lambda pin: backup.pin(pin)):
        with pytest.raises(ForkError, match="at or before event 6"):
            check(pin=pin)
    assert pin.read_bytes() == before


def test_a_copy_rebuilt_under_a_fresh_key_with_the_same_name_is_another_ledger(
    ledger, heads, pin, tmp_path
):
    ledger.pin(pin)
    with new_ledger(tmp_path / "copy", "impostor") as copy:
        grow(copy)
        assert not copy.audit().view.pinned
        with pytest.raises(ForkError, match="the pin is for ledger"):
            copy.audit(pin=pin)


def test_a_seal_that_drops_a_pinned_stream_is_a_fork_even_on_a_true_tree(ledger, heads, pin):
    ledger.pin(pin, reading("a"))
    with forging(ledger) as forger:
        forger.chain._unindexed[stream_key(stream())] = EMPTY
        forger.seal()
    hidden = stream_key(stream())[:16].hex()
    edit_database(ledger.path, f"DELETE FROM stream_events WHERE stream = x'{hidden}'")
    with pytest.raises(ForkError, match="no longer begins with the 3 event"):
        ledger.view(reading("a"), pin=pin)
    with pytest.raises(VerificationError, match="event 10: the seal's stream index"):
        ledger.audit()


def test_a_backup_unpacked_over_the_folder_refuses_appends_until_the_loss_is_accepted(
    ledger, backup, pin
):
    shutil.copytree(backup.path, ledger.path, dirs_exist_ok=True)
    with reopen(ledger.path) as restored:
        with pytest.raises(RollbackError, match=r"at event 6 .* ends at event 3"):
            restored.append([receipt(9)])
        restored.accept_loss()
        assert list(restored.append([receipt(9)]).seqs) == [4]


def test_a_pin_or_marks_kept_elsewhere_stop_a_wholly_restored_folder(ledger, backup, pin, tmp_path):
    with pytest.raises(RollbackError):
        backup.append([receipt(9)], pin=pin)
    with reopen(ledger.path, marks=tmp_path / "marks") as original:
        original.append([])
    with reopen(backup.path, marks=tmp_path / "marks") as restored, pytest.raises(RollbackError):
        restored.append([receipt(9)])
    assert backup.view().seal.seq == 3


def test_a_head_older_than_the_pin_is_bad_usage_unless_the_copy_is_behind(ledger, backup, pin):
    old = backup.view().head
    with pytest.raises(RefusedError, match="older than the pin"):
        ledger.view(head=old, pin=pin)
    with pytest.raises(RollbackError):
        backup.view(head=old, pin=pin)


def test_a_pin_that_another_reader_advances_during_an_audit_is_no_alarm(ledger, heads, pin):
    ledger.pin(pin, head=heads[0])
    auditor = reopen(ledger.path)
    check_originals = auditor.originals.check

    def meanwhile(history):
        ledger.append([receipt(9)])
        ledger.view(pin=pin)
        return check_originals(history)

    auditor.originals.check = meanwhile
    assert auditor.audit(pin=pin).view.head == heads[2]
    assert Pin.load(pin).head == ledger.view().head != heads[2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_pin_saved_on_windows_is_the_same_pin(ledger, heads, pin, encoding):
    ledger.pin(pin, reading("a"), head=heads[0])
    pin.write_text(pin.read_text(), encoding=encoding, newline="\r\n")
    assert ledger.view(reading("a"), pin=pin).head == heads[2]


@pytest.mark.parametrize(
    "edit",
    [
        lambda pin: pin.update(head="0" * 64),
        lambda pin: pin.update(ledger="0" * 64),
        lambda pin: pin["streams"].pop(),
        lambda pin: pin["streams"].append(pin["streams"][-1]),
        lambda pin: pin["streams"][0].update(length=True),
        lambda pin: pin["streams"][1].update(length=1),
        lambda pin: pin["seal"]["header"].update(seq=99),
        lambda pin: pin["seal"]["record"]["payload"].update(root="0" * 64),
        lambda pin: pin["seal"].update(record=None),
        lambda pin: pin.clear(),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_damaged_pin_is_blamed_and_not_the_ledger(ledger, heads, pin, edit, indent):
    ledger.pin(pin, reading("a"))
    document = json.loads(pin.read_text())
    edit(document)
    pin.write_text(json.dumps(document, indent=indent) + "\n")
    with pytest.raises(RefusedError, match=r"pin\.json"):
        ledger.view(reading("a"), pin=pin)


def test_a_missing_pin_is_never_made_by_a_read(ledger, pin):
    with pytest.raises(RefusedError, match="there is no pin"):
        ledger.view(pin=pin)
    assert not pin.exists()
