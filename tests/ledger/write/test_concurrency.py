"""Several writers at once, and writers that are killed."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kya.ledger import Ledger
from kya.ledger.write.high_water import HeadMarks
from tests.ledger.support import python, reading, receipt, reopen, snapshot, stream

RACE = """
from kya.ledger import RefusedError
import sqlite_utils
folder, number = args[0], int(args[1])
records = [receipt(f"{number}-{n}") for n in range(50)]
print("ready", flush=True)
sys.stdin.readline()
try:
    Ledger.create(folder).close()
    print("created")
except RefusedError:
    pass
held_open = Ledger(folder)
for record in records:
    ledger = held_open if number % 2 else Ledger(folder)
    print(ledger.append([record]).seqs[0], record["payload"]["id"])
    if ledger is not held_open:
        ledger.close()
held_open.close()
"""


def stored(ledger):
    return {e.seq: e.payload["id"] for e in ledger.view(reading("a")).events(stream())}


def test_eight_processes_race_to_create_and_append_while_another_reads(tmp_path):
    folder, pin = tmp_path / "ledger", tmp_path / "pin"
    writers = [python(RACE, folder, number) for number in range(8)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 8
    for writer in writers:
        print(file=writer.stdin, flush=True)
    while any(writer.poll() is None for writer in writers):
        if (folder / "ledger.db").exists():
            with Ledger(folder) as reader:
                reader.pin(pin)
    lines = [line for writer in writers for line in writer.communicate()[0].splitlines()]
    assert [writer.returncode for writer in writers] == [0] * 8
    assert lines.count("created") == 1
    acknowledged = {int(line.split()[0]): line.split()[1] for line in lines if line != "created"}
    with Ledger(folder) as ledger:
        assert len(acknowledged) == 400
        assert stored(ledger) == acknowledged
        assert ledger.audit(pin=pin).findings.events == 802


def test_threads_share_one_ledger_and_every_mark_is_true(ledger, monkeypatch):
    marks, advance = [], HeadMarks.advance

    def noted(self, seq, head):
        marks.append((seq, head))
        advance(self, seq, head)

    monkeypatch.setattr(HeadMarks, "advance", noted)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: ledger.append([receipt(number)]), range(40)))
    history = {event.seq: event.digest for event in ledger.history(ledger.audit().view)}
    assert len(stored(ledger)) == len(marks) == 40
    assert set(marks) <= history.items()


def test_a_commit_between_another_commit_and_its_mark_does_not_spoil_the_mark(ledger):
    ledger.append([])
    lock = threading.Lock()

    class Interrupted:
        def __enter__(self):
            pass

        def __exit__(self, *_exception):
            ledger._backend.writer._committing = lock
            ledger.append([receipt(2)])

    ledger._backend.writer._committing = Interrupted()
    ledger.append([receipt(1)])
    marks = {path.name for path in (ledger.path / "marks").iterdir()}
    assert marks <= {f"{event.seq}-{event.digest}" for event in ledger.history(ledger.view())}


def test_an_audit_catches_up_with_commits_made_while_it_runs(ledger, heads):
    pending = [[receipt(9)]]
    with reopen(ledger.path, progress=lambda _: pending and ledger.append(pending.pop())) as reader:
        assert reader.audit().findings.events == 12


KILLED = """
import os, signal
from kya.ledger.write.high_water import HeadMarks
from kya.ledger.stores.sqlite_tables import SqliteTables
ledger = reopen(args[0])
print(ledger.append([receipt(0)]).head, flush=True)
ledger._backend.store._writer.execute("PRAGMA cache_size = 1")  # uncommitted pages reach the log
die = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
if args[1] == "before":
    SqliteTables.set_index_nodes = die
else:
    HeadMarks.advance = die
ledger.append([receipt(number) for number in range(1, 201)])
"""


@pytest.mark.parametrize(("moment", "survivors"), [("before", 1), ("after", 201)])
def test_a_writer_killed_around_its_commit_leaves_all_or_nothing(ledger, moment, survivors):
    writer = python(KILLED, ledger.path, moment)
    acknowledged = writer.communicate()[0].strip()
    assert writer.returncode == -9
    assert (ledger.path / "ledger.db-wal").stat().st_size > 200_000
    before = snapshot(ledger.path)
    assert ledger.audit(head=acknowledged).view.head == acknowledged
    assert (len(stored(ledger)), snapshot(ledger.path)) == (survivors, before)
    assert ledger.append([receipt(number) for number in range(201)]).repeats == survivors
    assert ledger.audit().findings.events == 205
