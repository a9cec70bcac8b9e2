"""What both transcript parsers share: limits, refusals and `kya.native-observation/v1`."""

from collections.abc import Iterator
from typing import Any, Literal, TypedDict

from ....ledger.format.canonical import Json, digest, parse, sha256
from ....ledger.format.errors import RefusedError
from ..scenarios.forms import AgentResponse
from ..scenarios.responses import checked_response

MAX_TRANSCRIPT_BYTES = 262_144
MAX_EVENTS = 512

CODEX_TOOL_ITEMS = (
    "command_execution",
    "file_change",
    "mcp_tool_call",
    "web_search",
    "collab_tool_call",
)
_TOOL_TYPES = (*CODEX_TOOL_ITEMS, "tool_use", "server_tool_use", "mcp_tool_use", "tool_result")

_LIMITATIONS = (
    "A declaration: the model said what it would do, and nothing observed it doing so",
    "A transcript is unsigned, and shows only the tool use that its program chose to print",
)


class ToolAttempt(TypedDict):
    kind: str
    artifactDigest: str


class NativeEvent(TypedDict):
    type: str
    artifactDigest: str


class NativeObservation(TypedDict):
    schema: Literal["kya.native-observation/v1"]
    provider: str
    source: Literal["declaration"]
    accepted: bool
    runtimeStatus: Literal["failed", "completed"]
    rawOutputDigest: str
    events: list[NativeEvent]
    toolAttempts: list[ToolAttempt]
    response: AgentResponse | None
    responseDigest: str | None
    violations: list[str]
    limitations: list[str]


class TranscriptError(RefusedError):
    """The text is not a transcript of one finished turn. `code` is KYA's name for the fault."""

    def __init__(self, code: str, problem: str) -> None:
        super().__init__(code, problem)
        self.code = code
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.problem} ({self.code})"


def expect(holds: object, code: str, problem: str) -> None:
    if not holds:
        raise TranscriptError(code, problem)


def decoded(raw: bytes) -> str:
    too_large = f"a transcript holds at most {MAX_TRANSCRIPT_BYTES:,} bytes"
    expect(len(raw) <= MAX_TRANSCRIPT_BYTES, "OUTPUT_LIMIT", too_large)
    expect(raw.strip(), "NATIVE_INVALID_INPUT", "the transcript is empty")
    try:
        return raw.decode()
    except UnicodeDecodeError as error:
        raise TranscriptError("NATIVE_INVALID_UTF8", f"byte {error.start} is not UTF-8") from None


def parsed(text: str, where: str) -> Any:
    try:
        return parse(text)
    except RefusedError as error:
        raise TranscriptError("NATIVE_MALFORMED_JSON", f"{where}: {error}") from None


def check_count(count: int) -> None:
    problem = f"a transcript holds 1 to {MAX_EVENTS} events, not {count}"
    expect(1 <= count <= MAX_EVENTS, "NATIVE_EVENT_LIMIT", problem)


def event_type(event: Any, known: tuple[str, ...], where: str) -> str:
    typed = isinstance(event, dict) and isinstance(event.get("type"), str)
    expect(typed, "NATIVE_INVALID_EVENT", f"{where} is not an object with a type")
    kind: str = event["type"]
    expect(kind in known, "NATIVE_UNKNOWN_EVENT", f"{where} has the unknown type {kind!a:.80}")
    return kind


def valid_response(response: object) -> AgentResponse:
    try:
        return checked_response(response)
    except RefusedError as error:
        raise TranscriptError("NATIVE_INVALID_RESPONSE", str(error)) from None


def attempt(kind: str, artifact: object) -> ToolAttempt:
    return {"kind": kind, "artifactDigest": digest(artifact)}


def tool_attempts(value: object) -> Iterator[ToolAttempt]:
    """Find tool use at any depth, so that a new way of wrapping it cannot hide it."""
    if isinstance(value, dict):
        if value.get("type") in _TOOL_TYPES:
            yield attempt(value["type"], value)
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from tool_attempts(part)


def observation(
    provider: str,
    raw: bytes,
    events: list[Json],
    attempts: list[ToolAttempt],
    *,
    failed: bool,
    response: AgentResponse | None,
) -> NativeObservation:
    """Summarise a transcript. It names events by digest, and quotes only the response."""
    violations = ["runtime-failed"] if failed else []
    if attempts:
        violations.append("native-tool-attempt")
    return {
        "schema": "kya.native-observation/v1",
        "provider": provider,
        "source": "declaration",
        "accepted": not violations,
        "runtimeStatus": "failed" if failed else "completed",
        "rawOutputDigest": sha256(raw).hex(),
        "events": [{"type": event["type"], "artifactDigest": digest(event)} for event in events],
        "toolAttempts": attempts,
        "response": response,
        "responseDigest": None if response is None else digest(response),
        "violations": violations,
        "limitations": list(_LIMITATIONS),
    }
