"""Each check of verification, against an input with that one fault and no other."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from kya.ledger import RefusedError, UpgradeNeededError, VerificationError, canon, sign
from kya.ledger.audit.full import audit_events
from kya.ledger.audit.store import audit_store, audit_store_since
from kya.ledger.format.canonical import sha256
from kya.ledger.format.envelopes import EnvelopeError, verify_envelope
from kya.ledger.format.errors import ForkError
from kya.ledger.format.progress import no_progress
from kya.ledger.format.shapes import ANYTHING
from kya.ledger.format.times import SECOND
from kya.ledger.log.authority import Authority
from kya.ledger.log.chain import Chain
from kya.ledger.log.events import MAX_HEADER_BYTES, Header, StoredEvent, open_event
from kya.ledger.log.findings import Findings, count, extend
from kya.ledger.log.views import check_extension, read_view
from kya.ledger.records.structure import FORMAT, GENESIS, GRANT, RETIREMENT, SEAL
from tests.ledger.support import NOW, forging, hashed, key, key_record, reading, receipt, stream

SIGNATURE = receipt(1)["proof"]["signature"]
_SPARE_BIT_SET = SIGNATURE[:-1] + chr(ord(SIGNATURE[-1]) + 1)


def stored(record, seq=2, kind="kya.evidence/v1", streams=None):
    streams = (stream(),) if streams is None else streams
    header = Header(NOW, hashed(0) if seq else None, sha256(record).hex(), seq, streams, kind)
    return StoredEvent(header.encode(), record)


@pytest.mark.parametrize(
    ("member", "value", "code"),
    [
        ("algorithm", "Ed25518", "UNSUPPORTED_ALGORITHM"),
        ("keyId", "x" * 64, "INVALID_KEY"),
        ("keyId", hashed(0), "KEY_ID_MISMATCH"),
        ("signature", 1, "INVALID_SIGNATURE_ENCODING"),
        ("signature", SIGNATURE + "A", "INVALID_SIGNATURE_ENCODING"),
        ("signature", _SPARE_BIT_SET, "INVALID_SIGNATURE_ENCODING"),
        ("signature", receipt(2)["proof"]["signature"], "SIGNATURE_INVALID"),
    ],
)
def test_a_proof_with_one_wrong_member(member, value, code):
    envelope = receipt(1)
    envelope["proof"][member] = value
    with pytest.raises(EnvelopeError) as caught:
        verify_envelope(envelope, ANYTHING)
    assert caught.value.code == code
    with pytest.raises(VerificationError, match="its record is invalid"):
        open_event(stored(canon(envelope))).verify()


@pytest.mark.parametrize("payload", [[], {"schema": 1}, {"schema": "é"}])
def test_only_an_object_with_an_ascii_type_is_signed(payload):
    with pytest.raises(RefusedError, match="can be signed"):
        sign(payload, key("assessor"))


def test_a_signed_record_in_another_spelling():
    envelope = receipt(1)
    payload, proof = canon(envelope["payload"]), json.dumps(envelope["proof"], sort_keys=True)
    key_first = {name: envelope["proof"][name] for name in ("keyId", "algorithm", "publicKey")}
    key_first = json.dumps({**key_first, "signature": SIGNATURE}, separators=(",", ":"))
    for spelling in (proof, key_first):
        record = b'{"payload":%s,"proof":%s}' % (payload, spelling.encode())
        with pytest.raises(VerificationError, match="not in canonical form"):
            open_event(stored(record)).verify()


def test_a_header_may_be_as_long_as_the_limit_and_no_longer():
    def header(length):
        names = [f"{number:03}" + "x" * 250 for number in range(255)]
        spare = length - len(Header(NOW, None, hashed(0), 1, (*names, ""), "t").encode())
        return Header(NOW, None, hashed(0), 1, (*names, "z" * spare), "t").encode()

    assert len(Header.decode(header(MAX_HEADER_BYTES)).encode()) == MAX_HEADER_BYTES
    with pytest.raises(VerificationError, match="canonical form"):
        Header.decode(header(MAX_HEADER_BYTES + 1))


def test_only_event_0_can_announce_a_newer_format():
    payload = {"schema": "future/v1", "format": FORMAT + 1}
    record = canon(sign(payload, key("assessor")))
    assert open_event(stored(record, 2, "future/v1")).needs_upgrade
    with pytest.raises(UpgradeNeededError):
        open_event(stored(record, 0, "future/v1"))


def test_only_a_genesis_at_0_with_nothing_before_it_founds_a_ledger(ledger):
    genesis = ledger.view().all_events()[0]
    wrong = [{"seq": 1, "prev": None}, {"prev": hashed(0)}]
    events = [
        open_event(StoredEvent(genesis.header._replace(**each).encode(), genesis.stored.record))
        for each in wrong
    ]
    for event in (*events, open_event(stored(canon(receipt(1)), 0))):
        with pytest.raises(VerificationError, match="does not begin with a genesis"):
            Authority.from_genesis(event)


def test_a_retirement_takes_effect_after_its_own_place(ledger):
    (seq,) = ledger.append([key_record(ledger, RETIREMENT, "lab", compromisedSince=2)]).seqs
    assert seq == 2
    ledger.append([key_record(ledger, RETIREMENT, "lab", compromisedSince=0)])
    authority, lab = ledger.view().authority, key("lab").id
    assert [bool(authority.why_silenced(lab, place)) for place in (2, 3)] == [False, True]


def test_only_a_grant_makes_a_writer_and_only_a_handover_a_sealer(ledger):
    ledger.append([key_record(ledger, GRANT, "lab", name="Lab")])
    before = ledger.view().authority
    after = replace(before)
    after.apply({"schema": "future/v1"}, 9, bytes(32))
    assert (after.ledger_key, after.writers) == (key("ledger").id, {key("lab").id: "Lab"})


def lying(ledger, **answers):
    honest = ledger.source
    names = ("newest_seal", "seal", "streams", "inclusion")
    return SimpleNamespace(**{name: getattr(honest, name) for name in names} | answers)


def altering(ledger, change):
    """Return a source that gives `change(events)` for one stream."""

    def streams(names, seal):
        claims = zip(names, ledger.source.streams(names, seal), strict=True)
        return [(p, change(list(e)) if each == stream() else e) for each, (p, e) in claims]

    return lying(ledger, streams=streams)


def test_a_source_that_gives_another_seal_or_no_seal(ledger, heads):
    record = ledger.view(reading("a")).events(stream())[0].stored
    other_seal = lying(ledger, seal=lambda _head: ledger.source.seal(heads[1]))
    for source, head in ((other_seal, heads[0]), (lying(ledger, newest_seal=lambda: record), None)):
        with pytest.raises(VerificationError, match="not the seal that was asked for"):
            read_view(source, reading(), head)


def test_a_source_that_misplaces_events(ledger, heads):
    view = ledger.view(reading("a", "b"))
    first, foreign = view.events(stream())[0], view.events(stream("b"))[0]

    def moved(seq):
        return StoredEvent(first.header._replace(seq=seq).encode(), first.stored.record)

    faults = [
        (lambda events: [foreign.stored], "out of place"),
        (lambda events: [events[0], events[0]], "out of place"),
        (lambda events: [*events, moved(view.seal.seq)], "out of place"),
        (lambda events: [moved(0)], "two different events claim this place"),
        (lambda events: [], r"not as sealed.*none here"),
        (lambda events: events[1:], r"not as sealed.*2 here"),
    ]
    for change, fault in faults:
        with pytest.raises(VerificationError, match=fault):
            read_view(altering(ledger, change), reading("a"))


def test_a_seal_over_an_empty_index(ledger):
    seal = ledger.view().seal
    record = canon(sign(seal.payload | {"index": "00" * 32}, key("ledger")))
    proof = SimpleNamespace(state_under=lambda _root, _key: bytes(32))
    source = lying(
        ledger,
        newest_seal=lambda: stored(record, 1, SEAL, ()),
        streams=lambda _names, _seal: [(proof, [])],
    )
    with pytest.raises(VerificationError, match="does not begin with a genesis"):
        read_view(source, reading())


def test_events_that_lead_to_another_head_than_the_one_given(ledger, heads):
    other = SimpleNamespace(seq=ledger.view().seal.seq, digest=heads[0])
    with pytest.raises(ForkError, match="do not lead to the head given"):
        audit_events(ledger.source, other, no_progress)


def test_a_view_lists_events_in_order_with_the_seal_last(ledger, heads):
    view = ledger.view(reading("a", "b"))
    assert [event.seq for event in view.all_events()] == [0, 2, 3, 5, 8, 9]
    assert [event.seq for event in view.all_events(GENESIS, SEAL)] == [0, 9]
    assert [event.seq for event in view.all_events(GENESIS)] == [0]


def test_a_stream_keeps_its_order_across_types(ledger):
    for name in ("one", "two"):
        ledger.append([key_record(ledger, GRANT, name, name=name)])
        ledger.append([key_record(ledger, RETIREMENT, name, compromisedSince=None)])
    assert [e.seq for e in ledger.view().events("ledger", GRANT, RETIREMENT)] == [2, 4, 6, 8]


def test_an_audit_lists_the_first_hundred_clock_reversals(ledger):
    for _ in range(101):
        ledger.clock.advance(-600 * SECOND)
        ledger.append([])
    assert ledger.audit().findings.clock_reversals == list(range(2, 102))


def test_one_record_that_cannot_be_skipped_marks_its_type():
    findings = Findings()
    for kind, needs_upgrade in (("future/v1", True), ("future/v1", False), (SEAL, False)):
        count(findings, SimpleNamespace(type=kind, needs_upgrade=needs_upgrade))
    extend(findings, Findings(2, unknown_types={"future/v1": False, "note/v1": False}))
    assert (findings.events, findings.unknown_types) == (5, {"future/v1": True, "note/v1": False})


def test_a_header_in_another_spelling_or_another_place():
    event = stored(canon(receipt(1)))
    with pytest.raises(VerificationError, match="header is not in canonical form"):
        open_event(event._replace(header=event.header + b" "))
    with pytest.raises(VerificationError, match="event 3: it is missing or moved"):
        open_event(event, 3)


def test_an_event_0_that_is_no_kind_of_genesis_asks_for_no_upgrade():
    record = canon(sign({"schema": "future/v1"}, key("ledger")))
    with pytest.raises(VerificationError, match="does not begin with a genesis"):
        Authority.from_genesis(open_event(stored(record, 0, "future/v1")))


def test_two_seals_in_one_place_are_a_fork_that_needs_no_proof(ledger):
    seal = ledger.view().seal
    rival = SimpleNamespace(payload=seal.payload, seq=seal.seq, digest=hashed("rival"))
    with pytest.raises(ForkError, match="forked at or before event 1"):
        check_extension(None, seal, rival)


def test_no_audit_builds_on_one_that_met_an_unknown_type(ledger):
    assert audit_store(ledger.source, no_progress).note
    with forging(ledger) as forger:
        forger.add(sign({"schema": "future/v1", "informative": True}, key("assessor")))
        forger.seal()
    assert audit_store(ledger.source, no_progress).note is None


def test_a_resumed_audit_follows_a_stream_across_its_batches(ledger, heads, monkeypatch):
    note = audit_store(ledger.source, no_progress).note
    for number in (10, 11):
        ledger.append([receipt(number)])
    monkeypatch.setattr(
        "kya.ledger.audit.full.batches", lambda events, _size: ([e] for e in events)
    )
    monkeypatch.setattr("kya.ledger.audit.full.map_batches", map)
    prefetch = Chain.prefetch  # a long walk flushes, and so forgets its tips, between batches
    monkeypatch.setattr(Chain, "prefetch", lambda it, *keys: (it.flush(), prefetch(it, *keys)))
    assert audit_store_since(ledger.source, note, no_progress).findings.taken_over == 10


def test_a_key_that_retired_in_good_standing_can_later_be_called_compromised(ledger):
    for since in (None, 1):
        ledger.append([key_record(ledger, RETIREMENT, "lab", compromisedSince=since)])
    assert ledger.view().authority.retired[key("lab").id].compromised_since == 1
