"""Requests, tool spans and MCP spans in OTLP/JSON, joined into calls."""

import json
from pathlib import Path

import pytest

from tests.samples import SAMPLES

NOW = "2026-12-29T15:30:00.000Z"
POLICY = ".kya/agents/a/policy.json"
DROP, SELECT = {"sql": "DROP TABLE shop.orders"}, {"sql": "SELECT 1 FROM shop.orders"}
MCP = {"mcp.method.name": "tools/call"}


@pytest.fixture
def imported(kya):
    kya("init", "--now", NOW)

    def run(file, *flags, code=0):
        build = "--agent", "a", "--agent-version", "1"
        return kya("import", file, *build, *flags, "--json", "--now", NOW, code=code).json

    return run


def findings(kya):
    kya("claim", "--subject", "a@1", "--reads-with", "run_query", "--now", NOW)
    asked = "--subject", "a@1", "--policy", POLICY, "--now", NOW
    return {each["kind"] for each in kya("detect", *asked, "--json", code=None).json["findings"]}


def pairs(attributes):
    texts = {key: v if isinstance(v, str) else json.dumps(v) for key, v in attributes.items() if v}
    return [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()]


def span(number, attributes, parent=None, trace="t", service="bot", **members):
    written = {
        "traceId": trace,
        "spanId": f"s{number}",
        "parentSpanId": f"s{parent}" if parent else "",
        "startTimeUnixNano": str((1798449300 + number) * 10**9),
        "attributes": pairs(attributes),
    }
    resource = {"attributes": pairs({"service.name": service})}
    return {"resource": resource, "scopeSpans": [{"spans": [written | members]}]}


def tool(number, call_id=None, arguments=None, name="run_query", more=None, **where):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": arguments,
    }
    return span(number, attributes | (more or {}), **where)


def chat(number, *parts, operation="chat", **where):
    messages = [{"role": "assistant", "parts": parts}]
    found = {"gen_ai.operation.name": operation, "gen_ai.output.messages": messages}
    return span(number, found, **where)


def ask(call_id, arguments, name="run_query"):
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}


def saved(*batches):
    Path("trace.json").write_text(json.dumps({"resourceSpans": batches}))
    return "trace.json"


@pytest.mark.parametrize(
    ("name", "calls", "not_run", "found"),
    [
        ("blocked-call", (1, 1, 0, 0), 1, {"undeclared-write"}),
        ("args-on-model-span", (1, 1, 0, 0), 0, {"undeclared-write"}),
        ("server-tool", (2, 1, 0, 1), 0, {"undeclared-tool"}),
        ("mcp-twice", (1, 1, 0, 0), 0, set()),
        ("pydantic-ai-fastmcp", (1, 1, 0, 0), 0, set()),
        ("array-of-exports", (2, 2, 0, 0), 0, {"undeclared-tool"}),
        ("tempo-batches", (2, 1, 1, 0), 0, {"undeclared-tool"}),
    ],
)
def test_each_exporters_file(kya, imported, name, calls, not_run, found):
    result = imported(SAMPLES / "otlp" / f"{name}.json")
    assert result["counts"] == dict(zip(("calls", "ok", "error", "other"), calls, strict=True))
    assert (result["notRun"], findings(kya)) == (not_run, found)


