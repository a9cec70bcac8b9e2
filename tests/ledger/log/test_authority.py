"""Grants, retirement, compromise, handover and recovery."""

import pytest

from kya.ledger import RefusedError, VerificationError, sign
from kya.ledger.format.times import DAY, later
from kya.ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from tests.ledger.support import (
    NOW,
    forging,
    keep_key,
    key,
    key_record,
    new_ledger,
    reading,
    receipt,
    stream,
)


def retirement(ledger, name, since=None, signer="ledger"):
    return key_record(ledger, RETIREMENT, name, signer, compromisedSince=since)


def handover(ledger, name, signer="ledger", recovery=None):
    return key_record(ledger, HANDOVER, name, signer, recoveryKeyId=recovery and key(recovery).id)


def refused(ledger, records, cause):
    head = ledger.view().head
    with pytest.raises(RefusedError, match=cause):
        ledger.append(records)
    assert ledger.audit().view.head == head


def test_a_grant_lasts_until_the_key_retires(ledger):
    granted = ledger.append([key_record(ledger, GRANT, "lab", name="Lab")]).head
    ledger.append([retirement(ledger, "lab")])
    assert ledger.view(head=granted).authority.writers == {key("lab").id: "Lab"}
    assert ledger.view().authority.writers == {}
    assert ledger.view().authority.granted == {key("lab").id: "Lab"}
    refused(ledger, [key_record(ledger, GRANT, "lab", name="Lab")], "stays retired")
    refused(ledger, [handover(ledger, "lab")], "stays retired")


def test_old_records_stand_but_a_retired_key_adds_none_even_if_backdated(ledger):
    ledger.append([receipt(1), retirement(ledger, "assessor")])
    refused(ledger, [receipt(2, observedAt=later(NOW, -DAY))], "was retired at event 3")
    assert ledger.append([receipt(1), receipt(2, signer="successor")]).added == 1
    view = ledger.view(reading("a"))
    assert [view.authority.is_compromised(event) for event in view.events(stream())] == [False] * 2


def test_a_retirement_binds_the_rest_of_its_own_commit(ledger):
    refused(ledger, [retirement(ledger, "assessor"), receipt(1)], "record 2: its key .* retired")
    assert ledger.append([receipt(1)]).added == 1


def test_a_compromise_marks_records_from_its_seq_and_can_only_move_earlier(ledger):
    def marked():
        view = ledger.view(reading("a"))
        return [e.seq for e in view.events(stream()) if view.authority.is_compromised(e)]

    ledger.append([receipt(1), receipt(2), receipt(3), receipt(4, signer="other")])
    refused(ledger, [retirement(ledger, "assessor", since=99)], "yet to come")
    ledger.append([retirement(ledger, "assessor", since=4)])
    assert marked() == [4]
    for since in (None, 4, 5):
        refused(ledger, [retirement(ledger, "assessor", since)], "already retired")
    ledger.append([retirement(ledger, "assessor", since=3)])
    assert marked() == [3, 4]


@pytest.mark.parametrize("signer", ["assessor", "recovery"])
def test_only_the_ledger_key_grants_and_retires(ledger, signer):
    refused(ledger, [key_record(ledger, GRANT, "lab", signer, name="Lab")], "only the ledger key")
    refused(ledger, [retirement(ledger, "lab", signer=signer)], "only the ledger key")


@pytest.mark.parametrize("name", ["ledger", "recovery"])
def test_a_key_in_office_cannot_retire(ledger, name):
    refused(ledger, [retirement(ledger, name)], "must be handed over")


def test_a_key_record_cannot_be_replayed_later_or_elsewhere(ledger, tmp_path):
    held_back = retirement(ledger, "lab")
    ledger.append([retirement(ledger, "other")])
    refused(ledger, [held_back], "another state")
    with new_ledger(tmp_path / "other", "stranger") as other:
        refused(ledger, [retirement(other, "lab")], "another ledger")


def test_after_a_handover_the_new_key_seals_and_an_old_pin_follows(ledger, tmp_path):
    pin = tmp_path / "pin.json"
    before = ledger.pin(pin).head
    refused(ledger, [handover(ledger, "next")], "sealing needs the ledger key")
    keep_key(ledger.path, "next")
    refused(ledger, [handover(ledger, "next", "assessor")], "only the ledger key")
    refused(ledger, [handover(ledger, "next"), receipt(1)], "must end its commit")
    ledger.append([receipt(1), handover(ledger, "next")])
    refused(ledger, [retirement(ledger, "lab")], "only the ledger key")
    ledger.append([retirement(ledger, "ledger", signer="next")])
    assert ledger.audit(pin=pin).view.seal.key_id == key("next").id
    assert ledger.view(head=before).seal.key_id == key("ledger").id


def test_the_recovery_key_takes_a_stolen_ledger_back(ledger):
    keep_key(ledger.path, "thief")
    keep_key(ledger.path, "next")
    refused(ledger, [handover(ledger, "thief", recovery="thief")], "only the recovery key")
    ledger.append([handover(ledger, "thief")])
    ledger.append([handover(ledger, "next", "recovery", recovery="next-recovery")])
    refused(ledger, [handover(ledger, "thief", "recovery")], "only the ledger key")
    authority = ledger.audit().view.authority
    assert authority.ledger_key == key("next").id
    assert authority.recovery_key == key("next-recovery").id


def test_readers_refuse_a_retired_keys_record_that_the_operator_let_in(ledger):
    ledger.append([retirement(ledger, "assessor")])
    with forging(ledger) as forger:
        forger.add(receipt(1))
        forger.seal()
    for check in (ledger.audit, lambda: ledger.view(reading("a"))):
        with pytest.raises(VerificationError, match=r"event 4: its key .* was retired"):
            check()


@pytest.mark.parametrize(
    ("make", "sealer", "fault"),
    [
        (lambda it: handover(it, "thief", "thief"), "thief", "event 2: only the ledger key"),
        (lambda it: handover(it, "next"), "ledger", "event 3: the seal is not signed by"),
        (lambda it: receipt(1), "thief", "event 3: the seal is not signed by"),
        (
            lambda it: sign(it.view().all_events()[0].payload, key("thief")),
            "thief",
            "event 2: a ledger has only one genesis",
        ),
    ],
)
def test_readers_refuse_a_seizure(ledger, make, sealer, fault):
    record = make(ledger)
    with forging(ledger) as forger:
        forger.add(record)
        forger.seal(sealer)
    for check in (ledger.audit, ledger.view):
        with pytest.raises(VerificationError, match=fault):
            check()
