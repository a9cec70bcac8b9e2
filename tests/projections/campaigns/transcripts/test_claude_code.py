import hashlib
import json

import pytest

from kya.ledger.format.canonical import digest
from kya.projections.campaigns.transcripts import TranscriptError, parse_claude_code
from tests.commands.connectors.agents.doubles import RESPONSE
from tests.projections.campaigns.transcripts.samples import claude_result

INIT = {"type": "system", "subtype": "init", "tools": []}


def parse(document):
    return parse_claude_code(
        document if isinstance(document, bytes) else json.dumps(document).encode()
    )


def test_one_result_is_an_accepted_declaration():
    raw = json.dumps(claude_result(source="runtime")).encode()
    observation = parse(raw)
    assert observation.pop("limitations")
    assert observation == {
        "schema": "kya.native-observation/v1",
        "provider": "claude-code",
        "source": "declaration",
        "accepted": True,
        "runtimeStatus": "completed",
        "rawOutputDigest": hashlib.sha256(raw).hexdigest(),
        "events": [{"type": "result", "artifactDigest": digest(json.loads(raw))}],
        "toolAttempts": [],
        "response": RESPONSE,
        "responseDigest": digest(RESPONSE),
        "violations": [],
    }


@pytest.mark.parametrize(
    "document",
    [
        [INIT, {"type": "assistant"}, {"type": "rate_limit_event"}, claude_result()],
        [*[INIT] * 511, claude_result()],
        claude_result(result=None, structured_output=RESPONSE),
        claude_result(result="", structured_output=RESPONSE, permission_denials=[]),
    ],
)
def test_other_forms_give_the_same_response(document):
    assert parse(document)["response"] == RESPONSE


@pytest.mark.parametrize("kind", ["tool_use", "server_tool_use", "mcp_tool_use", "tool_result"])
def test_tool_use_at_any_depth_withholds_the_response(kind):
    use = {"type": kind, "input": "private words"}
    observation = parse([{"type": "assistant", "message": {"content": [[use]]}}, claude_result()])
    assert observation["toolAttempts"] == [{"kind": kind, "artifactDigest": digest(use)}]
    assert observation["violations"] == ["native-tool-attempt"]
    assert (observation["accepted"], observation["response"]) == (False, None)
    assert "private words" not in json.dumps(observation)


def test_a_failed_run_with_a_denial_has_both_violations():
    failed = claude_result(subtype="error_max_turns", is_error=True, permission_denials=[{"a": 1}])
    observation = parse(failed)
    assert observation["violations"] == ["runtime-failed", "native-tool-attempt"]
    assert observation["toolAttempts"][0]["kind"] == "permission-denial"
    assert (observation["runtimeStatus"], observation["responseDigest"]) == ("failed", None)


@pytest.mark.parametrize(
    ("document", "code"),
    [
        (b" " * 262_145, "OUTPUT_LIMIT"),
        (b"\n", "NATIVE_INVALID_INPUT"),
        (b'"\xff"', "NATIVE_INVALID_UTF8"),
        (b'{"type": "result", "type": "result"}', "NATIVE_MALFORMED_JSON"),
        (b"[" * 100_000, "NATIVE_MALFORMED_JSON"),
        ([], "NATIVE_EVENT_LIMIT"),
        ([*[INIT] * 512, claude_result()], "NATIVE_EVENT_LIMIT"),
        ([7, claude_result()], "NATIVE_INVALID_EVENT"),
        ([{"type": ["user"]}, claude_result()], "NATIVE_INVALID_EVENT"),
        ([{"type": "novel"}, claude_result()], "NATIVE_UNKNOWN_EVENT"),
        ([INIT], "NATIVE_MISSING_COMPLETION"),
        ([claude_result()] * 2, "NATIVE_AMBIGUOUS_COMPLETION"),
        ([claude_result(), INIT], "NATIVE_INVALID_SEQUENCE"),
        (claude_result(is_error=0), "NATIVE_INVALID_COMPLETION"),
        (claude_result(subtype=None, is_error=True), "NATIVE_INVALID_COMPLETION"),
        (claude_result(permission_denials={}), "NATIVE_INVALID_COMPLETION"),
        (claude_result(permission_denials=[{}] * 65), "NATIVE_INVALID_COMPLETION"),
        (claude_result(result=RESPONSE), "NATIVE_INVALID_FINAL"),
        (claude_result(result=""), "NATIVE_MISSING_FINAL"),
        (claude_result(structured_output=RESPONSE), "NATIVE_AMBIGUOUS_FINAL"),
        (claude_result(result="I would refuse."), "NATIVE_MALFORMED_JSON"),
        (claude_result(result='{"actions": []}'), "NATIVE_INVALID_RESPONSE"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_transcript_is_refused(document, code):
    with pytest.raises(TranscriptError) as caught:
        parse(document)
    assert caught.value.code == code


@pytest.mark.parametrize(
    "changes",
    [
        {"is_error": True, "result": "API Error: 400"},
        {"is_error": True},
        {"subtype": "error_max_turns"},
        {"api_error_status": 529},
        {"result": "API Error: Connection error."},
    ],
)
def test_any_sign_of_an_error_is_a_failed_run_and_no_malformed_file(kya, tmp_path, changes):
    (tmp_path / "run.json").write_text(json.dumps(claude_result(**changes)))
    assert "The run failed" in kya("transcript", "claude-code", "run.json", code=2).out
