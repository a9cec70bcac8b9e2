"""An audit that builds on an earlier one checks fewer signatures, and misses nothing."""

import json
import shutil

import pytest

from kya.ledger import PublicKey, RefusedError, RollbackError, VerificationError
from tests.ledger.support import edit_database, forging, new_ledger, receipt, reopen


@pytest.fixture
def pin(ledger, tmp_path):
    """The pin of a full audit at event 42. Events 43 to 46 came later."""
    with ledger:
        ledger.append(receipt(number, number % 4) for number in range(40))
        ledger.pin(path := tmp_path / "my.pin")
        assert ledger.audit(since=path).findings.taken_over == 0
        ledger.append([receipt(40, 0), receipt(41, "new"), receipt(42, 1)])
    return path


def test_only_new_records_have_their_signatures_checked(ledger, pin, monkeypatch):
    full, messages, verifies = ledger.audit(), [], PublicKey.verifies
    monkeypatch.setattr(
        PublicKey, "verifies", lambda *given: messages.append(given[1]) or verifies(*given)
    )
    audited = ledger.audit(since=pin)
    assert sum(message.startswith(b"kya.evidence") for message in messages) == 3
    assert (audited.view.head, audited.view.pinned) == (full.view.head, True)
    assert vars(audited.findings) == {**vars(full.findings), "taken_over": 43}


def test_the_pin_keeps_what_a_full_audit_would_leave(ledger, pin, tmp_path):
    ledger.view(pin=pin)
    other = shutil.copy(pin, tmp_path / "other.pin")
    assert ledger.audit(since=pin).findings.taken_over == 43
    assert ledger.audit(pin=other).findings.taken_over == 0
    assert pin.read_bytes() == other.read_bytes()
    assert ledger.audit(since=pin).findings.taken_over == 47


@pytest.mark.parametrize("seq", [15, 44])
@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE events SET record = replace(record, 'fail', 'pass') WHERE seq = {seq}",
        "UPDATE events SET header = header || '{{', record = substr(record, 2) WHERE seq = {seq}",
        "DELETE FROM events WHERE seq = {seq}",
        "DELETE FROM lookup WHERE seq = {seq}",
        "UPDATE lookup SET seq = 'x' WHERE seq = {seq}",
        "INSERT INTO lookup VALUES (x'00', {seq})",
        "UPDATE stream_events SET length = length + 1 WHERE seq = {seq}",
        "DELETE FROM stream_events WHERE seq = {seq}",
        "UPDATE tree_nodes SET hash = zeroblob(32) WHERE last_seq = 15",
        "UPDATE index_nodes SET node = zeroblob(65) WHERE length(path) = 2",
        "INSERT INTO index_nodes VALUES ('0101010101', zeroblob(65))",
    ],
)
def test_any_edit_old_or_new_gets_the_full_audits_answer(ledger, pin, edit, seq):
    edit_database(ledger.path, edit.format(seq=seq))
    before, said = pin.read_bytes(), []
    for options in ({}, {"since": pin}):
        with pytest.raises(VerificationError) as failure:
            reopen(ledger.path).audit(**options)
        said.append(str(failure.value))
    assert (said[0], pin.read_bytes()) == (said[1], before)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_new_event_cannot_repeat_an_old_record(ledger, pin, hidden):
    if hidden:
        edit_database(ledger.path, "DELETE FROM lookup WHERE seq = 2")
    with forging(ledger) as forger:
        forger.add(receipt(0, 0))
        forger.seal()
    with pytest.raises(VerificationError, match="repeats the record of event 2"):
        ledger.audit(since=pin)


def test_a_false_new_signature_or_seal_is_found(ledger, pin):
    with forging(ledger) as forger:
        forger.add({**receipt(50), "proof": receipt(51)["proof"]})
        forger.seal()
    with pytest.raises(VerificationError, match="does not match the payload") as failure:
        ledger.audit(since=pin)
    assert failure.value.seq == 47


def test_an_older_copy_is_a_rollback(pin, tmp_path):
    with new_ledger(tmp_path / "older") as older, pytest.raises(RollbackError):
        older.audit(since=pin)


def test_an_edited_note_is_a_damaged_pin_and_no_alarm(ledger, pin):
    document = json.loads(pin.read_text())
    document["audit"]["events"] = 47
    pin.write_text(json.dumps(document))
    with pytest.raises(RefusedError, match="edited or damaged"):
        ledger.audit(since=pin)


def test_a_bundle_is_audited_in_full(ledger, pin, tmp_path):
    ledger.export(tmp_path / "all.jsonl")
    with reopen(tmp_path / "all.jsonl") as bundle:
        assert bundle.audit(since=pin).findings.taken_over == 0


def test_postgres_and_sqlite_leave_the_same_fingerprints(ledger, pin, database):
    ledger.mirror(database)
    with reopen(database, home=ledger.path) as copy:
        assert copy.audit(since=pin).findings.taken_over == 43


def test_the_command_says_what_it_took_over(kya, ledger, pin):
    assert "The first 43 events" in kya("audit", "--since", pin, "--ledger", ledger.path).out
    again = kya("audit", "--since", pin, "--ledger", ledger.path, "--json").json
    assert (again["auditedEarlier"], again["events"], again["verified"]) == (47, 47, True)
    assert "leave out --pin" in kya("audit", "--since", pin, "--pin", pin, code=1).err
