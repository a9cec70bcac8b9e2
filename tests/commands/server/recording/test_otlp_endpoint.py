"""`kya record --otlp`, and the same protobuf as a file."""

import gzip
import json
import os
import signal
import subprocess
from base64 import b64encode
from itertools import permutations
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from kya.commands.connectors.recorders.arguments import SqlReading
from kya.commands.connectors.recorders.otlp import arriving, files
from kya.commands.connectors.recorders.otlp.spans import spans_in, spans_of_json
from kya.commands.connectors.recorders.trace import Trace
from tests.commands.connectors.agents.doubles import chat_server
from tests.commands.server.recording.listeners import recording, status_of, stored
from tests.samples import SAMPLES

PROTOBUF, GZIP = {"Content-Type": "application/x-protobuf"}, {"Content-Encoding": "gzip"}
WRITE, READ = "DELETE FROM shop.orders WHERE who = 'jane'", "SELECT 1"
ANY_TIME = "9999"
AGENTS_PYTHON = os.environ.get("KYA_TRACED_AGENT_PYTHON")


def span(number, parent, attributes, trace=1, at=1_700_000_000):
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        **({"parentSpanId": f"{parent:016x}"} if parent else {}),
        "startTimeUnixNano": f"{at + number}000000000",
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    }


def ran(number, parent, sql, more=(), **place):
    named = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "query"}
    given = {"gen_ai.tool.call.arguments": json.dumps({"sql": sql})} if sql else {}
    return span(
        number, parent, {**named, "gen_ai.tool.call.id": "c", **given, **dict(more)}, **place
    )


def asked(number, parent, sql, **place):
    part = {"type": "tool_call", "id": "c", "name": "query", "arguments": {"sql": sql}}
    messages = json.dumps([{"parts": [part]}])
    return span(number, parent, {"gen_ai.output.messages": messages}, **place)


