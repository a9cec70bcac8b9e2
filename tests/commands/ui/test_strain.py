"""Any web page can make a browser connect and post to the dashboard."""

from select import select

from kya.commands.ui import server, waiting
from tests.commands.ui.support import showing
from tests.slow_clients import SlowClients, status_of


def test_idle_connections_make_room_for_a_reader(monkeypatch):
    monkeypatch.setattr(waiting, "MOST_WAITING", 4)
    monkeypatch.setattr(waiting, "REQUEST_SECONDS", 1000)
    monkeypatch.setattr(server._Handler, "timeout", 1000)
    with showing(None) as site, SlowClients(site.url) as clients:
        idle = [clients.connect() for _ in range(10)]
        assert [status_of(client) for client in idle[:6]] == [None] * 6
        site.get("/claimed")


def test_a_request_that_drags_on_is_dropped(monkeypatch):
    monkeypatch.setattr(waiting, "REQUEST_SECONDS", 0.05)
    monkeypatch.setattr(server._Handler, "timeout", 1000)
    with showing(None) as site, SlowClients(site.url) as clients:
        assert status_of(clients.post("/claimed", b"{", length=1000)) is None


def test_one_file_is_opened_at_a_time_and_counted_first():
    with showing(None) as site, SlowClients(site.url) as clients:
        for piece in (b"{},", b"\n", b"\r\n--cut\r\n"):
            assert "values and lines" in site.upload(piece * 600_000, 400).text
        stalled = [clients.post("/claimed", b"{", length=1000) for _ in range(2)]
        assert status_of(select(stalled, [], [], 120)[0][0]) == 429
        site.get("/claimed")
