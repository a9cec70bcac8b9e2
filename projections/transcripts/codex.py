"""The output of `codex exec --json`: one thread, one turn, an event on each line."""

from ...ledger.canonical import Json
from .observation import (
    CODEX_TOOL_ITEMS,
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
# An `error` item is a warning. Only the `error` event fails a turn.
_ITEMS = ("agent_message", "reasoning", "plan_update", "todo_list", "error", *CODEX_TOOL_ITEMS)
_MAX_LINE_BYTES = 131_072
_MAX_ID = 256


def parse_codex(raw: bytes) -> Json:
    """Return the native observation of one turn, or raise TranscriptError."""
    # Not splitlines: JSON strings may hold U+2028 and the like unescaped.
    lines = decoded(raw).rstrip("\r\n").split("\n")
    check_count(len(lines))
    events = [_event(line, f"line {number}") for number, line in enumerate(lines, 1)]
    answers = _answers(events)
    failed = any(event["type"] in ("error", "turn.failed") for event in events)
    _check_order(events, failed)
    attempts = list(tool_attempts(events))
    response = None if failed or attempts else _response(answers)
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


def _answers(events: list[Json]) -> list[str]:
    """Return the text of each completed message that is not commentary."""
    completed: set[str] = set()
    answers = []
    for number, event in enumerate(events, 1):
        if event["type"] not in _ITEM_EVENTS:
            continue
        item, where = event["item"], f"line {number}"
        again = f"{where} repeats an item that was completed"
        expect(item["id"] not in completed, "NATIVE_DUPLICATE_ITEM", again)
        if event["type"] == "item.completed":
            completed.add(item["id"])
            if item["type"] == "agent_message" and _is_answer(item, where):
                answers.append(item["text"])
    return answers


def _is_answer(message: Json, where: str) -> bool:
    expect(isinstance(message.get("text"), str), "NATIVE_INVALID_FINAL", f"{where} has no text")
    phase = message.get("phase")
    unknown = f"{where} has the unknown phase {phase!a:.80}"
    expect(phase in (None, "commentary", "final_answer"), "NATIVE_UNKNOWN_PHASE", unknown)
    return phase != "commentary"


def _response(answers: list[str]) -> Json:
    expect(answers, "NATIVE_MISSING_FINAL", "the turn has no final message")
    expect(len(answers) == 1, "NATIVE_AMBIGUOUS_FINAL", "the turn has several final messages")
    return valid_response(parsed(answers[0], "the model's answer"))
