"""A stored ledger that was edited, or written by a dishonest operator."""

import random

import pytest

from kya.ledger import KyaError, VerificationError, sign
from kya.ledger.format.times import SECOND, later
from kya.ledger.records.structure import HANDOVER
from tests.ledger.support import (
    NOW,
    contents,
    edit_database,
    forging,
    hashed,
    key,
    key_record,
    reading,
    receipt,
    reopen,
    stream,
)

EVERYTHING = reading("a", "b", "c")
ALLOW_NULL = (
    "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, 'NOT NULL', '');"
    "PRAGMA writable_schema = RESET;"
)


def assert_no_read_shows_the_edit(ledger, truth):
    """A read fails, or it gives just what it gave before."""
    for read, expected in zip(reads(ledger), truth, strict=True):
        try:
            assert read() == expected
        except KyaError:
            continue


def reads(ledger):
    def history():
        return [event.stored for event in ledger.history(ledger.view())]

    return [lambda: contents(ledger.view(EVERYTHING)), history]


def first_bad_event(ledger):
    with pytest.raises(VerificationError) as caught:
        ledger.audit()
    return caught.value.seq


def test_an_honest_ledger_is_counted(ledger, heads):
    audited = ledger.audit(head=heads[0])
    assert (audited.findings.events, audited.findings.seals) == (10, 4)
    assert (audited.view.head, audited.view.pinned, audited.whole) == (heads[0], True, True)


def update(column, old, new, seq):
    return f"UPDATE events SET {column} = replace({column}, '{old}', '{new}') WHERE seq = {seq}"


@pytest.mark.parametrize(
    ("script", "seq"),
    [
        (update("record", '"fail"', '"pass"', 5), 5),
        (update("record", "example.org", "example.com", 0), 0),
        (update("header", "12:00:00", "12:00:01", 2), 2),
        (update("header", hashed("a"), hashed("b"), 5), 5),
        (update("header", '"seq":5', '"seq": 5', 5), 5),
        ("UPDATE events SET header = 7 WHERE seq = 3", 3),
        ("UPDATE events SET record = x'ff00' WHERE seq = 9", 9),
        (f"{ALLOW_NULL} UPDATE events SET record = NULL WHERE seq = 5", 5),
        (f"{ALLOW_NULL} UPDATE events SET header = NULL WHERE seq = 9", 9),
        ("DELETE FROM events WHERE seq = 5", 5),
        ("DELETE FROM events WHERE seq = 0", 0),
        ("DELETE FROM events WHERE seq = 9", 8),
        ("UPDATE events SET seq = 40 WHERE seq = 9", 9),
        ("INSERT INTO events SELECT -1, header, record FROM events WHERE seq = 2", -1),
        ("DELETE FROM events WHERE seq > 6", None),
        ("DELETE FROM events", None),
        ("DELETE FROM stream_events WHERE seq = 8", None),
        ("UPDATE stream_events SET seq = 3 WHERE seq = 5", None),
        ("UPDATE stream_events SET seq = 'x' WHERE seq = 5", None),
        ("UPDATE stream_events SET length = 9 WHERE seq = 8", None),
        ("UPDATE stream_events SET state = x'00' WHERE seq = 8", None),
        ("UPDATE stream_events SET stream = CAST(stream AS TEXT)", None),
        ("UPDATE lookup SET seq = 2", None),
        ("DELETE FROM lookup WHERE seq = 5", None),
        ("UPDATE index_nodes SET node = zeroblob(65) WHERE path = ''", None),
        ("INSERT INTO tree_nodes VALUES (15, 4, zeroblob(32))", None),
        ("DROP TABLE index_nodes", None),
    ],
)
def test_an_edit_fails_the_audit_and_no_read_shows_it(ledger, heads, script, seq):
    truth = [read() for read in reads(ledger)]
    edit_database(ledger.path, script)
    assert first_bad_event(ledger) == seq
    assert_no_read_shows_the_edit(ledger, truth)


def test_the_newest_header_cannot_be_edited_into_another_head(ledger, heads):
    edit_database(ledger.path, update("header", ledger.view().seal.header.prev, hashed(0), 9))
    with pytest.raises(VerificationError, match="event 9: the seal states another place"):
        ledger.view()


def test_a_failed_view_names_the_event_that_is_gone(ledger, heads):
    edit_database(
        ledger.path, "DELETE FROM events WHERE seq=5; DELETE FROM stream_events WHERE seq=5"
    )
    with pytest.raises(VerificationError, match="event 5: it is missing"):
        ledger.view(reading("a"))


