"""The corners of JSON-RPC that could hide a call."""

import json

import pytest

from kya.commands.connectors.recorders.arguments import SqlReading
from kya.commands.connectors.recorders.mcp import McpObserver
from kya.commands.connectors.recorders.trace import Trace
from kya.commands.operations.runtime import proxy
from tests.ledger.support import NOW


def call(request, name="a", **params):
    return {"id": request, "method": "tools/call", "params": {"name": name, **params}}


def followed(*messages):
    trace = Trace(SqlReading())
    observer = McpObserver(trace)
    for side, message in messages:
        observer.see(
            side, message if isinstance(message, bytes) else json.dumps(message).encode(), NOW
        )
    outcomes = {end["n"]: end["outcome"] for end in trace.outcomes}
    return [(each["tool"], outcomes.get(each["n"])) for each in trace.calls], bool(trace.faults)


def test_a_batch_a_call_without_an_id_and_ids_of_two_types():
    unanswerable = {"method": "tools/call", "params": {"name": "c"}}
    replies = [{"id": "1", "error": {}}, {"id": 1, "result": {}}]
    found = followed(("client", [call(1), call("1", "b"), unanswerable]), ("server", replies))
    assert found == ([("a", "ok"), ("b", "error"), ("c", None)], False)


def test_the_servers_own_request_is_no_reply():
    asked = {"id": 1, "method": "elicitation/create"}
    found = followed(("client", call(1)), ("server", asked), ("client", {"id": 1, "result": {}}))
    assert found == ([("a", None)], False)


def test_a_repeat_with_other_arguments_is_another_call():
    paused = ("server", {"id": 1, "result": {"resultType": "input_required"}})
    again = call(2, arguments={"sql": "DROP TABLE a"}, requestState="x")
    assert len(followed(("client", call(1)), paused, ("client", again))[0]) == 2


def test_a_task_is_not_yet_a_success():
    found = followed(("client", call(1)), ("server", {"id": 1, "result": {"task": {}}}))
    assert found[0] == [("a", "deferred")]


@pytest.mark.parametrize(
    "line",
    [
        b"3",
        b"{}",
        b"[" * 100_000,
        b'{"method":"tools/call"}',
        b'{"result":\r{}\r}',
        call(1, name=3),
        call([]),
    ],
    ids=lambda line: str(line)[:30],
)
def test_what_is_not_understood_is_a_fault(line):
    assert followed(("client", line))[1]


def test_lines_are_put_together_and_one_past_the_limit_is_not_kept(monkeypatch):
    monkeypatch.setattr(proxy, "MAX_LINE_BYTES", 4)
    lines = proxy._Lines()
    chunks = [b"ab", b"c\nd\nmuch too", b" long\nend", b""]
    assert [line for chunk in chunks for line in lines.feed(chunk)] == [
        b"abc\n",
        b"d\n",
        b"?",
        b"end",
    ]
