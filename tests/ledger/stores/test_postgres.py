"""PostgreSQL passes the tests that SQLite passes, and has guards and roles of its own."""

import inspect
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from kya.ledger import Ledger, RefusedError, StorageError, UpgradeNeededError, VerificationError
from kya.ledger.format.errors import NotSetUpError, OutcomeUnknownError
from tests import postgres
from tests.ledger.audit import test_full
from tests.ledger.exchange.bundles import test_export
from tests.ledger.exchange.bundles.test_export import out  # noqa: F401 - a fixture
from tests.ledger.log import test_authority, test_views
from tests.ledger.stores.relay import REPLY, REQUEST, relaying
from tests.ledger.support import NOW, grow, new_ledger, reading, receipt, reopen
from tests.ledger.write import test_append
from tests.postgres import PASSWORD, sql

# Every test of these modules runs here too, unless it handles SQLite's own file.
_ABOUT_THE_FILE = re.compile(r"(?<!keep_key\()ledger\.path|Sqlite")
globals().update(
    (name, test)
    for module in (test_append, test_full, test_authority, test_views, test_export)
    for name, test in vars(module).items()
    if name.startswith("test_")
    and "ledger" in inspect.signature(test).parameters
    and not _ABOUT_THE_FILE.search(inspect.getsource(test))
)

HISTORY = "events", "lookup", "stream_events", "tree_nodes"


@pytest.fixture
def ledger(database, tmp_path):
    with new_ledger(tmp_path / "home", database=database) as opened:
        yield opened


def unguarded(url, script):
    sql(url, f"SET session_replication_role = replica; SET search_path = kya; {script}")


def test_the_same_records_and_times_give_the_heads_that_sqlite_gives(ledger, tmp_path, monkeypatch):
    monkeypatch.setattr("kya.ledger.log.chain._FLUSH_EVENTS", 30)  # so that rows are read back, too
    monkeypatch.setattr("kya.ledger.stores.postgres_tables._PAGE_EVENTS", 7)
    monkeypatch.setattr("kya.ledger.stores.postgres_tables._PAGE_ROWS", 11)
    many = [receipt(number % 150, number % 150 % 40) for number in range(10, 200)]
    with new_ledger(tmp_path / "folder") as folder:
        heads = [[*grow(each), each.append(many), each.append([])] for each in (ledger, folder)]
        assert heads[0] == heads[1]
        for each, name in ((ledger, "ours"), (folder, "theirs")):
            each.export(tmp_path / name)
            each.export(tmp_path / f"{name}-slice", reading("a", 3), head=heads[0][1])
    for kind in ("", "-slice"):
        assert (tmp_path / f"ours{kind}").read_bytes() == (tmp_path / f"theirs{kind}").read_bytes()


@pytest.mark.parametrize(
    ("script", "seq"),
    [
        ("UPDATE events SET record = record || ' ' WHERE seq = 5", 5),
        ("ALTER TABLE events ALTER header DROP NOT NULL; UPDATE events SET header = NULL", 0),
        ("DELETE FROM events WHERE seq = 5", 5),
        ("DELETE FROM events WHERE seq = 9", 8),
        ("INSERT INTO events SELECT -1, header, record FROM events WHERE seq = 2", -1),
        ("DELETE FROM events WHERE seq > 6", None),
        ("DELETE FROM stream_events WHERE seq = 8", None),
        ("UPDATE lookup SET seq = 2", None),
        ("UPDATE index_nodes SET node = 'x' WHERE path = ''", None),
        ("INSERT INTO tree_nodes VALUES (15, 4, 'x')", None),
        ("DROP TABLE index_nodes", None),
    ],
)
def test_an_edit_fails_the_audit_and_no_read_shows_it(ledger, heads, database, script, seq):
    truth = [read() for read in test_full.reads(ledger)]
    unguarded(database, script)
    assert test_full.first_bad_event(ledger) == seq
    test_full.assert_no_read_shows_the_edit(ledger, truth)


def test_a_writer_builds_on_no_edited_row(ledger, heads, database):
    unguarded(database, "DELETE FROM stream_events WHERE seq = 8")
    with pytest.raises(VerificationError, match="does not match the newest seal"):
        ledger.append([receipt(9)])


def test_triggers_stop_even_the_owner(ledger, database):
    changes = [f"UPDATE kya.{table} SET seq = seq" for table in HISTORY[:3]]
    changes += ["UPDATE kya.tree_nodes SET level = level", "UPDATE kya.store SET format = 1"]
    for table in (*HISTORY, "index_nodes", "store"):
        changes += [f"DELETE FROM kya.{table}", f"TRUNCATE kya.{table}"]
    for statement in changes:
        with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
            sql(database, statement)


