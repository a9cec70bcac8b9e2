"""Static files: growth, crashes, damage, and a reader behind a plain web server."""

import gzip
import shutil
from pathlib import Path

import pytest

from kya import commands
from kya.commands.operations.transparency.checkpoints import verifier_key
from kya.commands.operations.transparency.fetching import fetch_published
from kya.commands.operations.transparency.publishing import publish
from kya.ledger import Ledger
from kya.ledger.format.errors import (
    ForkError,
    RefusedError,
    RollbackError,
    StorageError,
    VerificationError,
)
from kya.ledger.proofs.checkpoints import Checkpoint, log_key
from kya.ledger.records.structure import HANDOVER
from tests.ledger.support import edit_database, grow, keep_key, key, key_record, new_ledger, receipt
from tests.witnessing import Quiet, checkpoint_of, demand, static_site, web_server, witnessed


@pytest.fixture
def ledger(tmp_path):
    with new_ledger(tmp_path / "ledger") as opened:
        grow(opened)
        yield opened


@pytest.fixture
def site(tmp_path, ledger):
    publish(ledger, tmp_path / "site")
    return tmp_path / "site"


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def fetched_head(site, where=None, keys=()):
    return fetch_published(where or site, site.parent / "fetched.jsonl", keys).json["head"]


def grow_to(ledger, size):
    start = ledger.view().seal.seq + 1
    ledger.append([receipt(number) for number in range(start, size - 1)])


def test_a_reader_replays_and_asks_currency_through_a_static_server(tmp_path, world):
    world.run()
    head = witnessed(world.ledger, "w1", "w2").head
    policy, out, pin = (
        world.demanding(witnesses=demand()),
        tmp_path / "copy.jsonl",
        tmp_path / "pin",
    )
    world.ledger.pin(pin)
    publish(world.ledger, tmp_path / "www/log")
    with static_site(tmp_path / "www") as url:
        fetch_published(f"{url}/log/", out, [verifier_key(world.ledger.view())])
        with Ledger(out, clock=world.clock) as copy:
            assert commands.replay(copy, head).json == commands.replay(world.ledger, head).json
            assert commands.currency(copy, "bot", policy, pin=pin).reliable
        world.report(subject=world.subject)
        publish(world.ledger, tmp_path / "www/log")
        fetch_published(f"{url}/log/checkpoint", out)
    with Ledger(out, clock=world.clock) as copy:
        assert commands.currency(copy, "bot", policy, pin=pin).triggers == ["incident-open"]


def test_growth_adds_files_changes_none_and_equals_a_fresh_run(tmp_path, ledger, site):
    for size in (255, 256, 257, 515):
        before, old = files(site), ledger.view().head
        grow_to(ledger, size)
        assert publish(ledger, site).json["size"] == size
        publish(ledger, tmp_path / str(size))
        after = files(site)
        assert files(tmp_path / str(size)).items() <= after.items()
        assert {name for name in before if after.get(name, before[name]) != before[name]} == {
            "checkpoint"
        }
        assert fetched_head(site) == ledger.view().head
        (site / "checkpoint").write_bytes(before["checkpoint"])  # as a cache may still serve it
        assert fetched_head(site) == old
        (site / "checkpoint").write_bytes(after["checkpoint"])
    ledger.append([])
    assert [publish(ledger, site).json["files"] for _ in range(2)] == [4, 0]


@pytest.mark.parametrize("steps", range(4))
def test_a_crash_leaves_the_old_head_whole(ledger, site, monkeypatch, steps):
    old, budget, replace = ledger.view().head, iter(range(steps)), Path.replace
    ledger.append([receipt(6)])

    def failing(path, target):
        if next(budget, None) is None:
            raise OSError(28, "No space left on device")
        return replace(path, target)

    with monkeypatch.context() as patched, pytest.raises(StorageError):
        patched.setattr(Path, "replace", failing)
        publish(ledger, site)
    assert fetched_head(site) == old
    publish(ledger, site)
    assert fetched_head(site) == ledger.view().head


