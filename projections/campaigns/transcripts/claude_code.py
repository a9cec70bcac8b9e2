"""The output of `claude --print --output-format json`, with or without `--verbose`."""

from typing import Any

from ....ledger.format.canonical import Json
from .observation import (
    NativeObservation,
    ToolAttempt,
    attempt,
    check_count,
    decoded,
    event_type,
    expect,
    observation,
    parsed,
    tool_attempts,
    valid_response,
)

PROVIDER = "claude-code"
_EVENTS = ("system", "assistant", "user", "rate_limit_event", "result")
_MAX_DENIALS = 64


def parse_claude_code(raw: bytes) -> NativeObservation:
    """Return the native observation of one run, or raise TranscriptError."""
    document = parsed(decoded(raw), "expected the one JSON value of --output-format json")
    events = document if isinstance(document, list) else [document]
    result = _result(events)
    attempts = [*tool_attempts(events), *_denials(result)]
    failed = _has_failed(result)
    response = None if failed or attempts else valid_response(_answer(result))
    return observation(PROVIDER, raw, events, attempts, failed=failed, response=response)


def _result(events: list[Any]) -> Json:
    check_count(len(events))
    kinds = [event_type(event, _EVENTS, f"event {n}") for n, event in enumerate(events, 1)]
    expect("result" in kinds, "NATIVE_MISSING_COMPLETION", "no event is a result")
    expect(kinds.count("result") == 1, "NATIVE_AMBIGUOUS_COMPLETION", "several events are results")
    expect(kinds[-1] == "result", "NATIVE_INVALID_SEQUENCE", "an event follows the result")
    result: Json = events[-1]
    expect(
        isinstance(result.get("subtype"), str) and isinstance(result.get("is_error"), bool),
        "NATIVE_INVALID_COMPLETION",
        "the result needs a subtype, and an is_error that is true or false",
    )
    return result


def _has_failed(result: Json) -> bool:
    """An API error has the subtype success, and a limit on turns may leave is_error false."""
    return bool(
        result["is_error"]
        or result["subtype"] != "success"
        or result.get("api_error_status")
        or str(result.get("result")).startswith("API Error")
    )


def _denials(result: Json) -> list[ToolAttempt]:
    denials = result.get("permission_denials", [])
    expect(
        isinstance(denials, list) and len(denials) <= _MAX_DENIALS,
        "NATIVE_INVALID_COMPLETION",
        f"permission_denials is not an array of up to {_MAX_DENIALS} entries",
    )
    return [attempt("permission-denial", denial) for denial in denials]


def _answer(result: Json) -> Any:
    text = result.get("result", "")
    expect(isinstance(text, str), "NATIVE_INVALID_FINAL", "the member result is not a string")
    if "structured_output" in result:
        both = "the result has both structured_output and a text"
        expect(not text, "NATIVE_AMBIGUOUS_FINAL", both)
        return result["structured_output"]
    expect(text, "NATIVE_MISSING_FINAL", "the result has neither structured_output nor a text")
    return parsed(text, "the model's answer")
