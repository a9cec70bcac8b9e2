"""Whatever some clients send or leave unsent, others are served, within 400 MiB."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.ledger.support import hashed, reading, receipt, reopen, stream
from tests.slow_clients import status_of
from tests.torture.scale import FULL, sized

pytestmark = pytest.mark.thorough

MIB = 1 << 20
RECORDS = "/v1/records"
VAST = [
    (b'{"records":[', b"{},", b"{}]}"),
    (b'{"names":[', b"{},", b"{}]}"),
    (b'{"records":[', b'"ab",', b"0]}"),
    (b'{"records":[{"payload":[', b"[],", b"0]}]}"),
    (b'{"records":[{"payload":{', b'"ab":0.5,', b'"a":0}}]}'),
    ('{"records":[{"payload":"😀'.encode(), b"\\n", b'"}]}'),
    (b'{"records":[],"expect":{', b'"a":{},', b'"a":0}}'),
]


def filled(form, size):
    start, piece, end = form
    return start + piece * (size // len(piece)) + end


def at_once(count, work):
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(work, range(count)))


def streams_at(clients, head=None):
    with reopen(clients.url) as remote:
        return f"/v1/heads/{head or remote.view().head}/streams"


def is_serving(clients):
    with reopen(clients.url) as remote:
        found = remote.view(reading(7)).events(stream(7))
    return (status_of(clients.get("/health")), len(found)) == (200, 1)


def test_vast_bodies_on_every_route(strained):
    for path in (RECORDS, streams_at(strained), "/health", "/nowhere"):
        for form in VAST[: sized(2, None)]:
            for size, count in ((30 * MIB, 3), *sized([], [(2 * MIB - 99, 8), (MIB // 5, 40)])):
                body = filled(form, size)
                found = at_once(count, lambda _: status_of(strained.post(path, body)))  # noqa: B023
                assert set(found) <= {404, 405, 413, 422, 429}
    assert is_serving(strained)


def test_more_idle_connections_than_it_has_files(strained):
    idle = [strained.connect(b"GET / HT" * (number % 2)) for number in range(1100)]
    assert is_serving(strained)
    assert {status_of(client) for client in idle[: sized(500, None)]} == {None}


def test_stalled_uploads(strained, tmp_path):
    stalled = [strained.post(RECORDS, bytes(32 * MIB - 1), 32 * MIB) for _ in range(8)]
    path = streams_at(strained)
    stalled += [strained.post(path, bytes(MIB // 2 - 1), MIB // 2) for _ in range(100)]
    assert is_serving(strained)
    with reopen(strained.url, home=tmp_path) as remote:
        assert remote.append([receipt("late", "other")]).added == 1
    if FULL:
        assert set(map(status_of, stalled)) == {408, 429}


def test_replies_that_are_never_read(strained):
    path, body = streams_at(strained), json.dumps({"names": [stream("long")]}).encode()
    for _ in range(sized(2, 10)):
        readers = [strained.post(f"{path}?start=0", body) for _ in range(20)]
        readers += [strained.get("/v1/events?start=0&count=2000") for _ in range(20)]
        for reader in readers:
            reader.recv(1)
    assert is_serving(strained)


def costly_reads(clients, large):
    body = json.dumps({"names": [stream("long")]}).encode()
    paths = [streams_at(clients, head) for head in (None, large.first, large.middle)]
    return [
        lambda: clients.get(f"/v1/mentions/{hashed('nothing')}"),
        lambda: clients.get(f"/v1/bundles/subjects/{hashed('long')}"),
        *(lambda path=path: clients.post(path, body) for path in paths),
    ]


def test_requests_for_the_whole_history(strained, large):
    asks = costly_reads(strained, large)
    if FULL:
        assert [status_of(ask()) for ask in asks] == [422] * 5
    asked = [ask() for ask in asks * sized(2, 8)]
    assert is_serving(strained)
    assert set(at_once(len(asked), lambda n: status_of(asked[n]))) <= {200, 404, 422, 429, None}


def test_all_of_it_at_once_with_the_largest_appends(strained, large):
    """Any reader can send a key's old records again, and they pass every check."""
    old = [receipt(number, "long") for number in range(sized(1000, 36_000))]
    replay = json.dumps({"records": old}, separators=(",", ":")).encode()
    small, asks = filled(VAST[2], MIB // 5), costly_reads(strained, large)
    for _ in range(sized(50, 600)):
        strained.connect(b"GET /" + b"a" * 15_000)
    asked = [strained.post(RECORDS, small) for _ in range(sized(0, 20))]
    asked += [strained.post(RECORDS, replay) for _ in range(3)]
    asked += [ask() for ask in asks]
    for _ in range(sized(5, 60)):
        strained.get("/v1/events?start=0&count=2000")
    found = at_once(len(asked), lambda n: status_of(asked[n]))
    assert 200 in found[-len(asks) - 3 : -len(asks)]
    assert is_serving(strained)


def test_honest_clients_of_a_large_ledger(kya, strained, large, tmp_path):
    with reopen(large.folder) as local, reopen(strained.url, home=tmp_path) as remote:
        needs = reading("long", *range(5000))
        for head in (None, large.middle, large.first):
            here, there = (each.view(needs, head=head).lengths() for each in (local, remote))
            assert there == here
        new = [receipt(number, "bulk") for number in range(sized(500, 36_000))]
        assert remote.append(new).added == len(new)
    there = "--ledger", strained.url
    for words in (["audit"], ["log"], ["show", large.first]):
        here = kya(*words, "--json", "--ledger", large.folder).json
        assert kya(*words, "--json", *there).json == here
    kya("export", "--out", "bundle", *there)
    kya("mirror", strained.url, "copy")
    heads = {kya("head", "--ledger", place).out for place in ("bundle", "copy", large.folder)}
    assert len(heads) == 1
