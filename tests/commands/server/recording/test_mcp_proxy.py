"""`kya record --url`, between clients and a server on loopback."""

import asyncio
import gzip
import json
import resource
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.client import IncompleteRead
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import brotli
import pytest
import uvicorn
from mcp import Client
from mcp.server.mcpserver import MCPServer

from kya.commands.connectors.recorders.http_bodies import Decompressor, EventStream, zstd
from kya.ledger.format.errors import RefusedError
from tests.commands.server.recording.listeners import asking, recording, status_of, stored

ANSWER = b'{"jsonrpc":"2.0","id":1,"result":{"content":[]}}'
FAILURE = b'{"jsonrpc":"2.0","id":1,"result":{"isError":true}}'
STREAM, JSON = {"Content-Type": "text/event-stream"}, {"Content-Type": "application/json"}


def call(sql="SELECT 1"):
    params = {"name": "query", "arguments": {"sql": sql}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return json.dumps(message, indent=1).replace("\n", "\r\n").encode()


class Scripted(BaseHTTPRequestHandler):
    """A reply is a status, headers and chunks. An event is waited for, and None breaks it off."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, dict(self.headers), body))
        status, headers, *chunks = self.server.replies.pop(0)
        self.send_response_only(status)
        for header in {**headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(*header)
        self.end_headers()
        for chunk in [*chunks, b""]:
            if chunk is None:
                self.close_connection = True
                return
            if isinstance(chunk, bytes):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            else:
                chunk.wait(60)

    do_GET = do_POST = answer  # noqa: N815


@contextmanager
def upstream(*replies):
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.replies, server.seen = [*replies], []
        server.url = f"http://127.0.0.1:{server.server_port}/a/mcp"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def official_server(**settings):
    tools = MCPServer("echo")

    @tools.tool()
    def query(sql: str) -> str:
        if "missing" in sql:
            raise ValueError(sql)
        return sql

    server = uvicorn.Server(uvicorn.Config(tools.streamable_http_app(**settings), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize(
    ("settings", "flags"),
    [({}, []), ({"json_response": True, "stateless_http": True}, ["--fail-closed"])],
)
@pytest.mark.thorough
def test_between_official_clients_of_both_revisions_and_the_official_server(
    detect, settings, flags
):
    sql = "SELECT '" + "Zoë\u2028" * 30_000 + "'"

    async def session(url, mode):
        async with Client(url, mode=mode) as client:
            assert (await client.call_tool("query", {"sql": sql})).content[0].text == sql
            assert (await client.call_tool("query", {"sql": "SELECT * FROM missing"})).is_error

    async def side_by_side(url):
        await asyncio.gather(*(session(url, mode) for mode in ("auto", "legacy") * 2))

    with official_server(**settings) as server, recording("--url", server, *flags) as url:
        asyncio.run(side_by_side(url))
    found = detect()
    assert (found["status"], found["gaps"]) == ("VERIFIED", [])
    assert found["runs"][0]["counts"] == {"calls": 8, "ok": 4, "error": 4, "other": 0}


def test_headers_and_bytes_pass_unchanged_and_no_credential_is_kept(detect):
    sent = {"authorization": "Bearer hush-1", "cookie": "a=hush-2", "mcp-session-id": "hush-3"}
    given = {**JSON, "Content-Encoding": "gzip", "Set-Cookie": "b=hush-4", "Mcp-Session-Id": "s"}
    packed, write = gzip.compress(ANSWER), call("DELETE FROM shop.orders")
    with (
        upstream((200, given, packed[:9], packed[9:]), (401, {}, b"Who?")) as server,
        recording("--url", f"{server.url}?key=hush-5") as url,
    ):
        assert url.endswith("/a/mcp")
        with asking(f"{url}?x=%2F", write, sent) as reply:
            assert reply.read() == packed
            assert {name.lower(): value for name, value in reply.getheaders()} == {
                **{name.lower(): value for name, value in given.items()},
                "transfer-encoding": "chunked",
            }
        assert status_of(url, call()) == 401
    (path, headers, body), (_, later, _) = server.seen
    assert (path, body, "Cookie" in later) == ("/a/mcp?key=hush-5&x=%2F", write, False)
    assert {name.lower(): value for name, value in headers.items()} == {
        **sent,
        "host": f"127.0.0.1:{server.server_port}",
        "accept-encoding": "identity",
        "content-type": "application/json",
        "content-length": str(len(write)),
    }
    found = detect()
    assert [each["kind"] for each in found["findings"]] == ["undeclared-write"]
    assert (found["gaps"], b"hush" in stored()) == ([], False)
    assert found["runs"][0]["counts"] == {"calls": 2, "ok": 1, "error": 1, "other": 0}


@pytest.mark.thorough
def test_a_stream_passes_as_it_comes_and_one_that_is_resumed_is_no_gap(detect):
    go_on, session = threading.Event(), {"Mcp-Session-Id": "one"}
    replies = (
        (200, STREAM, b"id: 7\ndata:\n\n", go_on),
        (200, STREAM, b"data: " + FAILURE + b"\n\n"),
        (200, STREAM, b"data: " + ANSWER + b"\n\n", threading.Event()),
    )
    with upstream(*replies) as server, recording("--url", server.url) as url:
        with asking(url, call(), session) as reply:
            assert reply.readline() == b"id: 7\n"
            assert status_of(url, call(), {"Mcp-Session-Id": "another, with the same id"}) == 200
            go_on.set()
            reply.read()
        # It is still open when the proxy is stopped.
        resumed = asking(url, None, {**session, "Last-Event-ID": "7"}, "GET")
        assert ANSWER in resumed.__enter__().readline()
    found = detect()
    assert found["status"] == "VERIFIED"
    assert found["runs"][0]["counts"] == {"calls": 2, "ok": 1, "error": 1, "other": 0}


def test_a_dropped_stream_a_redirect_and_a_broken_message_pass_and_are_gaps(detect):
    replies = (
        (200, STREAM, b": working\n\n", None),
        (307, {"Location": "/elsewhere"}),
        (200, JSON, b"{cut"),
    )
    with upstream(*replies) as server, recording("--url", server.url) as url:
        with pytest.raises(IncompleteRead):
            status_of(url, call())
        assert (status_of(url, call()), status_of(url, b"\xff")) == (307, 200)
    found = detect()
    assert (found["status"], len(server.seen)) == ("UNVERIFIED", 3)
    for words in "1 call(s) was dropped", "redirected", "from the client", "from the server":
        assert words in "\n".join(found["gaps"])


@pytest.mark.parametrize(
    ("revision", "status"), [("2026-07-28", "VERIFIED"), ("2025-11-25", "UNVERIFIED")]
)
@pytest.mark.thorough
def test_a_client_that_leaves_cancels_its_call_only_where_mcp_says_so(detect, revision, status):
    replies = (200, STREAM, b": working\n\n", threading.Event()), (202, {})
    with upstream(*replies) as server, recording("--url", server.url) as url:
        with asking(url, call(), {"MCP-Protocol-Version": revision}) as reply:
            reply.readline()
        status_of(url, b'{"method":"notifications/initialized"}')
    assert detect()["status"] == status


@pytest.mark.thorough
def test_a_server_that_is_away_is_a_bad_gateway_and_a_gap(detect):
    with socket.socket() as ours_and_closed:
        ours_and_closed.bind(("127.0.0.1", 0))
        with recording("--url", f"http://127.0.0.1:{ours_and_closed.getsockname()[1]}/") as url:
            assert status_of(url, call()) == 502
    assert "dropped before the answer" in detect()["gaps"][0]


def test_only_local_requests_of_a_fit_size_for_the_servers_path_are_passed_on(detect):
    with upstream() as server, recording("--url", server.url) as url:
        assert status_of(f"{url}/../admin", call()) == 404
        assert status_of(url, call(), {"Host": "site.example"}) == 403
        assert status_of(url, call(), {"Origin": "https://site.example"}) == 403
        assert status_of(url, None, {"Content-Length": str(65 << 20)}) == 413
    assert server.seen == []


@pytest.mark.thorough
def test_failing_closed_passes_on_only_what_the_ledger_holds(detect):
    with (
        upstream((200, JSON, ANSWER)) as server,
        recording("--url", server.url, "--fail-closed", ending=signal.SIGKILL) as url,
    ):
        assert (status_of(url, b"not json"), status_of(url, call())) == (503, 200)
    found = detect()
    assert (found["status"], found["runs"][0]["counts"]["calls"]) == ("UNVERIFIED", 1)
    assert len(server.seen) == 1


@pytest.mark.thorough
def test_a_disk_that_takes_nothing_holds_up_no_call(detect):
    def forbid_writing():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    options = {"preexec_fn": forbid_writing, "stderr": subprocess.PIPE}
    with upstream((200, JSON, ANSWER)) as server, recording("--url", server.url, **options) as url:
        assert status_of(url, call()) == 200
    assert detect()["status"] == "UNVERIFIED"


def test_a_wrong_command_line_is_explained_and_leaves_no_run(kya, detect):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for words, advice in [
            ([], "Give one of"),
            (["--otlp", "--", "cat"], "Give one of"),
            (["--url", f"http://127.0.0.1:{port}"], "needs --port"),
            (["--url", f"127.0.0.1:{port}", "--port", "0"], "such as http://"),
            (["--url", f"http://me:hush@127.0.0.1:{port}", "--port", "0"], "in a header"),
            (["--otlp", "--port", port], "cannot listen"),
        ]:
            assert advice in kya("record", "--subject", "bot@1", *words, code=1).err
    assert detect()["runs"] == []


@pytest.mark.parametrize("end", [b"\n", b"\r", b"\r\n"])
@pytest.mark.parametrize("size", [1, 2, 3, 100])
def test_events_are_the_same_however_the_stream_is_cut(end, size):
    text = b"\xef\xbb\xbfdata:a\n: note\nid: 1\ndata: b\n\ndata:c\n\ndata: cut".replace(b"\n", end)
    stream = EventStream()
    events = [e for at in range(0, len(text), size) for e in stream.feed(text[at : at + size])]
    assert events == [b"a\n b\n", b"c\n"]


@pytest.mark.parametrize(
    ("name", "pack"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstd.compress)]
)
def test_each_encoding_is_read_up_to_the_limit(name, pack):
    reader = Decompressor(name, 1000)
    assert b"".join(reader.feed(bytes([byte])) for byte in pack(b"a" * 1000)) == b"a" * 1000
    assert reader.is_whole()
    with pytest.raises(RefusedError, match="over the limit"):
        Decompressor(name, 1000).feed(pack(b"a" * 1001))
