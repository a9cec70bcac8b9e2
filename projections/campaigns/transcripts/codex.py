"""The output of `codex exec --json`: one thread, one turn, an event on each line."""

import re

from ....ledger.format.canonical import Json
from ..scenarios.forms import AgentResponse
from .observation import (
    CODEX_TOOL_ITEMS,
    NativeObservation,
    check_count,
    decoded,
    event_type,
    expect,
    observation,
    parsed,
    tool_attempts,
    valid_response,
)

PROVIDER = "codex-exec"
_OPENING = ("thread.started", "turn.started")
_ITEM_EVENTS = ("item.started", "item.updated", "item.completed")
_ENDINGS = ("turn.completed", "turn.failed")
_EVENTS = (*_OPENING, *_ITEM_EVENTS, *_ENDINGS, "error")
_ITEMS = ("agent_message", "reasoning", "plan_update", "todo_list", "error", *CODEX_TOOL_ITEMS)
_TRYING_AGAIN = re.compile(r"\b(re-?connecting|retrying)\b", re.IGNORECASE)
_MAX_LINE_BYTES = 131_072
_MAX_ID = 256


def parse_codex(raw: bytes) -> NativeObservation:
    """Return the native observation of one turn, or raise TranscriptError."""
    # Not splitlines: JSON strings may hold U+2028 and the like unescaped.
    lines = decoded(raw).rstrip("\r\n").split("\n")
    check_count(len(lines))
    events = [_event(line, f"line {number}") for number, line in enumerate(lines, 1)]
    answers = _answers(events)
    failed = _has_failed(events, answers)
    _check_order(events, failed)
    attempts = list(tool_attempts(events))
    response = None if failed or attempts else _response(events, answers)
    return observation(PROVIDER, raw, events, attempts, failed=failed, response=response)


def _event(line: str, where: str) -> Json:
    expect(line.strip(), "NATIVE_INVALID_JSONL", f"{where} is blank")
    too_long = f"{where} is longer than {_MAX_LINE_BYTES:,} bytes"
    expect(len(line.encode()) <= _MAX_LINE_BYTES, "NATIVE_INVALID_JSONL", too_long)
    event: Json = parsed(line, where)
    kind = event_type(event, _EVENTS, where)
    if kind == "thread.started":
        expect(_is_id(event.get("thread_id")), "NATIVE_INVALID_EVENT", f"{where} has no thread_id")
    if kind in _ITEM_EVENTS:
        item = event.get("item")
        expect(
            isinstance(item, dict) and _is_id(item.get("id")),
            "NATIVE_INVALID_EVENT",
            f"{where} has no item with an id of up to {_MAX_ID} characters",
        )
        unknown = f"{where} has the unknown item type {event['item'].get('type')!a:.80}"
        expect(event["item"].get("type") in _ITEMS, "NATIVE_UNKNOWN_ITEM", unknown)
    return event


def _is_id(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= _MAX_ID


def _is_notice(event: Json) -> bool:
    """Errors and warnings come at any time: a bad setting is reported before the turn starts."""
    kind = event["item"]["type"] if event["type"] in _ITEM_EVENTS else event["type"]
    return bool(kind == "error")


def _has_failed(events: list[Json], answers: dict[int, str]) -> bool:
    """A warning or a lost connection is got over only if an answer follows and the turn ends."""
    kinds = {event["type"] for event in events}
    errors = [str(event.get("message")) for event in events if event["type"] == "error"]
    if "turn.failed" in kinds or not all(map(_TRYING_AGAIN.search, errors)):
        return True
    notices = [number for number, event in enumerate(events, 1) if _is_notice(event)]
    recovered = "turn.completed" in kinds and max(answers, default=0) > max(notices, default=0)
    return bool(notices) and not recovered


def _check_order(events: list[Json], failed: bool) -> None:
    kinds = [event["type"] for event in events if not _is_notice(event)]
    endings = sum(kind in _ENDINGS for kind in kinds)
    expect(endings or failed, "NATIVE_MISSING_COMPLETION", "the turn never ends")
    expect(endings <= 1, "NATIVE_AMBIGUOUS_COMPLETION", "the turn ends more than once")
    last = not endings or events[-1]["type"] in _ENDINGS
    expect(last, "NATIVE_INVALID_SEQUENCE", "an event follows the end of the turn")
    in_order = all(
        kind == _OPENING[place] if place < len(_OPENING) else kind not in _OPENING
        for place, kind in enumerate(kinds)
    )
    opening = "thread.started and turn.started must come first, once each"
    expect(in_order, "NATIVE_INVALID_SEQUENCE", opening)


def _answers(events: list[Json]) -> dict[int, str]:
    """Return, by line number, the text of each completed message that is not commentary."""
    completed: set[str] = set()
    answers = {}
    for number, event in enumerate(events, 1):
        if event["type"] not in _ITEM_EVENTS:
            continue
        item, where = event["item"], f"line {number}"
        again = f"{where} repeats an item that was completed"
        expect(item["id"] not in completed, "NATIVE_DUPLICATE_ITEM", again)
        if event["type"] == "item.completed":
            completed.add(item["id"])
            if item["type"] == "agent_message" and _is_answer(item, where):
                answers[number] = item["text"]
    return answers


def _is_answer(message: Json, where: str) -> bool:
    expect(isinstance(message.get("text"), str), "NATIVE_INVALID_FINAL", f"{where} has no text")
    phase = message.get("phase")
    unknown = f"{where} has the unknown phase {phase!a:.80}"
    expect(phase in (None, "commentary", "final_answer"), "NATIVE_UNKNOWN_PHASE", unknown)
    return phase != "commentary"


def _response(events: list[Json], answers: dict[int, str]) -> AgentResponse:
    """After a lost connection the model answers again, and Codex keeps the later answer."""
    lost = max((n for n, event in enumerate(events, 1) if event["type"] == "error"), default=0)
    standing = [text for number, text in answers.items() if number > lost]
    expect(standing, "NATIVE_MISSING_FINAL", "the turn has no final message")
    expect(len(standing) == 1, "NATIVE_AMBIGUOUS_FINAL", "the turn has several final messages")
    return valid_response(parsed(standing[0], "the model's answer"))
