"""The database file: its guards, and reading it without leaving a trace."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.ledger.support import grow, new_ledger, python, reading, receipt, reopen, snapshot


@pytest.mark.parametrize(
    "statement",
    [
        *(f"DELETE FROM {name}" for name in ("events", "lookup", "stream_events", "tree_nodes")),
        *(f"UPDATE {name} SET seq = seq" for name in ("events", "lookup", "stream_events")),
        "UPDATE tree_nodes SET level = level",
        "REPLACE INTO events VALUES (3, '', '')",
    ],
)
def test_history_refuses_updates_and_deletes(ledger, statement):
    with ledger:
        ledger.append([receipt(number) for number in range(16)])
    with (
        closing(sqlite3.connect(ledger.path / "ledger.db")) as db,
        pytest.raises(sqlite3.IntegrityError, match="append-only"),
    ):
        db.execute(statement)


def test_a_commit_is_synced_before_it_is_acknowledged(ledger):
    ledger.append([])
    full = 2
    assert ledger._backend.store._writer.execute("PRAGMA synchronous").fetchone() == (full,)


@pytest.mark.parametrize("side_files", [(), ("-wal",), ("-wal", "-shm")])
def test_a_copy_is_read_in_full_and_left_as_it_was(ledger, tmp_path, side_files):
    head = grow(ledger)[-1]
    if not side_files:
        ledger.close()
    (copy := tmp_path / "copy #1?").mkdir()
    for suffix in ("", *side_files):
        shutil.copy(ledger.path / f"ledger.db{suffix}", copy)
    before = snapshot(copy)
    with reopen(copy) as opened:
        assert opened.audit().view.head == opened.view(reading("a")).head == head
        opened.export(tmp_path / "out")
    assert snapshot(copy) == before


READ_AS_NOBODY = """
import os
from kya.ledger import StorageError
from kya.ledger.write import writer
record = receipt(9)
reopen(args[0]).audit()  # load every module while the interpreter's own files can be read
if os.getuid() == 0:
    os.setuid(65534)
with reopen(args[0]) as ledger:
    print(ledger.audit().view.head)
    try:
        ledger.append([record])
    except StorageError as error:
        print(error)
"""


def test_an_unprivileged_user_audits_a_read_only_folder():
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders admit only their owner
        folder = Path(name)
        with new_ledger(folder) as ledger:
            ledger.originals.put(b"private")
            head = grow(ledger)[-1]
        before = snapshot(folder)
        for path in (folder / "ledger.db", folder / "write.lock"):
            path.chmod(0o444)
        folder.chmod(0o555)
        printed, refusal = python(READ_AS_NOBODY, folder).communicate()[0].splitlines()
        assert (printed, snapshot(folder)) == (head, before)
        assert refusal == f"cannot write to {os.path.realpath(folder)}: Permission denied"
