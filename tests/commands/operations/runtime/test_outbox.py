"""A run that the ledger does not take waits on disk, and lands once."""

import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from kya import commands
from kya.commands import Recorder
from kya.ledger import Ledger, StorageError
from tests.ledger.support import key
from tests.runtime import READ, WRITE
from tests.serving import grant, serving

POLICY = ".kya/agents/bot/policy.json"
DELETE = (
    b'{"jsonrpc":"2.0","id":1,"method":"tools/call",'
    b'"params":{"name":"query","arguments":{"sql":"DELETE FROM orders"}}}\n'
)


def record(ledger, *calls):
    with Recorder(ledger, "bot", source_class="boundary_observed", key=key("proxy")) as run:
        for tool, arguments, read_only in calls:
            with run.call(tool, arguments, read_only=read_only):
                pass


def take_nothing(patch, ledger):
    def append(_records):
        raise StorageError("the database is down")

    patch.setattr(ledger, "append", append)


@pytest.fixture
def lose(watched, monkeypatch):
    """A verified agent, and a way to record a write that the ledger does not take."""
    watched.claim().world.run()
    watched.record(READ)

    def lose():
        with monkeypatch.context() as patch:
            take_nothing(patch, watched.ledger)
            record(watched.ledger, WRITE)

    return lose


def check(watched):
    head = watched.ledger.view().head
    return commands.check(watched.ledger, watched.world.subject, watched.policy(), head=head)


def calls_of_runs(found):
    return [(run["counts"]["calls"], run["coverage"]) for run in found.json["runs"]]


def test_nothing_says_yes_while_a_run_waits(watched, lose, monkeypatch):
    assert check(watched).reliable
    lose()
    with monkeypatch.context() as patch:
        take_nothing(patch, watched.ledger)
        found = watched.detect()
        assert (found.status, "the database is down" in found.json["gaps"][0]) == (
            "UNVERIFIED",
            True,
        )
        with pytest.raises(StorageError, match="has not reached the ledger"):
            check(watched)
        with pytest.raises(StorageError, match="has not reached the ledger"):
            commands.currency(watched.ledger, "bot", watched.policy())
    assert check(watched).triggers == ["drift"]


def test_a_run_that_waits_holds_up_no_other_build(watched, lose, monkeypatch):
    watched.claim(subject="bot@2")
    lose()
    take_nothing(monkeypatch, watched.ledger)
    assert watched.detect().status == "VERIFIED"


def test_the_next_recorder_delivers_it(watched, lose):
    lose()
    record(watched.ledger, READ)
    assert watched.detect(head=watched.ledger.view().head).status == "NEEDS_REVIEW"


def test_what_landed_before_a_crash_does_not_land_twice(watched, lose, tmp_path):
    lose()
    outbox = watched.ledger.path / "undelivered"
    shutil.copytree(outbox, tmp_path / "before")
    delivered = watched.detect()
    shutil.copytree(tmp_path / "before", outbox, dirs_exist_ok=True)
    again = watched.detect()
    assert (again.head, calls_of_runs(again)) == (delivered.head, [(1, "observed")] * 2)
    assert list(outbox.glob("*.json")) == []


def test_it_waits_in_the_users_folder_if_the_ledgers_takes_no_file(
    watched, lose, monkeypatch, tmp_path
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (watched.ledger.path / "undelivered").touch()
    lose()
    assert watched.detect().status == "NEEDS_REVIEW"


def test_a_damaged_file_is_named_and_holds_up_no_other_run(watched, lose):
    lose()
    lose()
    damaged = min((watched.ledger.path / "undelivered").glob("*.json"))
    damaged.write_text("{")
    found = watched.detect()
    assert (found.status, damaged.name in found.json["gaps"][0]) == ("NEEDS_REVIEW", True)


def test_a_ledger_that_hangs_keeps_no_call_from_the_disk(watched, lose, monkeypatch):
    released, append = threading.Event(), watched.ledger.append
    monkeypatch.setattr(watched.ledger, "append", lambda sent: released.wait() and append(sent))
    recording = threading.Thread(target=record, args=[watched.ledger, WRITE])
    recording.start()
    try:
        wait_for_batches(watched.ledger.path, 2)
    finally:
        released.set()
        recording.join()
    assert calls_of_runs(watched.detect()) == [(1, "observed")] * 2


def test_a_server_that_refuses_a_run_gets_it_later(watched, tmp_path):
    with (
        serving(watched.claim().ledger) as url,
        Ledger(url, home=tmp_path / "home", clock=watched.ledger.clock) as remote,
    ):
        record(remote, WRITE)  # its key may not write there yet
        assert watched.detect().json["runs"] == []
        grant(watched.ledger, "proxy")
        found = commands.detect(remote, "bot", watched.policy())
    assert (found.status, calls_of_runs(found)) == ("NEEDS_REVIEW", [(1, "observed")])


def wait_for_batches(folder, count):
    for _ in range(3000):
        if len(list(Path(folder, "undelivered").glob("*.json"))) >= count:
            return
        time.sleep(0.02)
    pytest.fail("nothing was kept")


def test_a_proxy_that_is_killed_while_the_ledger_is_locked_loses_nothing(kya):
    kya("init")
    kya("claim", "--subject", "bot@1", "--reads-with", "query")
    command = [
        sys.executable,
        "-m",
        "kya.commands.cli",
        "record",
        "--subject",
        "bot@1",
        "--",
        "cat",
    ]
    with closing(sqlite3.connect(".kya/ledger.db")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as proxy:
            proxy.stdin.write(DELETE)
            proxy.stdin.flush()
            wait_for_batches(".kya", 2)
            proxy.kill()
    assert "1 recorded run(s) wait" in kya("doctor", code=2).out
    found = kya("detect", "--subject", "bot@1", "--policy", POLICY, "--json", code=2).json
    assert [(each["kind"], each["calls"]) for each in found["findings"]] == [
        ("undeclared-write", 1)
    ]
    kya("doctor")