# Each holds one DROP. The numbers are the calls that ran, and the requests that did not.
JOINED = {
    "no ids": ([chat(1, ask(None, DROP), ask(None, SELECT)), tool(2, None, SELECT)], 1, 1),
    "ids only on requests": ([chat(1, ask("1", DROP), ask("2", SELECT)), tool(2)], 1, 1),
    "other ids": ([chat(1, ask("1", DROP)), tool(2, "2", SELECT)], 1, 1),
    "an id used again": ([chat(1, ask("0", DROP)), chat(2, ask("0", SELECT)), tool(3, "0")], 1, 1),
    "rewritten arguments": ([chat(1, ask("1", DROP)), tool(2, "1", SELECT)], 1, 0),
    "separate traces": ([chat(1, ask("1", DROP)), tool(2, "1", trace="u")], 1, 0),
    "another run's id": ([chat(1, ask("1", DROP)), tool(2, "1", SELECT, trace="u")], 1, 1),
    "nested chats": ([chat(1, ask("1", DROP)), chat(2, ask("1", DROP), parent=1)], 0, 1),
    "only the agent's span": ([chat(1, ask("1", DROP), operation="invoke_agent")], 0, 1),
    "the agent's span too": (
        [chat(1, ask("1", DROP), operation="invoke_agent"), chat(2, ask("1", DROP), parent=1)],
        0,
        1,
    ),
    "an MCP client and server": (
        [
            tool(1),
            tool(2, more=MCP, parent=1),
            span(3, {}, parent=2),
            tool(4, None, DROP, more=MCP, parent=3, service="warehouse"),
        ],
        1,
        0,
    ),
    "an MCP span that names no tool": (
        [span(1, MCP), tool(2, None, DROP, more=MCP, parent=1), span(3, MCP, parent=2)],
        1,
        0,
    ),
    "two MCP calls in one tool": (
        [tool(1), tool(2, None, SELECT, more=MCP, parent=1), tool(3, "", DROP, more=MCP, parent=1)],
        2,
        0,
    ),
    "a tool that calls itself": ([tool(1, "1", SELECT), tool(2, "2", DROP, parent=1)], 2, 0),
    "an MCP span alone": (
        [span(1, {**MCP, "gen_ai.tool.call.arguments": DROP}, name="tools/call run_query")],
        1,
        0,
    ),
    "parents in a circle": (
        [tool(1, None, DROP, more=MCP, parent=2), tool(2, None, SELECT, more=MCP, parent=1)],
        2,
        0,
    ),
}


@pytest.mark.parametrize(("batches", "ran", "not_run"), JOINED.values(), ids=JOINED)
def test_a_write_is_found_and_counted_once_in_any_order(kya, imported, batches, ran, not_run):
    result = imported(saved(*batches))
    assert (result["counts"]["calls"], result["notRun"]) == (ran, not_run)
    assert imported(saved(*reversed(batches)))["status"] == "repeated"
    assert findings(kya) == {"undeclared-write"}


@pytest.mark.parametrize(("inner", "calls"), [("query", 1), ("run_query", 1), ("purge", 2)])
def test_an_mcp_span_is_its_parents_call_only_if_it_names_that_tool(imported, inner, calls):
    failed = {**MCP, "error.type": "tool_error"}
    result = imported(saved(tool(1), tool(2, name=inner, more=failed, parent=1)))
    assert (result["counts"]["calls"], result["counts"]["error"]) == (calls, 1)


def test_an_mcp_server_can_be_the_chosen_service(imported):
    file = saved(tool(1), tool(2, more=MCP, parent=1, service="warehouse"))
    assert imported(file, "--service", "warehouse")["counts"]["calls"] == 1


@pytest.mark.parametrize(("answer", "outcome"), [({"hits": 2}, "ok"), ({"error": "x"}, "error")])
def test_a_providers_tool_ends_as_its_answer_says(imported, answer, outcome):
    call = {"type": "server_tool_call", "id": "1", "name": "web_search"}
    answered = {"type": "server_tool_call_response", "id": "1", "server_tool_call_response": answer}
    assert imported(saved(chat(1, call, answered)))["counts"][outcome] == 1


def test_output_that_was_cut_short_is_said_to_be(imported):
    cut = span(1, {"gen_ai.output.messages": '[{"parts": [{"type": "tool_call", "na'})
    assert any("cut short" in note for note in imported(saved(cut, tool(2)))["notes"])


def test_tempos_earlier_name_for_scopes_in_an_array(imported):
    text = (SAMPLES / "otlp" / "tempo-batches.json").read_text()
    Path("t.json").write_text(f"[{text.replace('scopeSpans', 'instrumentationLibrarySpans')}]")
    assert imported("t.json")["counts"]["calls"] == 2


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        (7, "batch 1"),
        (tool(1, startTimeUnixNano=None), "has no startTimeUnixNano"),
        (tool(1, startTimeUnixNano="noon"), "the time of the span s1"),
        (tool(1, status="error"), "status"),
        (chat(1, "hello"), "the output of s1"),
    ],
)
def test_a_misshapen_span_is_refused_by_name(imported, batch, cause):
    assert cause in imported(saved(batch), code=1)["error"]["message"]