def test_grants_let_a_writer_only_append_and_a_reader_only_read(ledger, cluster, database):
    (writer, as_writer), (reader, as_reader) = (cluster.new_role(database) for _ in range(2))
    with reopen(as_reader) as stranger, pytest.raises(NotSetUpError, match="permission denied"):
        stranger.view()
    sql(database, f"CALL kya.grant_writer('{writer}'); CALL kya.grant_reader('{reader}')")
    with reopen(as_writer, home=ledger.path) as writing:
        head = writing.append([receipt(number) for number in range(20)]).head
    with reopen(as_reader, home=ledger.path) as reading_only:
        assert reading_only.audit().view.head == head
        with pytest.raises(NotSetUpError, match="permission denied"):
            reading_only.append([receipt("more")])
    for statement in (
        *(f"DELETE FROM kya.{table}" for table in HISTORY),
        "UPDATE kya.events SET seq = seq",
        "TRUNCATE kya.events",
        "DROP TRIGGER append_only ON kya.events",
        "SET session_replication_role = replica",
        f"CALL kya.grant_writer('{reader}')",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql(as_writer, statement)


def test_writers_on_several_connections_make_one_history(ledger, database):
    # The database's own defaults must not weaken the lock.
    url = f"{database}?options=-c%20default_transaction_isolation%3Dserializable"

    def write(name):
        with reopen(url, home=ledger.path) as writer:
            return [writer.append([receipt(f"{name}-{n}")]).seqs[0] for n in range(8)]

    with ThreadPoolExecutor(4) as threads:
        seqs = sorted(seq for each in threads.map(write, "abcd") for seq in each)
    assert seqs == list(range(2, 66, 2))
    assert ledger.audit().findings.events == 66


def test_a_commit_waits_for_the_disk_whatever_the_database_prefers(ledger, database):
    with (
        reopen(f"{database}?options=-c%20synchronous_commit%3Doff") as hasty,
        hasty._backend.store.writing() as tables,
    ):
        assert tables._db.execute("SHOW synchronous_commit").fetchone() == ("on",)


def test_a_database_is_started_once_and_a_newer_one_is_no_alarm(ledger, database, tmp_path):
    with pytest.raises(RefusedError, match="already holds a ledger"):
        Ledger.create(database, home=tmp_path / "other")
    assert not (tmp_path / "other").exists()
    unguarded(database, "UPDATE store SET format = 2")
    with pytest.raises(UpgradeNeededError):
        ledger.view()


def test_a_restart_between_calls_goes_unnoticed_and_an_outage_is_no_alarm(ledger, heads, cluster):
    ledger.view()
    cluster.crash()
    cluster.start()
    assert ledger.append([receipt(9)]).seqs[0] == 10
    cluster.crash()
    try:
        with pytest.raises(StorageError) as caught:
            ledger.view()
    finally:
        cluster.start()
    assert PASSWORD not in str(caught.value)


@pytest.mark.parametrize(("lost", "landed"), [(REQUEST, False), (REPLY, True)])
def test_a_commit_that_is_cut_off_is_unknown_and_a_retry_lands_once(ledger, cluster, lost, landed):
    records = [receipt(1), receipt(2, "b")]
    with relaying(cluster) as relay, reopen(relay.url, home=ledger.path) as writer:
        writer.append([receipt(0)])  # the writer now remembers a tail, which must not mislead it
        relay.loses = lost
        with pytest.raises(OutcomeUnknownError, match="outcome is unknown") as caught:
            writer.append(records)
        assert PASSWORD not in str(caught.value)
        assert ledger.audit().findings.events == (7 if landed else 4)
        retry = writer.append(records)
    assert (list(retry.seqs), retry.added) == ([4, 5], 0 if landed else 2)
    audited = ledger.audit()
    assert (audited.view.head, audited.findings.events) == (retry.head, 7)


def test_the_command_line_calls_a_lost_reply_unknown(ledger, cluster, kya, tmp_path):
    (tmp_path / "record.json").write_text(json.dumps(receipt(1)))
    ledger.path.rename(tmp_path / ".kya")
    with relaying(cluster) as relay:
        words = "append", "record.json", "--ledger", relay.url, "--now", NOW, "--json"
        relay.loses = REPLY
        error = kya(*words, code=1).json["error"]
        assert error["kind"] == "unknown"
        assert "nothing was written" not in error["message"].lower()
        assert kya(*words).json["head"] == ledger.view().head
    assert ledger.audit().findings.events == 4


def test_a_replica_serves_readers_and_refuses_writers(ledger, heads, cluster):
    with ExitStack() as stack:
        replica = stack.enter_context(postgres.running(replica_of=cluster))
        copy = stack.enter_context(reopen(replica.url("postgres"), home=ledger.path))
        head = ledger.append([receipt(9)]).head
        for _ in range(600):
            if copy.view().head == head:
                break
            time.sleep(0.05)
        assert copy.audit().view.head == head
        with pytest.raises(NotSetUpError, match="write to the primary"):
            copy.append([receipt(10)])
