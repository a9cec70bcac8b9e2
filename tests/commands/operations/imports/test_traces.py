"""Tool calls from the files that real tools write."""

import json
from pathlib import Path

import pytest

from tests.samples import AFTER_THE_LOGS, SAMPLES

POLICY = ".kya/agents/bot/policy.json"


@pytest.fixture
def imported(kya):
    kya("init")
    return lambda file, *flags, code=0: (
        kya("import", SAMPLES / file, "--agent", "bot", "--json", *flags, code=code).json
    )


def detect(kya):
    asked = "--subject", "bot", "--policy", POLICY, "--now", AFTER_THE_LOGS
    return kya("detect", *asked, "--json", code=2).json


@pytest.mark.parametrize(
    ("file", "counts", "not_run", "unread"),
    [
        ("otel-genai.json", [6, 3, 2, 1], 1, 0),
        ("otel-genai-nocontent.jsonl", [2, 2, 0, 0], 0, 2),
        ("otel-openinference.json", [4, 2, 2, 0], 0, 0),
        ("mcp-2026-07-28.jsonl", [11, 7, 3, 1], 0, 0),
        ("mcp-2025-11-25.jsonl", [11, 7, 3, 1], 0, 0),
        ("inspect-mixed.eval", [2, 1, 1, 0], 0, 0),
    ],
)
def test_counts_agree_and_a_second_import_changes_nothing(
    kya, imported, file, counts, not_run, unread
):
    first = imported(file, "--tool-calls")
    assert first["counts"] == dict(zip(("calls", "ok", "error", "other"), counts, strict=True))
    assert (first["notRun"], first["unreadArguments"]) == (not_run, unread)
    again = imported(file.replace(".eval", ".json"), "--tool-calls")
    assert (again["status"], again["head"]) == ("repeated", first["head"])
    assert [run["counts"] for run in detect(kya)["runs"]] == [first["counts"]]


def test_a_request_that_got_no_span_is_a_finding(kya, imported):
    imported("otel-genai.json")
    assert "shell" in [finding["name"] for finding in detect(kya)["findings"]]


def test_a_file_never_verifies_whatever_class_it_is_given(kya, imported):
    imported("otel-genai-nocontent.jsonl", "--class", "independently_observed")
    kya("claim", "--subject", "bot", "--writes-with", "read_table", "--writes-with", "write_tag")
    kya("policy", "observer", POLICY, "assessor", "--class", "independently_observed")
    found = detect(kya)
    assert (found["status"], "sampled" in found["gaps"][0]) == ("UNVERIFIED", True)


def test_erasing_the_original_leaves_no_content_and_the_same_head(kya, imported):
    def holders():
        files = (path for path in Path(".kya").rglob("*") if path.is_file())
        return [path.name for path in files if b"jane@example.org" in path.read_bytes()]

    result = imported("otel-genai.json")
    assert holders() == [result["original"]]
    kya("erase", result["original"], "--reason", "on request")
    assert holders() == []
    kya("audit", "--head", result["head"])


def test_services_are_not_mixed_and_a_span_sent_twice_counts_once(imported, tmp_path):
    names = ("otel-genai.json", "otel-openinference.json", "otel-genai.json")
    (both := tmp_path / "both.jsonl").write_bytes(
        b"".join((SAMPLES / n).read_bytes() for n in names)
    )
    assert "mail-agent, revenue-analyst" in imported(both, code=1)["error"]["message"]
    assert imported(both, "--service", "revenue-analyst")["counts"]["calls"] == 6


def test_sql_that_inspect_moved_to_an_attachment_is_read(kya, imported, tmp_path):
    log = json.loads((SAMPLES / "inspect-mixed.json").read_bytes())
    sample = next(s for s in log["samples"] if any(e["event"] == "tool" for e in s["events"]))
    next(e for e in sample["events"] if e["event"] == "tool")["arguments"] = {
        "sql": "attachment://a"
    }
    sample["attachments"] = {"a": "DROP TABLE orders"}
    (edited := tmp_path / "edited.json").write_text(json.dumps(log))
    imported(edited, "--tool-calls")
    kya("claim", "--subject", "bot", "--reads-with", "lookup_order")
    assert [finding["kind"] for finding in detect(kya)["findings"]] == ["undeclared-write"]


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ('{"resourceSpans": []}', [], "no tool calls"),
        ('{"resourceSpans": [{"scopeSpans": [{"spans": [{}]}]}]}', [], "required field `traceId`"),
        ('{"from": "client", "at": "noon", "line": "{}"}', [], "not an ISO 8601 time"),
        ('{"from": "nobody", "at": "noon", "line": "{}"}', [], "client or server"),
        ("<testsuites/>", ["--tool-calls"], "records no tool calls"),
        ('{"resourceSpans": []}', ["--pass-rate", "1"], "does not take --pass-rate"),
        ("<testsuites/>", ["--class", "receiver_receipt"], "does not take --class"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(
    kya, imported, tmp_path, content, flags, cause
):
    (file := tmp_path / "bad").write_text(content)
    head = kya("head").out
    assert cause in imported(file, *flags, code=1)["error"]["message"]
    assert kya("head").out == head


@pytest.mark.parametrize("code", ['"2"', '"STATUS_CODE_ERROR"'])
def test_an_error_status_counts_in_each_spelling(imported, code):
    text = json.dumps(json.loads((SAMPLES / "otel-genai.json").read_text()))
    assert '"code": 2' in text
    Path("trace.json").write_text(text.replace('"code": 2', f'"code": {code}'))
    assert imported(Path("trace.json").absolute())["counts"]["error"] == 2
