"""The decorator and context manager for Python tools."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from kya.commands import Recorder
from kya.commands.operations.runtime.courier import Courier
from kya.commands.operations.runtime.outbox import deliver_waiting
from kya.ledger import RefusedError, StorageError
from tests.ledger.support import key
from tests.runtime import findings, gaps


@pytest.fixture
def recorder(watched):
    watched.claim()
    return lambda **options: Recorder(
        watched.ledger, "bot", source_class="boundary_observed", key=key("proxy"), **options
    )


def fill_the_disk(monkeypatch, ledger):
    def append(_records):
        raise StorageError("the disk is full")

    monkeypatch.setattr(ledger, "append", append)


def test_results_and_exceptions_pass_through_and_stay_out_of_the_ledger(watched, recorder):
    with recorder() as run:

        @run.tool(read_only=True)
        def query(sql="SELECT 'a secret' FROM shop.orders"):
            return "secret rows"

        @run.tool
        async def purge():
            raise PermissionError("secret reason")

        assert (query(), query.__name__) == ("secret rows", "query")
        with pytest.raises(PermissionError):
            asyncio.run(purge())
        with pytest.raises(KeyboardInterrupt), run.call("query"):
            raise KeyboardInterrupt
    found = watched.detect()
    assert found.json["runs"][0]["counts"] == {"calls": 3, "ok": 1, "error": 1, "other": 1}
    assert (findings(found), found.head) == ([("HIGH", "undeclared-tool", "purge")], run.head)
    stored = b"".join(e.stored.record for e in watched.ledger.history(watched.ledger.view()))
    assert (b"shop.orders" in stored, b"secret" in stored) == (True, False)


def test_the_head_holds_the_whole_run_though_another_delivered_its_last_records(
    watched, recorder, monkeypatch
):
    keep = Courier.keep

    def keep_and_lose_the_race(courier):
        keep(courier)
        deliver_waiting(watched.ledger)

    monkeypatch.setattr(Courier, "keep", keep_and_lose_the_race)
    with recorder() as run, run.call("purge"):
        pass
    assert run.head == watched.detect().head


def test_calls_from_many_threads_are_numbered_without_a_gap(watched, recorder):
    with recorder() as run, ThreadPoolExecutor(8) as pool:
        list(pool.map(run.tool(name="query")(abs), range(450)))
    found = watched.detect()
    assert (found.status, found.json["runs"][0]["counts"]["ok"]) == ("VERIFIED", 450)


@pytest.mark.parametrize(
    ("tool", "table"),
    [
        ("b3BlbnNzaC1rZXktdjEA" + "A" * 20, "t"),  # the ledger would take it for a private key
        ("", " "),
        ("\ud800\n\x85", "\u0130" * 99),
        ("\U0001f600" * 64, "\U00020000" * 99),
    ],
    ids=["key", "blank", "unprintable", "wide"],
)
def test_no_name_can_keep_the_rest_of_a_run_out_of_the_ledger(watched, recorder, tool, table):
    with recorder() as run, run.call(tool, {"table": table}), run.call("purge"):
        pass
    assert ("HIGH", "undeclared-tool", "purge") in findings(watched.detect())


def test_a_call_after_the_close_is_recorded_and_spoils_the_run(watched, recorder):
    with recorder() as run:
        query = run.tool(name="query")(abs)
        query(1)
    query(2)
    assert "contradict" in gaps(watched.detect())


def test_a_full_disk_does_not_stop_the_agent_and_shows_as_a_gap(
    watched, recorder, monkeypatch, caplog
):
    with recorder() as run:
        run._commit()
        fill_the_disk(monkeypatch, watched.ledger)
        assert run.tool(name="query")(abs)(-1) == 1
    assert "the disk is full" in caplog.text
    assert "no closing record" in gaps(watched.detect())


def test_nothing_is_lost_if_the_disk_recovers(watched, recorder, monkeypatch):
    with recorder() as run, monkeypatch.context() as broken:
        fill_the_disk(broken, watched.ledger)
        run.tool(name="query")(abs)(1)
        with pytest.raises(StorageError):
            run._commit()
    assert watched.detect().status == "VERIFIED"


def test_failing_closed_a_call_is_on_disk_before_it_runs_or_does_not_run(
    watched, recorder, monkeypatch
):
    ran = []
    with recorder(fail_closed=True) as run, monkeypatch.context() as broken:
        with run.call("purge"):
            assert watched.detect().status == "NEEDS_REVIEW"
        fill_the_disk(broken, watched.ledger)
        with pytest.raises(StorageError):
            run.tool(ran.append)(1)
    assert ran == []


def test_an_unknown_subject_is_refused_before_anything_runs(watched):
    with pytest.raises(RefusedError, match="bot@9"):
        Recorder(watched.ledger, "bot@9")
