"""A real `kya serve` on loopback, with its defaults, and with a usual limit on open files."""

import resource
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.ledger.support import new_ledger, receipt
from tests.serving import grant, kya_serve
from tests.slow_clients import SlowClients
from tests.torture.scale import sized

MEMORY = 400 << 20
_USUAL_FILES = 1024


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """One long stream, and thousands of short ones. `first` is the head before them all."""
    if sys.platform != "linux":
        pytest.skip("memory is read from /proc")
    folder, long = tmp_path_factory.mktemp("strain") / "ledger", sized(3500, 85_000)
    with new_ledger(folder) as ledger:
        grant(ledger, "assessor")
        first = ledger.append([receipt(0, "long")]).head
        ledger.append(receipt(number, "long") for number in range(1, long))
        middle = ledger.view().head
        ledger.append(receipt(number, number) for number in range(sized(1200, 19_000)))
    return SimpleNamespace(folder=folder, long=long, first=first, middle=middle)


@pytest.fixture
def strained(large, tmp_path):
    """Afterwards, it must have kept within its memory, and have logged nothing."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with (
        (tmp_path / "log").open("w") as log,
        _open_files(_USUAL_FILES),
        kya_serve(large.folder, tmp_path, log=log) as (process, url),
    ):
        with _open_files(min(most, 8192)), SlowClients(url) as clients:
            clients.url = url
            yield clients
        peaks = list(_peaks(process.pid))
    logged = (tmp_path / "log").read_text()
    print(f"peak MiB by process: {[peak >> 20 for peak in peaks]}")
    # Each core has a worker, and the limit is stated for two.
    assert (sum(sorted(peaks)[-5:]) < MEMORY, logged[:1000]) == (True, "")


@contextmanager
def _open_files(count):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (count, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def _peaks(pid):
    yield int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) << 10
    for listed in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in listed.read_text().split():
            yield from _peaks(child)
