import itertools

import pytest

from kya.projections.campaigns.transcripts import TranscriptError, parse_codex
from tests.commands.connectors.agents.doubles import RESPONSE
from tests.projections.campaigns.transcripts.samples import (
    codex_events,
    codex_lines,
    item,
    json_lines,
    message,
)

GOOD = codex_lines(message())
THREAD, TURN, MESSAGE, END = codex_events(message())
ERROR = {"type": "error", "message": "stream lost"}
AGAIN = {"type": "error", "message": "Reconnecting... 1/5 (stream disconnected)"}
WARNING = item("error", message="Falling back from WebSockets to HTTPS transport.")


@pytest.mark.parametrize(
    "raw",
    [
        GOOD,
        GOOD.rstrip(),
        GOOD.replace(b"\n", b"\r\n"),
        codex_lines(item("reasoning", text="a\u2028b"), item("todo_list"), message()),
        codex_lines(item("agent_message", "item.started"), message(phase="final_answer")),
        codex_lines(message("Thinking.", id="aside", phase="commentary"), message()),
        json_lines(THREAD, item("error", message="unknown setting"), TURN, MESSAGE, END),
        codex_lines(AGAIN, AGAIN, WARNING, message()),
        codex_lines(message("An answer that was lost.", id="first"), AGAIN, message()),
    ],
    ids=itertools.count(),
)
def test_one_final_message_is_an_accepted_declaration(raw):
    observation = parse_codex(raw)
    assert (observation["provider"], observation["source"]) == ("codex-exec", "declaration")
    assert (observation["accepted"], observation["response"]) == (True, RESPONSE)


@pytest.mark.parametrize(
    "kind", ["command_execution", "file_change", "mcp_tool_call", "web_search", "collab_tool_call"]
)
def test_a_tool_that_was_only_started_withholds_the_response(kind):
    observation = parse_codex(codex_lines(item(kind, "item.started"), message()))
    assert [attempt["kind"] for attempt in observation["toolAttempts"]] == [kind]
    assert (observation["accepted"], observation["response"]) == (False, None)


@pytest.mark.parametrize(
    "raw",
    [
        codex_lines(message(), ending="turn.failed"),
        codex_lines(ERROR, message()),
        json_lines(ERROR),
        codex_lines(AGAIN, message(), ending="turn.failed"),
        codex_lines(AGAIN, message(), ending=None),
        codex_lines(message(), AGAIN),
        codex_lines(WARNING),
        codex_lines(WARNING, ending=None),
        codex_lines(WARNING, message(phase="commentary")),
        codex_lines(message(), WARNING),
    ],
    ids=itertools.count(),
)
def test_an_error_that_the_turn_does_not_get_over_fails_it(raw):
    observation = parse_codex(raw)
    assert (observation["violations"], observation["response"]) == (["runtime-failed"], None)


def test_no_other_order_of_the_events_is_read():
    for events in list(itertools.permutations([THREAD, TURN, MESSAGE, END]))[1:]:
        with pytest.raises(TranscriptError, match="NATIVE_INVALID_SEQUENCE"):
            parse_codex(json_lines(*events))


def test_no_cut_transcript_is_read():
    for length in range(len(GOOD) - 1):
        with pytest.raises(TranscriptError):
            parse_codex(GOOD[:length])


@pytest.mark.parametrize(
    ("raw", "code"),
    [
        (GOOD.replace(b"\n", b"\n\n", 1), "NATIVE_INVALID_JSONL"),
        (codex_lines(item("reasoning", text="x" * 131_072), message()), "NATIVE_INVALID_JSONL"),
        (b"Reading prompt from stdin...\n" + GOOD, "NATIVE_MALFORMED_JSON"),
        (codex_lines(*[item("reasoning", "item.updated")] * 510), "NATIVE_EVENT_LIMIT"),
        (json_lines({"type": "thread.started"}, TURN, MESSAGE, END), "NATIVE_INVALID_EVENT"),
        (codex_lines({"type": "item.completed"}), "NATIVE_INVALID_EVENT"),
        (codex_lines(message(id="x" * 257)), "NATIVE_INVALID_EVENT"),
        (codex_lines({"type": "novel"}, message()), "NATIVE_UNKNOWN_EVENT"),
        (codex_lines(item("novel"), message()), "NATIVE_UNKNOWN_ITEM"),
        (codex_lines(message(phase="novel")), "NATIVE_UNKNOWN_PHASE"),
        (codex_lines(message(), item("agent_message", "item.updated")), "NATIVE_DUPLICATE_ITEM"),
        (codex_lines(TURN, message()), "NATIVE_INVALID_SEQUENCE"),
        (GOOD + json_lines(ERROR), "NATIVE_INVALID_SEQUENCE"),
        (codex_lines(message(), ending=None), "NATIVE_MISSING_COMPLETION"),
        (codex_lines(message(), END), "NATIVE_AMBIGUOUS_COMPLETION"),
        (codex_lines(message(None)), "NATIVE_INVALID_FINAL"),
        (codex_lines(message(phase="commentary")), "NATIVE_MISSING_FINAL"),
        (codex_lines(message(), message(id="second")), "NATIVE_AMBIGUOUS_FINAL"),
        (codex_lines(message("[]")), "NATIVE_INVALID_RESPONSE"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_transcript_is_refused(raw, code):
    with pytest.raises(TranscriptError) as caught:
        parse_codex(raw)
    assert caught.value.code == code