def as_json(*spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


def as_protobuf(*spans):
    spans = [
        {k: b64encode(bytes.fromhex(v)).decode() if k.endswith("Id") else v for k, v in s.items()}
        for s in spans
    ]
    return ParseDict(json.loads(as_json(*spans)), ExportTraceServiceRequest()).SerializeToString()


def calls_that_ran(trace):
    ends = {end["n"]: end["outcome"] for end in trace.outcomes}
    calls = [(c["tool"], c["writes"], c["datasets"], ends.get(c["n"], "")) for c in trace.calls]
    return sorted(call for call in calls if call[-1] != "not-run")


def test_every_encoding_is_taken_and_a_batch_sent_again_counts_once(detect):
    request, call = asked(2, 1, WRITE), ran(3, 1, None)
    with recording("--otlp") as url:
        assert status_of(url, as_json(request)) == 200
        assert status_of(url, gzip.compress(as_json(call)), GZIP) == 200
        assert status_of(url, as_protobuf(call), PROTOBUF) == 200
        assert status_of(url, gzip.compress(as_protobuf(request, call)), PROTOBUF | GZIP) == 200
    found = detect()
    assert found["runs"][0]["counts"] == {"calls": 1, "ok": 1, "error": 0, "other": 0}
    assert [each["kind"] for each in found["findings"]] == ["undeclared-write"]
    assert b"jane" not in stored()


@pytest.mark.parametrize(
    ("flags", "gap"), [([], "own side"), (["--class", "boundary_observed"], "may be sampled")]
)
@pytest.mark.thorough
def test_traces_never_show_an_absence(detect, flags, gap):
    with recording("--otlp", *flags) as url:
        status_of(url, as_json(ran(1, None, READ)))
    found = detect()
    assert (found["status"], gap in found["gaps"][0]) == ("UNVERIFIED", True)


def test_a_bad_batch_is_refused_whole_and_is_a_gap(detect):
    good = ran(1, None, READ)
    with recording("--otlp") as url:
        for status, *request in [
            (400, b"{cut"),
            (400, b"[" * 100_000),
            (400, as_protobuf(good)[:-3], PROTOBUF),
            (400, gzip.compress(as_json(good))[:-3], GZIP),
            (400, as_json(good, {"spanId": 7})),
            (400, as_json(good, ran(2, 1, READ, at=99_000_000_000))),
            (413, gzip.compress(b" " * (33 << 20), 1), GZIP),
            (413, None, {"Content-Length": str(33 << 20)}),
            (415, as_json(good), {"Content-Type": "text/plain"}),
        ]:
            assert status_of(url, *request) == status
    found = detect()
    assert found["runs"][0]["counts"]["calls"] == 0
    assert any("a batch of spans was refused" in gap for gap in found["gaps"])


@pytest.mark.thorough
def test_failing_closed_accepts_a_batch_only_once_the_ledger_holds_it(detect):
    with recording("--otlp", "--fail-closed", ending=signal.SIGKILL) as url:
        assert status_of(url, as_json(asked(2, 1, READ))) == 200
        assert status_of(url, as_json(ran(3, 1, READ))) == 200
    assert detect()["runs"][0]["counts"] == {"calls": 1, "ok": 1, "error": 0, "other": 0}


@pytest.mark.parametrize("pause", [0, arriving.WAIT_SECONDS])
def test_the_spans_of_one_call_are_one_call_in_any_order_and_however_late(pause):
    over_mcp = {"mcp.method.name": "tools/call", "error.type": "denied"}
    spans = span(1, None, {}), asked(2, 1, WRITE), ran(3, 1, None), ran(4, 3, READ, over_mcp)
    for order in permutations(spans):
        live = arriving.ArrivingSpans(trace := Trace(SqlReading()), None)
        for place, each in enumerate(order):
            live.add(spans_of_json(as_json(each)), place * pause, ANY_TIME)
            live.record((place + 1) * pause)
        live.record()
        assert calls_that_ran(trace) == [("query", True, ["shop.orders"], "error")]


@pytest.mark.parametrize(
    "sample",
    sorted([*SAMPLES.glob("otel-*.json*"), *SAMPLES.glob("otlp/*")]),
    ids=lambda path: path.name,
)
def test_span_by_span_gives_the_calls_that_the_file_gives(sample):
    service = next(spans_in(sample)).service
    files.read(sample, whole := Trace(SqlReading()), service)
    live = arriving.ArrivingSpans(trace := Trace(SqlReading()), service)
    for each in spans_in(sample):
        live.add([each], 0, ANY_TIME)
        live.record()
    assert calls_that_ran(trace) == calls_that_ran(whole)
    assert trace.total >= whole.total > 0


def test_spans_that_make_room_for_newer_ones_are_recorded_first_and_once(monkeypatch):
    monkeypatch.setattr(arriving, "_KEPT_SPANS", 4)
    live = arriving.ArrivingSpans(trace := Trace(SqlReading()), None)
    for number in [*range(1, 21)] * 2:
        live.add(spans_of_json(as_json(ran(2, 1, READ, trace=number))), 0, ANY_TIME)
    live.record()
    assert trace.total == 20


def test_a_protobuf_file_is_the_same_run_as_its_json(kya):
    spans = asked(2, 1, WRITE), ran(3, 1, None)
    framed = b"".join(len(each).to_bytes(4) + each for each in map(as_protobuf, spans))

    def imported(content, **expected):
        Path("traces").write_bytes(content)
        return kya("import", "traces", "--agent=bot", "--agent-version=1", "--json", **expected)

    kya("init")
    assert imported(as_protobuf(*spans)).json["counts"]["ok"] == 1
    assert imported(framed).json["status"] == "repeated"
    assert imported(b"\n" + as_json(*spans)).json["status"] == "repeated"
    for whole in framed, as_protobuf(*spans):
        assert "cut short" in imported(whole[:-5], code=1).err


@pytest.mark.thorough
def test_a_real_agent_with_the_real_exporter(detect, tmp_path):
    if not AGENTS_PYTHON:
        pytest.skip("KYA_TRACED_AGENT_PYTHON is not set")

    def turn(**message):
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
        return {"id": "r", "model": "scripted", "created": 1, "choices": [choice]}

    functions = [{"name": "query", "arguments": json.dumps({"sql": s})} for s in (READ, WRITE)]
    calls = [{"id": f"c{n}", "type": "function", "function": f} for n, f in enumerate(functions)]
    with (
        chat_server(turn(tool_calls=calls), turn(content="Done.")) as model,
        recording("--otlp") as url,
    ):
        environment = {
            "HOME": str(tmp_path),
            "OPENAI_API_KEY": "dummy",
            "OPENAI_BASE_URL": model.url,
            "HTTPS_PROXY": model.url.removesuffix("/v1"),  # which refuses, and notes, any upload
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": url,
            "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        }
        agent = [AGENTS_PYTHON, Path(__file__).with_name("traced_agent.py")]
        done = subprocess.run(agent, env=environment, capture_output=True, text=True)
    assert (done.stdout, len(model.seen)) == ("Done.\n", 2), done.stderr
    found = detect()
    assert found["runs"][0]["counts"] == {"calls": 2, "ok": 1, "error": 1, "other": 0}
    assert [each["kind"] for each in found["findings"]] == ["undeclared-write"]
