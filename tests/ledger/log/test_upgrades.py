"""Data from a newer version says "upgrade", never "tampered"."""

import pytest

from kya.ledger import Ledger, UpgradeNeededError, canon, digest, sign
from tests.ledger.support import (
    edit_database,
    forging,
    key,
    read_lines,
    reading,
    receipt,
    stream,
    write_lines,
)


def test_a_newer_database(ledger):
    edit_database(ledger.path, "PRAGMA user_version = 2")
    for use in (ledger.view, ledger.audit, lambda: ledger.append([receipt(1)])):
        with pytest.raises(UpgradeNeededError, match=r"^upgrade needed: store format 2"):
            use()


def test_a_newer_bundle(tmp_path):
    path = write_lines(tmp_path / "bundle", [{"schema": "kya-ledger.bundle/v2", "new": 1}])
    with pytest.raises(UpgradeNeededError, match="bundle/v2"):
        Ledger(path)


def test_a_newer_pin(ledger, tmp_path):
    (tmp_path / "pin").write_bytes(canon({"schema": "kya-ledger.pin/v2"}))
    with pytest.raises(UpgradeNeededError, match="pin/v2"):
        ledger.view(pin=tmp_path / "pin")


@pytest.mark.parametrize("members", [{"format": 2, "new": 1}, {"schema": "kya-ledger.genesis/v2"}])
def test_a_newer_genesis(ledger, tmp_path, members):
    ledger.export(tmp_path / "bundle")
    lines = read_lines(tmp_path / "bundle")
    record = lines[1]["record"] = sign(lines[1]["record"]["payload"] | members, key("ledger"))
    lines[1]["header"] |= {"record": digest(record), "type": record["payload"]["schema"]}
    with pytest.raises(UpgradeNeededError):
        Ledger(write_lines(tmp_path / "bundle", lines))


@pytest.mark.parametrize("informative", [True, False])
def test_an_unknown_record_type_is_proven_and_reported(ledger, informative):
    with forging(ledger) as forger:
        record = sign({"schema": "new/v1", "informative": informative}, key("assessor"))
        forger.add(record, streams=(stream(),))
        forger.seal()
    assert ledger.audit().findings.unknown_types == {"new/v1": not informative}
    (event,) = ledger.view(reading("a")).events(stream())
    assert event.needs_upgrade is not informative


def test_an_unknown_key_record_stops_every_reader(ledger):
    with forging(ledger) as forger:
        forger.add(sign({"schema": "new/v1"}, key("ledger")), streams=("ledger",))
        forger.seal()
    for read in (ledger.view, ledger.audit):
        with pytest.raises(UpgradeNeededError, match="new/v1"):
            read()
