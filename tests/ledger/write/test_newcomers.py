"""A key in the ledger's folder is granted when it first writes there."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from kya.ledger import Ledger, RefusedError
from kya.ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from tests.ledger.support import keep_key, key, key_record, receipt


def granted(ledger):
    return sorted(ledger.audit().view.authority.granted.values())


def test_the_head_that_first_holds_a_record_holds_its_grant(ledger):
    keep_key(ledger.path, "oncall")
    keep_key(ledger.path, "idle")
    appended = ledger.append([receipt(1, signer="oncall"), receipt(2, signer="stranger")])
    assert (list(appended.seqs), appended.added) == ([2, 3], 2)
    assert ledger.view(head=appended.head).authority.granted == {key("oncall").id: "oncall"}
    ledger.append([receipt(3, signer="oncall")])
    assert [e.seq for e in ledger.history(ledger.view()) if e.type == GRANT] == [4]


def test_a_public_half_in_the_folder_is_no_key_of_the_ledger(ledger):
    (ledger.keys.folder / "partner.pub").write_text(key("partner").public.pem)
    ledger.append([receipt(1, signer="partner")])
    assert granted(ledger) == []


def test_a_key_that_wrote_without_a_grant_gets_it_with_its_next_new_record(ledger):
    head = ledger.append([receipt(1, signer="oncall")]).head
    keep_key(ledger.path, "oncall")
    assert ledger.append([receipt(1, signer="oncall")]).head == head
    ledger.append([receipt(2, signer="oncall")])
    assert granted(ledger) == ["oncall"]


def test_a_refused_commit_grants_nothing(ledger):
    keep_key(ledger.path, "oncall")
    keep_key(ledger.path, "next")
    handover = key_record(ledger, HANDOVER, "next", recoveryKeyId=None)
    with pytest.raises(RefusedError, match="append the other records first"):
        ledger.append([receipt(1, signer="oncall"), handover])
    ledger.append([handover])
    assert granted(ledger) == []
    ledger.append([receipt(1, signer="oncall")])
    assert granted(ledger) == ["oncall"]


def test_key_records_in_the_same_commit_stay_valid(ledger):
    keep_key(ledger.path, "oncall")
    retirement = key_record(ledger, RETIREMENT, "old", compromisedSince=None)
    ledger.append([receipt(1, signer="oncall"), retirement])
    assert granted(ledger) == ["oncall"]


def test_writers_that_start_together_grant_each_key_once(ledger):
    names = ["a", "b", "c"]
    for name in names:
        keep_key(ledger.path, name)

    def write(number):
        with Ledger(ledger.path) as own:
            own.append([receipt(number, signer=names[number % 3])])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    assert granted(ledger) == names
    assert sum(event.type == GRANT for event in ledger.history(ledger.view())) == 3


def test_the_command_line_grants_the_default_key_and_a_named_one(kya):
    kya("init")
    kya("key", "new", "oncall")
    kya("append", ".kya/manifest.json")
    kya("append", ".kya/profile.json", "--key", "oncall")
    standing = {
        each["name"]: each["standing"] for each in kya("key", "list", "--json").json["keys"]
    }
    assert standing["assessor"] == standing["oncall"] == "granted writer"
