import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from kya.commands.connectors.agents.chat import Endpoint
from kya.commands.connectors.agents.limits import Limits
from kya.ledger.format.errors import RefusedError
from tests.commands.connectors.agents.doubles import chat_server, failure, wait_until

KEY = "sk-test/0123456789"
FINE = {"fine": True}


def ask(url, key=None, max_wait=300, **limits):
    endpoint = Endpoint(url, limits=Limits(**limits), api_key=key, max_wait=max_wait)
    return endpoint.complete({}, endpoint.allowance())


def busy(retry_after=None, status=429):
    return status, {} if retry_after is None else {"Retry-After": retry_after}, b"slow down"


def hang(handler):
    handler.server.closing.wait()


def trickle(start, piece):
    def reply(handler):
        handler.wfile.write(start)
        while not handler.server.closing.wait(0.01):
            handler.wfile.write(piece)

    return reply


@pytest.mark.parametrize(
    ("ending", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/", "/v1/chat/completions"),
        ("/chat/completions", "/v1/chat/completions"),
        ("?api-version=1", "/v1/chat/completions?api-version=1"),
    ],
)
def test_the_url_is_the_base_or_the_whole_path(ending, path):
    with chat_server(FINE) as server:
        assert ask(server.url + ending) == FINE
    assert server.seen[0]["path"] == path
    assert "Authorization" not in server.seen[0]["headers"]


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1:1/v1", "file:///v1", "http://[", "http://u:pw@[::1]"]
)
def test_a_bad_url_is_refused_unquoted(url):
    with pytest.raises(RefusedError, match="--url") as caught:
        Endpoint(url)
    assert "pw" not in str(caught.value)


@pytest.mark.parametrize("key", ["", "two words", "line\nbreak", "clé"])
def test_a_key_that_cannot_be_a_header_is_refused(key):
    with chat_server(FINE) as server, pytest.raises(RefusedError, match="API key"):
        ask(server.url, key)


@pytest.mark.parametrize("echo", [KEY, KEY.replace("/", "\\/")])
def test_the_key_is_sent_and_never_comes_back(echo):
    body = f'{{"said": "{echo}"}}'.encode()
    with chat_server(body, (401, {}, body), (400, {}, KEY.encode())) as server:
        assert ask(server.url, KEY) == {"said": "[hidden]"}
        for hint in ("--api-key-env", "HTTP 400"):
            detail = failure(ask, server.url, KEY).detail
            assert (hint in detail, "[hidden]" in detail, "0123" in detail) == (True, True, False)
    assert [seen["headers"]["Authorization"] for seen in server.seen] == [f"Bearer {KEY}"] * 3


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(status):
    with chat_server(FINE) as other, chat_server((status, {"Location": other.url}, b"")) as server:
        assert "redirects are not followed" in failure(ask, server.url, KEY).detail
    assert other.seen == []


def test_https_tunnels_through_the_proxy_and_http_goes_direct(monkeypatch):
    with chat_server(FINE) as server, chat_server() as proxy:
        for name in ("https_proxy", "http_proxy"):
            monkeypatch.setenv(name, f"http://me:pw@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")
        assert ask(server.url, KEY) == FINE
        assert failure(ask, server.url.replace("http", "https"), KEY).code == "ADAPTER_ERROR"
    [tunnel] = proxy.seen
    assert tunnel["path"] == f"127.0.0.1:{server.server_port}"
    assert tunnel["headers"]["proxy-authorization"] == "Basic bWU6cHc="
    assert KEY not in json.dumps(tunnel)


@pytest.mark.parametrize("retry_after", ["0", "0.05", formatdate(0, usegmt=True)])
def test_a_busy_server_is_asked_again(retry_after):
    with chat_server(busy(retry_after), busy(retry_after, 503), FINE) as server:
        assert ask(server.url, max_wait=0.9) == FINE
    assert len(server.seen) == 3


SOON = {"retry-after-ms": "1", "Retry-After": "3600"}
ERRED = {"choices": [{"finish_reason": "error", "message": {"content": "Half a"}}]}


