"""Bulk append and audit in worker processes, with batches made small enough to reach them."""

import os

import loky
import pytest

from kya.ledger import Ledger, RefusedError, StorageError, VerificationError
from kya.ledger.machine import parallel
from kya.ledger.records.structure import GRANT
from tests.ledger.support import edit_database, forging, key_record, new_ledger, python, receipt

RECORDS = [receipt(number, number % 7) for number in range(60)]


@pytest.fixture
def workers(monkeypatch):
    monkeypatch.setattr(parallel, "_BATCH_ITEMS", 3)
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)


def process_of(batch):
    return batch, os.getpid()


def test_batches_run_in_other_processes_and_return_in_order(workers):
    batches, processes = zip(*parallel.map_batches(process_of, range(30)), strict=True)
    assert batches == tuple(range(30))
    assert os.getpid() not in processes


def test_input_is_read_only_a_little_ahead(workers):
    inputs = iter(range(1000))
    next(parallel.map_batches(abs, inputs))
    assert next(inputs) < 20


def test_workers_and_small_flushes_give_the_same_head_as_one_process(ledger, tmp_path, request):
    expected = ledger.append(RECORDS + RECORDS[:5])
    request.getfixturevalue("workers")
    request.getfixturevalue("monkeypatch").setattr("kya.ledger.log.chain._FLUSH_EVENTS", 4)
    with new_ledger(tmp_path / "other") as other:
        assert other.append(iter(RECORDS + RECORDS[:5])) == expected
        assert other.export(tmp_path / "bundle").events == 63
    with Ledger(tmp_path / "bundle") as bundle:
        assert bundle.audit().view.head == expected.head


def test_seals_and_key_records_are_judged_when_workers_open_them(ledger, workers):
    ledger.append([*RECORDS, key_record(ledger, GRANT, "lab", name="Lab")])
    assert ledger.audit().findings.seals == 2
    with forging(ledger) as forger:
        forger.seal("thief")
    with pytest.raises(VerificationError, match="event 64: the seal is not signed"):
        ledger.audit()


def test_the_first_bad_record_is_named_and_nothing_is_written(ledger, workers):
    with pytest.raises(RefusedError, match=r"^record 41: payload\.outcome"):
        ledger.append([*RECORDS[:40], receipt(0, outcome="?"), *RECORDS[40:], None])
    assert ledger.view().seal.seq == 1


def test_a_bad_signature_is_named_before_a_later_bad_shape(ledger):
    records = [receipt(1), receipt(2) | {"proof": receipt(3)["proof"]}, receipt(4, outcome="?")]
    with pytest.raises(RefusedError, match=r"^record 2: proof\.signature"):
        ledger.append(iter(records))
    with forging(ledger) as forger:
        for record in records:
            forger.add(record)
        forger.seal()
    with pytest.raises(VerificationError, match=r"event 3: .*proof\.signature"):
        ledger.audit()


def test_the_first_bad_event_is_named_though_reading_runs_ahead(ledger, workers):
    with ledger:
        ledger.append(RECORDS)
    edit_database(
        ledger.path, "UPDATE events SET record='{}' WHERE seq=50; DELETE FROM events WHERE seq=53"
    )
    with pytest.raises(VerificationError, match="event 50"):
        ledger.audit()


def test_where_no_worker_can_start_this_process_does_the_work(workers, monkeypatch):
    def no_shared_memory(**_options):
        raise OSError("Function not implemented")

    monkeypatch.setattr(loky, "get_reusable_executor", no_shared_memory)
    assert {pid for _, pid in parallel.map_batches(process_of, range(30))} == {os.getpid()}


def test_a_dead_worker_is_reported(workers):
    with pytest.raises(StorageError, match="a worker process died"):
        list(parallel.map_batches(os._exit, [1] * 30))


def test_workers_import_nothing_from_the_current_folder(tmp_path):
    for module in ("loky", "random", "signal"):
        (tmp_path / f"{module}.py").write_text("open('imported', 'w')")
    code = (
        "import loky, os; from kya.ledger.machine.parallel import map_batches\n"
        "loky.cpu_count = lambda: 2\n"
        "print(sum(map_batches(abs, range(30))), os.environ.get('PYTHONSAFEPATH'))"
    )
    assert python(code, cwd=tmp_path).communicate()[0] == "435 None\n"
    assert not (tmp_path / "imported").exists()
