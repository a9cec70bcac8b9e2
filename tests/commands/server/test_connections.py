"""Idle, slow and stalled clients. A test shortens a deadline, and waits as long as it takes."""

import select
import threading
from contextlib import ExitStack, suppress

import pytest

from kya.commands.server import limits
from kya.commands.server.pages import scan
from tests.ledger.support import Clock, hashed, receipt
from tests.slow_clients import SlowClients, status_of
from tests.witnessing import new_witness, witness_serving


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture(params=["ledger", "witness"])
def either(request, ledger, serve, stack, tmp_path):
    """Start that server. Return its clients, a route that takes a body, and a probe."""

    def start():
        if request.param == "ledger":
            url, upload, probed, fine = serve().url, "/v1/records", "/health", 200
        else:
            folder = new_witness(tmp_path / "w", ledger)
            url = stack.enter_context(witness_serving(folder, Clock()))["url"]
            upload, probed, fine = "/add-checkpoint", f"/{hashed(0)}/checkpoint", 404
        clients = stack.enter_context(SlowClients(url))
        return clients, upload, lambda: status_of(clients.get(probed)) == fine

    return start


def test_a_client_that_never_finishes_a_head_is_dropped(either, monkeypatch):
    monkeypatch.setattr(limits, "HEAD_SECONDS", 0.05)
    clients, _, _ = either()
    assert [status_of(clients.connect(sent)) for sent in (b"", b"GET / HT")] == [None, None]


@pytest.mark.parametrize("deadline", ["SILENCE_SECONDS", "BODY_SECONDS"])
def test_a_body_that_pauses_or_drags_on_is_refused_and_dropped(either, monkeypatch, deadline):
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 1000)
    monkeypatch.setattr(limits, "BODY_SECONDS", 1000)
    monkeypatch.setattr(limits, deadline, 0.05)
    clients, upload, _ = either()
    client = clients.post(upload, b"{", length=1000)
    assert status_of(client) == 408
    with suppress(ConnectionError):
        client.sendall(b" ")  # which ends uvicorn's own wait between requests
    assert status_of(client) is None


def test_idle_connections_make_room_for_a_new_one(either, monkeypatch, caplog):
    monkeypatch.setattr(limits, "CONNECTIONS", 8)
    monkeypatch.setattr(limits, "HEAD_SECONDS", 1000)
    clients, _, answers = either()
    idle = [clients.connect() for _ in range(20)]
    assert answers()
    assert [status_of(client) for client in idle[:12]] == [None] * 12
    assert status_of(clients.connect(b"no request\r\n\r\n")) == 400
    assert not caplog.records


def test_stalled_uploads_stop_neither_readers_nor_writers(ledger, serve, stack, monkeypatch):
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 1000)
    monkeypatch.setattr(limits, "READ_BODIES_BYTES", 10_000)
    client, streams = serve(max_body=5000), f"/v1/heads/{ledger.view().head}/streams"
    clients = stack.enter_context(SlowClients(client.url))
    for path in ("/v1/records", streams):
        stalled = [clients.post(path, b" " * 4999, length=5000) for _ in range(3)]
        displaced, _, _ = select.select(stalled, [], [], 120)
        assert status_of(displaced[0]) == 429
    assert client.post(streams, {"names": ["ledger"]}).status == 200
    assert client.append(receipt(9)).status == 200


@pytest.mark.parametrize("limit", ["UNSENT_REPLIES_BYTES", "BODY_SECONDS"])
def test_a_reply_that_nobody_reads_is_dropped(serve, stack, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 0)
    monkeypatch.setattr("kya.commands.server.metrics.Metrics.text", lambda _: bytes(16 << 20))
    dropped = threading.Event()
    monkeypatch.setattr(
        "asyncio.selector_events._SelectorTransport.abort",
        lambda transport: (transport._force_close(None), dropped.set()),
    )
    clients = stack.enter_context(SlowClients(serve().url))
    first = clients.get("/metrics")
    select.select([first], [], [], 120)
    clients.get("/metrics")
    assert dropped.wait(120)
    assert status_of(first) is None


def test_costly_reads_wait_their_turn_and_keep_nothing_else_waiting(serve, stack, monkeypatch):
    monkeypatch.setattr(limits, "COSTLY_READS_WAITING", 1)
    go_on = threading.Event()
    stack.callback(go_on.set)
    monkeypatch.setattr(
        "kya.commands.server.reading.scan", lambda *asked: go_on.wait() and scan(*asked)
    )
    client = serve()
    clients = stack.enter_context(SlowClients(client.url))
    scans = [clients.get(f"/v1/mentions/{hashed(0)}") for _ in range(3)]
    select.select(scans, [], [], 120)
    assert [client.get(path).status for path in ("/health", "/v1/head")] == [200, 200]
    go_on.set()
    assert sorted(map(status_of, scans)) == [200, 200, 429]