@pytest.mark.parametrize(
    "reply",
    [
        *((status, SOON, b"") for status in (408, 409, 429, 500, 501, 520, 529)),
        (400, {**SOON, "x-should-retry": "true"}, b""),
        (200, SOON, {"error": {"code": 502, "message": "Provider returned error"}}),
        (200, SOON, {"choices": [{"error": {"code": 429}, "message": {}}]}),
        (200, SOON, ERRED),
        lambda _: None,
        (200, {"Content-Length": 99}, b"{}"),
    ],
)
def test_a_fault_that_may_pass_is_tried_again(reply):
    with chat_server(reply, FINE) as server:
        assert ask(server.url) == FINE


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((429, SOON, {"error": {"code": "insufficient_quota"}}), "insufficient_quota"),
        ((429, SOON, {"error": {"code": None, "type": "insufficient_quota"}}), "HTTP 429"),
        ((503, {**SOON, "x-should-retry": "false"}, b""), "HTTP 503"),
        ((422, SOON, b""), "HTTP 422"),
        ({"error": {"code": 402, "message": "Add credits"}}, "Add credits"),
    ],
)
def test_a_fault_that_will_stay_is_named_at_once(reply, cause):
    with chat_server(reply, FINE) as server:
        assert cause in failure(ask, server.url).detail
    assert len(server.seen) == 1


def test_a_request_that_the_server_fails_takes_none_of_the_models_time():
    with chat_server((500, SOON, b"")) as server:
        endpoint = Endpoint(server.url)
        allowance = endpoint.allowance()
        failure(endpoint.complete, {}, allowance)
    assert (len(server.seen), allowance.seconds) == (5, 30)


def test_waiting_spends_the_allowance_for_waiting():
    with chat_server(busy("0.3"), FINE) as server:
        endpoint = Endpoint(server.url)
        allowance = endpoint.allowance()
        assert endpoint.complete({}, allowance) == FINE
    assert allowance.wait_seconds < 300
    assert allowance.seconds < 30


@pytest.mark.parametrize(
    "retry_after", ["3600", "9" * 400, formatdate(time.time() + 3600, usegmt=True)], ids="sld"
)
def test_a_long_retry_after_holds_back_every_check(retry_after):
    with chat_server(busy(retry_after), FINE) as server:
        endpoint = Endpoint(server.url)
        for _ in range(2):
            assert "--max-wait" in failure(endpoint.complete, {}, endpoint.allowance()).detail
    assert len(server.seen) == 1


@pytest.mark.parametrize("retry_after", [None, "soon", "-1"])
def test_without_a_usable_retry_after_it_backs_off(retry_after):
    with chat_server(busy(retry_after), FINE) as server:
        assert "--max-wait" in failure(lambda: ask(server.url, max_wait=0)).detail
    assert len(server.seen) == 1


def test_retries_are_bounded():
    with chat_server(busy("0")) as server:
        assert "HTTP 429" in failure(ask, server.url).detail
    assert len(server.seen) == 8


@pytest.mark.parametrize(
    "reply",
    [hang, trickle(b"HTTP/1.0 200 OK\r\nX: ", b"x"), trickle(b"HTTP/1.0 200 OK\r\n\r\n", b" ")],
)
def test_a_slow_server_times_out_however_it_trickles(reply):
    with chat_server(reply) as server:
        assert failure(lambda: ask(server.url, seconds=0.2)).code == "TIMEOUT"


def test_an_endless_reply_is_cut_off():
    with chat_server(trickle(b"HTTP/1.0 200 OK\r\n\r\n", b" " * 99_999)) as server:
        assert failure(ask, server.url).code == "OUTPUT_LIMIT"


@pytest.mark.parametrize(
    "reply",
    [b"<html>", b"\xff", b"[" * 100_000],
    ids=["page", "bytes", "deep"],
)
def test_a_broken_reply_is_an_adapter_error(reply):
    with chat_server(reply) as server:
        assert failure(ask, server.url).code == "ADAPTER_ERROR"
    assert len(server.seen) == 1


def test_a_closed_port_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert f"no reply from {address}" in failure(ask, f"http://{address}", None, 0).detail


@pytest.mark.parametrize("reply", [hang, busy("200")])
def test_cancel_ends_a_request_or_a_wait(reply):
    with chat_server(reply) as server, ThreadPoolExecutor() as pool:
        endpoint = Endpoint(server.url)
        pending = pool.submit(endpoint.complete, {}, endpoint.allowance())
        wait_until(lambda: server.seen)
        endpoint.cancel()
        assert failure(pending.result).code == "ABORTED"
        assert failure(endpoint.complete, {}, endpoint.allowance()).code == "ABORTED"
    assert len(server.seen) == 1