@pytest.mark.parametrize(
    ("script", "record"),
    [
        ("DELETE FROM stream_events WHERE seq = 8", receipt(9)),
        ("UPDATE index_nodes SET node = zeroblob(65) WHERE path = ''", receipt(9)),
        (update("header", "12:00:00", "12:00:01", 3), receipt(9)),
        ("UPDATE lookup SET seq = 2 WHERE seq = 5", receipt(3)),
    ],
)
def test_a_writer_builds_on_no_edited_row(ledger, heads, script, record):
    edit_database(ledger.path, script)
    with reopen(ledger.path) as writer, pytest.raises(VerificationError):
        writer.append([record])


def test_any_flipped_byte_of_the_file_is_harmless_or_reported(ledger, heads):
    truth, path = [read() for read in reads(ledger)], ledger.path / "ledger.db"
    clean = path.read_bytes()
    used = [position for position, byte in enumerate(clean) if byte]
    for position in [*range(16, 32), *random.Random(1).sample(used, 120)]:
        path.write_bytes(clean[:position] + bytes([clean[position] ^ 0x81]) + clean[position + 1 :])
        assert_no_read_shows_the_edit(ledger, truth)
        try:
            assert ledger.audit().view.head == heads[2]
        except KyaError:
            continue


def with_outcome(record, outcome):
    return record | {"payload": record["payload"] | {"outcome": outcome}}


@pytest.mark.parametrize(
    ("record", "header", "fault"),
    [
        (with_outcome(receipt(9), "pass"), {}, "signature"),
        (receipt(9, outcome="great"), {}, "payload.outcome"),
        (receipt(9, "b"), {"streams": (stream(),)}, "wrong streams"),
        (receipt(9), {"type": "kya.incident/v1"}, "another type"),
        (receipt(9, observedAt=later(NOW, SECOND)), {}, "dated after its commit"),
    ],
)
def test_a_sealed_but_invalid_record_fails_audit_and_view(ledger, heads, record, header, fault):
    with forging(ledger) as forger:
        forger.add(record, **header)
        forger.seal()
    for check in (ledger.audit, lambda: ledger.view(reading("a")).events(stream())[-1].payload):
        with pytest.raises(VerificationError, match=f"event 10: .*{fault}"):
            check()


@pytest.mark.parametrize(
    ("record", "header", "seal", "fault"),
    [
        (receipt(1), {}, {}, "event 10: it repeats the record of event 2"),
        (receipt(9), {"streams": ()}, {}, "event 10: .* wrong streams"),
        (receipt(9), {"prev": hashed(0)}, {}, "event 9: the chain breaks"),
        (receipt(9), {"at": later(NOW, SECOND)}, {}, "event 11: its time is not"),
        (receipt(9), {}, {"root": hashed(0)}, "event 11: the seal's event tree"),
        (receipt(9), {}, {"index": hashed(0)}, "event 11: the seal's stream index"),
        (receipt(9), {}, {"size": 3}, "event 11: the seal states another place"),
        (receipt(9), {}, {"ledger": hashed(0)}, "event 11: the seal belongs to another"),
    ],
)
@pytest.mark.parametrize("batch", [10, 11, 500])  # a batch may begin at the fault
def test_audit_holds_the_operator_to_every_rule(
    ledger, heads, monkeypatch, record, header, seal, fault, batch
):
    monkeypatch.setattr("kya.ledger.machine.parallel._BATCH_ITEMS", batch)
    with forging(ledger) as forger:
        forger.add(record, **header)
        forger.seal(**seal)
    with pytest.raises(VerificationError, match=fault):
        ledger.audit()


def test_audit_refuses_a_record_between_a_handover_and_its_seal(ledger):
    record = key_record(ledger, HANDOVER, "next", recoveryKeyId=None)
    with forging(ledger) as forger:
        forger.add(record)
        forger.add(receipt(1))
        forger.seal("next")
    assert first_bad_event(ledger) == 3


def test_a_seal_with_a_bad_signature_fails_even_when_later_seals_are_good(ledger):
    with forging(ledger) as forger:
        seal = sign(forger.chain.seal_payload(forger.ledger_id, NOW), key("ledger"))
        forger.add(seal | {"proof": receipt(1, signer="ledger")["proof"]})
        forger.seal()
    assert first_bad_event(ledger) == 2