def test_it_publishes_no_rollback_fork_or_damage(tmp_path, ledger, site):
    ledger.append([receipt(6)])
    publish(ledger, site)
    before = files(site)
    with new_ledger(tmp_path / "twin") as twin:
        grow(twin)
        with pytest.raises(RollbackError):
            publish(twin, site)
        twin.append([receipt(7), receipt(8)])
        with pytest.raises(ForkError):
            publish(twin, site)
    ledger.append([receipt(9)])
    ledger.close()
    edit_database(
        ledger.path,
        "UPDATE events SET record = CAST(replace(CAST(record AS TEXT), 'fail', 'pass') AS BLOB)"
        " WHERE seq = 12",
    )
    with pytest.raises(VerificationError, match="event 12"):
        publish(ledger, site)
    assert files(site) == before


def test_keys_and_originals_are_never_on_show(tmp_path, world):
    world.run()
    commands.report_incident(
        world.ledger, world.subject, "low", "the secret story", key=key("assessor")
    )
    for place in (world.folder, world.folder / "keys/www", tmp_path, world.folder / "originals"):
        with pytest.raises(RefusedError, match="on show"):
            publish(world.ledger, place)
    publish(world.ledger, tmp_path / "site")
    published = b"".join(files(tmp_path / "site").values())
    assert b"PRIVATE" not in published
    assert b"secret story" not in published


@pytest.mark.parametrize("name", ["tile/entries/000.p/10", "records/000.p/10"])
def test_an_altered_cut_or_missing_file_is_never_taken(site, name):
    whole = (site / name).read_bytes()
    flipped = (
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 97)
    )
    for damaged in (*flipped, whole[:-1], whole + b"\n", b""):
        (site / name).write_bytes(damaged)
        with pytest.raises(VerificationError):
            fetched_head(site)
    (site / name).unlink()
    with pytest.raises(StorageError, match="copy the checkpoint last"):
        fetched_head(site)
    assert not (site.parent / "fetched.jsonl").exists()


def test_the_checkpoint_must_be_the_ledgers_own(ledger, site):
    true = checkpoint_of(ledger)
    stranger = log_key(true.origin, key("stranger").public)
    with pytest.raises(VerificationError):
        fetched_head(site, keys=[stranger])
    (site / "checkpoint").write_text(
        Checkpoint.signed(true.origin, 10, true.root, key("stranger")).encode()
    )
    for keys in ([], [stranger]):
        with pytest.raises(VerificationError):
            fetched_head(site, keys=keys)


def test_a_handover_goes_on_in_the_same_folder(ledger, site):
    keep_key(ledger.path, "next")
    ledger.append([key_record(ledger, HANDOVER, "next", recoveryKeyId=None)])
    publish(ledger, site)
    assert fetched_head(site, keys=[verifier_key(ledger.view())]) == ledger.view().head


def test_a_server_may_compress(ledger, site):
    class Compressing(Quiet):
        def do_GET(self):  # noqa: N802
            self.send_response(200)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(gzip.compress((site / self.path[1:]).read_bytes()))

    with web_server(Compressing) as url:
        assert fetched_head(site, url) == ledger.view().head


def test_a_checkout_that_changed_line_ends_is_no_alarm(ledger, site):
    for name in ("checkpoint", "records/000.p/10"):
        (site / name).write_bytes((site / name).read_bytes().replace(b"\n", b"\r\n"))
    assert fetched_head(site) == ledger.view().head


def test_a_site_that_is_empty_or_down_is_no_alarm(site):
    shutil.rmtree(site)
    with static_site(site) as url, pytest.raises(RefusedError, match="no checkpoint"):
        fetched_head(site, url)
    with pytest.raises(StorageError, match="cannot reach"):
        fetched_head(site, url)
