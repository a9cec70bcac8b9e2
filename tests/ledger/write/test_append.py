import sqlite3
from unittest import mock

import pytest

from kya.ledger import Ledger, RefusedError, StorageError, StreamMovedError, canon, sign
from kya.ledger.format.times import CLOCK_SKEW, DAY, SECOND, later
from kya.ledger.records.amendments import CORRECTION
from kya.ledger.stores.sqlite_tables import SqliteTables
from kya.ledger.write.intake import Offered
from tests.ledger.support import NOW, hashed, key, reading, receipt, snapshot, stream


def test_a_commit_is_its_records_and_then_a_seal(ledger):
    records = [receipt(1), receipt(2, "b"), receipt(3)]
    appended = ledger.append(records)
    view = ledger.view(reading("a", "nobody"))
    assert (list(appended.seqs), appended.head, view.seal.seq) == ([2, 3, 4], view.head, 5)
    assert [event.stored.record for event in view.events(stream())] == list(
        map(canon, records[::2])
    )
    assert view.events(stream("nobody")) == []


def test_no_records_make_a_heartbeat(ledger):
    ledger.clock.advance(DAY)
    ledger.append([])
    assert (ledger.view().seal.seq, ledger.view().at) == (2, ledger.clock())


def test_a_repeat_changes_nothing_and_returns_its_first_place(ledger):
    first = ledger.append([receipt(1), receipt(2), receipt(1)])
    again = ledger.append([receipt(2), receipt(1)])
    assert (list(first.seqs), first.added, first.repeats) == ([2, 3, 2], 2, 1)
    assert (list(again.seqs), again.added, again.head) == ([3, 2], 0, first.head)


def test_the_same_payload_from_another_key_is_no_repeat(ledger):
    assert ledger.append([receipt(1), receipt(1, signer="other")]).added == 2


def test_expect_refuses_a_decision_made_on_an_older_stream(ledger):
    lengths = ledger.view(reading("a")).lengths()
    ledger.append([receipt(1, "b")])
    head = ledger.append([receipt(2)], expect=lengths).head
    with pytest.raises(StreamMovedError, match=stream()):
        ledger.append([receipt(3)], expect=lengths)
    assert ledger.view().head == head


def edited(part, **members):
    record = receipt(2)
    return record | {part: record[part] | members}


@pytest.mark.parametrize(
    ("record", "fault"),
    [
        (receipt(2, outcome="great"), "payload.outcome: expected pass or fail"),
        (receipt(2, observedAt="today"), "payload.observedAt"),
        (receipt(2, extra=1), "'extra' is unknown"),
        (receipt(2, schema="kya.evidense/v1"), "payload.schema: kya.evidense/v1 is mistyped"),
        (edited("payload", outcome="pass"), "proof.signature: does not match"),
        (edited("payload", id=2**53 + 1), "beyond 2"),
        (edited("proof", keyId=key("other").id), "proof.keyId"),
        (edited("proof", algorithm="none"), "proof.algorithm"),
        (edited("proof", signature=None), "proof.signature"),
        (receipt(2)["payload"], "proof is missing"),
        (None, "expected object"),
        (lambda: None, "has no JSON form"),
    ],
)
def test_a_refusal_names_record_and_field_and_writes_nothing(ledger, record, fault):
    before = snapshot(ledger.path)
    with pytest.raises(RefusedError, match=f"^record 2: .*{fault}"):
        ledger.append([receipt(1), record])
    with pytest.raises(RefusedError, match=r"^in\.jsonl, line 7: "):
        ledger.append([Offered(record, "in.jsonl, line 7")])
    assert snapshot(ledger.path) == before


@pytest.mark.parametrize("given_as", [list, iter])
def test_no_genesis_or_seal_is_taken_from_outside(ledger, given_as):
    for event in ledger.view().all_events():
        with pytest.raises(RefusedError, match="only the ledger itself"):
            ledger.append(given_as([event.envelope]))


def test_a_record_in_the_most_and_longest_streams_still_has_a_readable_header(ledger):
    streams = [f"{'s' * 16}:{number:0128}" for number in range(300)]
    members = {"target": hashed(1), "reason": "typo", "detailsDigest": None, "correctedAt": NOW}
    ledger.append([sign({"schema": CORRECTION, "streams": streams, **members}, key("assessor"))])
    assert ledger.audit().findings.events == 4


@pytest.mark.parametrize("ahead", [30 * SECOND, CLOCK_SKEW])
def test_slight_drift_is_accepted_and_the_commit_takes_the_records_time(ledger, ahead):
    ledger.append([receipt(1, observedAt=later(NOW, ahead))])
    ledger.append([receipt(2)])
    audited = ledger.audit()
    assert (audited.view.at, audited.findings.clock_reversals) == (later(NOW, ahead), [])


@pytest.mark.parametrize("ahead", [CLOCK_SKEW + 1, 365 * DAY])
def test_a_future_date_is_refused(ledger, ahead):
    with pytest.raises(RefusedError, match=r"record 2: payload\.observedAt: .* five minutes"):
        ledger.append([receipt(1), receipt(2, observedAt=later(NOW, ahead))])
    assert ledger.view().seal.seq == 1


def test_a_clock_that_was_wrong_is_reported_and_does_not_stick(ledger):
    ledger.clock.advance(365 * DAY)
    ledger.append([])
    ledger.clock.now = NOW
    ledger.append([receipt(1)])
    audited = ledger.audit()
    assert (audited.view.at, audited.findings.clock_reversals) == (NOW, [3])


def test_a_commit_that_the_disk_fails_leaves_no_trace_and_can_be_retried(ledger):
    ledger.append([receipt(1)])
    full = sqlite3.OperationalError("database or disk is full")
    with (
        mock.patch.object(SqliteTables, "set_index_nodes", side_effect=full),
        pytest.raises(StorageError, match="disk is full"),
    ):
        ledger.append([receipt(2)])
    assert list(ledger.append([receipt(3), receipt(2)]).seqs) == [4, 5]
    assert ledger.audit().findings.events == 7


def test_create_never_replaces_a_ledger_or_builds_on_the_remains_of_one(ledger, heads):
    with pytest.raises(RefusedError, match="already holds a ledger"):
        Ledger.create(ledger.path)
    (ledger.path / "ledger.db").rename(ledger.path / "ledger.db-wal")
    with pytest.raises(RefusedError, match="once held a ledger"):
        Ledger.create(ledger.path)
    next((ledger.path / "marks").iterdir()).unlink()
    with pytest.raises(RefusedError, match="log of an earlier ledger"):
        Ledger.create(ledger.path)


def test_create_reports_bad_input(tmp_path):
    with pytest.raises(RefusedError, match=r"^origin: "):
        Ledger.create(tmp_path / "new", origin="two\nlines")
    assert snapshot(tmp_path) == {}
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="cannot create"):
        Ledger.create(tmp_path / "file")
