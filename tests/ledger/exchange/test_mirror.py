import shutil
import subprocess

import pytest

from kya.ledger import ForkError, RefusedError, RollbackError, VerificationError
from kya.ledger.records.structure import HANDOVER
from tests.ledger.support import (
    edit_database,
    forging,
    hashed,
    keep_key,
    key_record,
    new_ledger,
    reading,
    receipt,
    reopen,
)
from tests.postgres import PASSWORD
from tests.serving import KYA, serving


def audited_head(location):
    with reopen(location) as copy:
        return copy.audit().view.head


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "copy"


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr("kya.ledger.exchange.mirror._STEP_EVENTS", 3)


def test_a_ledger_passes_through_every_kind_of_store(
    ledger, heads, database, tmp_path, small_steps
):
    keep_key(ledger.path, "next")
    ledger.export(tmp_path / "bundle")
    with reopen(tmp_path / "bundle") as bundle:
        assert bundle.mirror(database).events == 10
    ledger.append([receipt(number, number % 5) for number in range(40)])
    head = ledger.append([key_record(ledger, HANDOVER, "next", recoveryKeyId=None)]).head
    assert [ledger.mirror(database).events for _ in range(2)] == [43, 0]
    with reopen(database) as moved, serving(moved, read_only=True) as url, reopen(url) as remote:
        remote.mirror(tmp_path / "back")
    assert audited_head(database) == audited_head(tmp_path / "back") == head
    assert [path.name for path in (tmp_path / "back").glob("[ko]*")] == []
    with reopen(database, home=ledger.path) as moved:
        assert moved.append([receipt("x")]).head == ledger.append([receipt("x")]).head


def test_an_altered_event_is_named_and_only_whole_commits_before_it_are_kept(
    ledger, heads, copy, small_steps
):
    edit_database(
        ledger.path, "UPDATE events SET record = replace(record, 'fail', 'pass') WHERE seq = 7"
    )
    with pytest.raises(VerificationError, match="event 7"):
        ledger.mirror(copy)
    assert audited_head(copy) == heads[0]


def test_a_first_step_that_fails_leaves_no_ledger(ledger, heads, copy, database):
    edit_database(ledger.path, "UPDATE events SET record = '{}' WHERE seq = 3")
    for place in (copy, database):
        with pytest.raises(VerificationError, match="event 3"):
            ledger.mirror(place)
        with pytest.raises(RefusedError, match="there is no ledger"):
            audited_head(place)


def test_a_false_seal_is_not_copied(ledger, heads, copy):
    ledger.mirror(copy)
    with forging(ledger) as forger:
        forger.add(receipt(9))
        forger.seal(root=hashed(0))
    ledger.close()
    with pytest.raises(VerificationError):
        ledger.mirror(copy)
    assert audited_head(copy) == heads[-1]


def test_a_source_that_went_back_forked_or_is_another_changes_nothing(
    ledger, heads, copy, tmp_path
):
    shutil.copytree(ledger.path, tmp_path / "old")
    head = ledger.append([receipt(9)]).head
    ledger.mirror(copy)
    with reopen(tmp_path / "old") as old:
        with pytest.raises(RollbackError, match="does not extend the copy"):
            old.mirror(copy)
        for number in (10, 11):
            old.append([receipt(number)])
            with pytest.raises(ForkError, match="does not extend the copy"):
                old.mirror(copy)
    with new_ledger(tmp_path / "other", "other") as other, pytest.raises(ForkError, match="is of"):
        other.mirror(copy)
    assert audited_head(copy) == head


def test_what_cannot_be_mirrored_is_refused(kya, ledger, heads, tmp_path):
    ledger.export(tmp_path / "slice", reading("a"))
    assert "is a slice" in kya("mirror", "slice", "copy", code=1).err
    assert "kya export" in kya("mirror", ledger.path, "slice", code=1).err
    with serving(ledger) as url:
        assert "seals for itself" in kya("mirror", ledger.path, url, code=1).err
    kya("mirror", "nowhere", "copy", code=1)
    kya("mirror", ledger.path, "", code=1)
    assert not (tmp_path / "copy").exists()


def test_follow_copies_what_comes_and_outlasts_an_outage(ledger, heads, cluster, database):
    command = [KYA, "mirror", ledger.path, database, "--follow", "--every", "1s"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as process:

        def up_to(text):
            for line in process.stdout:
                assert PASSWORD not in line
                if text in line:
                    return
            pytest.fail(f"it ended before it said {text}")

        try:
            up_to(heads[-1])
            cluster.crash()
            up_to("trying again")
            cluster.start()
            up_to(head := ledger.append([receipt(9)]).head)
        finally:
            process.terminate()
    assert audited_head(database) == head
