import json
import re

import pytest

from kya.ledger import Ledger, RefusedError, RollbackError, StorageError, VerificationError, sign
from kya.ledger.format.errors import NotInSliceError
from kya.ledger.log.pins import Pin
from kya.ledger.records.structure import GRANT
from tests.ledger.support import (
    contents,
    edit_database,
    forging,
    key,
    key_record,
    read_lines,
    reading,
    receipt,
    write_lines,
)

BOTH_FORMS = pytest.mark.parametrize("needs", [None, reading("a")], ids=["whole", "slice"])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@BOTH_FORMS
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", " \n\n").encode(),
        lambda text: "\n".join(
            json.dumps(json.loads(line), sort_keys=True) for line in text.split("\n") if line
        ).encode(),
        lambda text: re.sub(r'(":[0-9]+)([,}])', r"\1.0\2", text).encode(),
    ],
    ids=["crlf", "bom", "utf-16", "utf-16-be", "no-newline", "blank-lines", "respelled", "floats"],
)
def test_a_bundle_as_other_tools_save_it_is_the_same_bundle(ledger, heads, out, needs, resave):
    ledger.append([key_record(ledger, GRANT, "lab", name="Zoë\u2028\u0085😀")])
    ledger.export(out, needs)
    out.write_bytes(resave(out.read_bytes().decode()))
    with Ledger(out) as bundle:
        assert contents(bundle.view(reading("a"))) == contents(ledger.view(reading("a")))


@BOTH_FORMS
def test_exporting_a_bundle_again_gives_the_same_bytes(ledger, heads, out, tmp_path, needs):
    ledger.export(out, needs, head=heads[1])
    with Ledger(out) as bundle:
        bundle.export(tmp_path / "again", needs)
        assert bundle.audit().whole is (needs is None)
        with pytest.raises(RefusedError, match="read-only"):
            bundle.append([receipt(9)])
    assert (tmp_path / "again").read_bytes() == out.read_bytes()


@BOTH_FORMS
def test_a_bundle_made_for_a_pin_advances_it_and_an_older_one_is_a_rollback(
    ledger, heads, out, tmp_path, needs
):
    pin = tmp_path / "pin"
    ledger.pin(pin, reading("a"), head=heads[0])
    ledger.export(out, needs, pin=pin)
    ledger.export(tmp_path / "older", needs, head=heads[1], pin=pin)
    assert Pin.load(pin).head == heads[0]
    with Ledger(out) as bundle, Ledger(tmp_path / "older") as older:
        for _ in range(2):
            assert bundle.view(reading("a"), pin=pin).head == Pin.load(pin).head == heads[2]
        with pytest.raises(RollbackError):
            older.view(pin=pin)


def test_a_slice_without_a_proof_for_the_pin_is_refused_but_not_accused(
    ledger, heads, out, tmp_path
):
    ledger.pin(tmp_path / "pin", head=heads[0])
    ledger.export(out, reading("a"))
    with Ledger(out) as sliced, pytest.raises(NotInSliceError, match="export --pin"):
        sliced.view(pin=tmp_path / "pin")


def test_a_slice_cannot_withhold_an_event_by_mending_its_count(ledger, heads, out):
    ledger.export(out, reading("a"))
    lines = read_lines(out)
    del lines[3]
    lines[0]["events"] -= 1
    with pytest.raises(VerificationError, match="is not as sealed"):
        Ledger(write_lines(out, lines))


def test_a_slice_cannot_carry_an_event_that_nothing_proves(ledger, heads, out):
    ledger.export(out, reading("a"))
    lines = read_lines(out)
    lines.insert(3, ledger.view(reading("b")).all_events()[1].to_json())
    lines[0]["events"] += 1
    with pytest.raises(VerificationError, match="in none of its streams"):
        Ledger(write_lines(out, lines))


def test_a_record_with_values_that_fast_parsers_refuse_survives(ledger, out):
    with forging(ledger) as forger:
        forger.add(sign({"schema": "new/v1", "é": ["\ud800", 1e-7, 0.000001]}, key("lab")))
        forger.seal()
    ledger.export(out)
    with Ledger(out) as bundle:
        assert bundle.view().head == ledger.view().head


def test_a_damaged_ledger_is_not_exported(ledger, heads, out):
    edit_database(ledger.path, "UPDATE events SET record = '{}' WHERE seq = 3")
    with pytest.raises(VerificationError, match="event 3"):
        ledger.export(out)
    assert not out.exists()


@pytest.mark.parametrize("name", ["agent:two\nlines", "agent:\udcff", "x" * 300])
def test_no_slice_is_written_that_a_reader_would_call_damaged(ledger, out, name):
    with pytest.raises(RefusedError, match="invalid name"):
        ledger.export(out, lambda _view: [name])
    assert not out.exists()


def test_an_export_replaces_an_export_and_nothing_else(ledger, heads, out):
    ledger.export(out, head=heads[0])
    assert ledger.export(out).events == len(read_lines(out)) - 1 == 10
    for precious in (ledger.path / "ledger.db", ledger.keys.path("ledger"), ledger.path):
        with pytest.raises(RefusedError, match="already exists"):
            ledger.export(precious)
    with pytest.raises(StorageError, match="cannot write"):
        ledger.export(out / "below-a-file")
