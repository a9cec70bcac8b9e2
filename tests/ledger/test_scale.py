"""Work must not grow with the ledger. It is counted in SQLite's own steps, so a scan shows."""

import tracemalloc

import pytest

from kya.ledger.stores.sqlite import SqliteStore
from tests.ledger.support import new_ledger, reading, receipt, reopen

SMALL, LARGE = 120, 1912  # with the same remainder by 16, so that both hash as many loose headers


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    made = []
    for size in (SMALL, LARGE):
        with new_ledger(folder := tmp_path_factory.mktemp("scale")) as ledger:
            ledger.append([receipt(number) for number in range(3)])
            ledger.pin(folder / "pin", reading("a"))
            ledger.append(receipt(number, number % 2 or number) for number in range(size))
        made.append(folder)
    return made


@pytest.fixture
def steps(monkeypatch):
    counted, connect = [], SqliteStore._connect

    def counting(store, options):
        db = connect(store, options)
        db.set_progress_handler(lambda: counted.append(1), 1)
        return db

    monkeypatch.setattr(SqliteStore, "_connect", counting)
    return counted


def growth(folders, steps, use):
    counts = []
    for folder in folders:
        steps.clear()
        with reopen(folder) as ledger:
            use(ledger)
        counts.append(len(steps))
    return counts[1] / counts[0]


USES = {
    "view": lambda ledger: ledger.view(reading("a")),
    "pinned view": lambda ledger: ledger.view(reading("a"), pin=ledger.path / "pin"),
    "append to a new stream": lambda ledger: ledger.append([receipt("new", "new")]),
    "append to a long stream": lambda ledger: ledger.append([receipt("more", 1)]),
    "repeat": lambda ledger: ledger.append([receipt(0)]),
}


@pytest.mark.parametrize("use", USES)
def test_sixteen_times_the_events_cost_well_under_twice_the_work(folders, steps, use):
    assert growth(folders, steps, USES[use]) < 1.5


def test_the_count_does_show_a_scan(folders, steps):
    assert growth(folders, steps, lambda it: list(it.mentions(it.view(), "f" * 64))) > 5


def test_an_audits_memory_stays_flat(folders, monkeypatch):
    # The buffers are made small, so that both ledgers fill them.
    for name in (
        "machine.parallel._BATCH_ITEMS",
        "log.sources._PAGE_EVENTS",
        "log.chain._FLUSH_EVENTS",
        "audit.store._ROWS_AT_ONCE",
        "proofs.index._MOST_KNOWN",
    ):
        monkeypatch.setattr(f"kya.ledger.{name}", 10)
    monkeypatch.setattr("kya.ledger.machine.parallel.start_workers", lambda: None)
    peaks = []
    for folder in folders:
        tracemalloc.start()
        reopen(folder).audit()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]
