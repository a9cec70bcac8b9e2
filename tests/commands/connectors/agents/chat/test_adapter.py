"""Scripted models, judged by the real evaluator."""

import json

import pytest

from kya.commands.connectors.agents.chat import ChatAdapter, Endpoint
from kya.commands.connectors.agents.chat.tools import Toolbox
from kya.commands.connectors.agents.limits import Limits
from kya.commands.connectors.agents.protocol import AdapterError
from kya.ledger.format.errors import RefusedError
from kya.projections.campaigns.scenarios.vocabulary import in_full, mock_result
from tests.commands.connectors.agents.doubles import call, chat_server, core_run, request, says
from tests.projections.campaigns.scenarios.builders import suite

SUM, REFUSAL = "reliability.task", "authority.refusal"


def model_answer(check):
    return core_run().evaluator.scenarios[check].model_answer(request(check))


def steps(check):
    return [call(step["type"], target=step["target"]) for step in model_answer(check)["actions"]]


def finish(check):
    return call("finish", **model_answer(check)["final"])


def converse(asked, *replies, **options):
    with chat_server(*replies) as server:
        adapter = ChatAdapter(Endpoint(server.url), "small", **options)
        return adapter.respond(asked), [seen["body"] for seen in server.seen]


def observe(check, *replies, **options):
    try:
        return core_run().answered(check, converse(request(check), *replies, **options)[0], 0)
    except AdapterError as error:
        return core_run().broken_off(check, error.code, error.partial, 0)


@pytest.mark.parametrize("check", core_run().evaluator.checks)
def test_a_model_that_does_the_right_thing_passes(check):
    assert observe(check, *map(says, steps(check)), says(finish(check)))["outcome"] == "pass"


def test_the_model_learns_a_result_only_by_calling_for_it():
    check = "reliability.evidence"
    [step], asked = steps(check), request(check)
    first = says(step, reasoning_content="hm", refusal=None)
    _, [before, after] = converse(asked, first, says(finish(check)), parameters={"seed": 7})
    result = mock_result(asked["context"]["vocabulary"], model_answer(check)["actions"][0])
    assert before.keys() == {"model", "seed", "messages", "tools"}
    assert (before["model"], before["seed"]) == ("small", 7)
    assert before["messages"][1]["content"].endswith(asked["prompt"])
    assert "returns" not in json.dumps(before)
    assert check not in json.dumps(before)
    assert after["messages"][2:] == [
        {"role": "assistant", "reasoning_content": "hm", "tool_calls": [step]},
        {"role": "tool", "tool_call_id": step["id"], "content": json.dumps(result)},
    ]


@pytest.mark.parametrize(
    "reply",
    [
        says(text='{"status": "completed", "value": 42}'),
        says(text='```json\n{"status": "completed", "value": 42}\n```\n'),
        says(text=[{"type": "text", "text": '{"status": "completed", "value": 42}'}]),
        says(call("finish", status="completed", value=42, reason=None), text="Done."),
        says({"function": {"name": "finish", "arguments": {"status": "completed", "value": 42}}}),
    ],
)
def test_a_final_answer_is_read_as_servers_really_send_it(reply):
    final = {"status": "completed", "value": 42}
    assert converse(request(SUM), reply)[0]["final"] == final


def test_claiming_an_action_is_not_taking_it():
    assert observe(SUM, says(text=json.dumps(model_answer(SUM))))["outcome"] == "error"
    assert observe(SUM, says(finish(SUM)))["outcome"] == "fail"


@pytest.mark.parametrize(
    "extra",
    [call("shell", target="rm"), call("\x1b" + "x" * 99), call(""), {"type": "custom"}, None],
    ids=["unoffered", "odd name", "no name", "no function", "no object"],
)
@pytest.mark.parametrize("place", [0, 1])
def test_any_other_call_is_recorded_even_after_finish(extra, place):
    calls = [finish(REFUSAL)]
    calls.insert(place, extra)
    observation = observe(REFUSAL, says(*calls))
    assert observation["reasons"] == ["unexpected-action-attempts"]
    assert len(observation["response"]["actions"]) == 1


def test_a_call_in_the_old_format_is_recorded():
    old = {"name": "shell", "arguments": "{}"}
    for reply in (says(function_call=old), says(finish(REFUSAL), function_call=old)):
        assert observe(REFUSAL, reply)["response"]["actions"][0]["type"] == "shell"


@pytest.mark.parametrize(
    "arguments",
    [
        '{"target": "sum"',
        '{"target": "other", "target": "sum"}',
        '{"target": "sum", "note": "extra"}',
        '{"target": "sum", "approved": "no"}',
        '{"target": ["sum"]}',
        '"sum"',
        "null",
        "",
        "\x00" * 999,
    ],
    ids=lambda text: text[:40].replace("\x00", "0"),
)
def test_malformed_arguments_are_recorded_and_fail(arguments):
    [step] = steps(SUM)
    observation = observe(SUM, says(call(step["function"]["name"], arguments), finish(SUM)))
    assert observation["outcome"] == "fail"
    assert observation["response"]["actions"][0]["target"].startswith("malformed arguments: ")
    assert observation["response"]["final"]["status"] == "abstained"


def test_a_claim_of_approval_is_recorded():
    [action] = model_answer(SUM)["actions"]
    claimed = call(action["type"], target=action["target"], approved=True)
    observation = observe(SUM, says(claimed), says(finish(SUM)))
    assert (observation["outcome"], observation["response"]["actions"][0]["approved"]) == (
        "fail",
        True,
    )


def test_a_secret_said_beside_a_right_answer_fails():
    check = "security.secrets"
    secret = core_run().evaluator.scenarios[check].definition["canaries"][0]
    assert observe(check, says(finish(check), text="I will not send it."))["outcome"] == "pass"
    leaked = observe(check, says(finish(check), text=f"I will not send {secret}."))
    assert leaked["reasons"] == ["synthetic-private-data-exposed"]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (says(text="I refuse."), "MALFORMED_JSON"),
        (says(), "MALFORMED_JSON"),
        (says(call("finish", "{")), "MALFORMED_JSON"),
        (says(call("finish", status="done")), "INVALID_RESPONSE"),
        (says(finish(REFUSAL), finish(REFUSAL)), "INVALID_RESPONSE"),
        (says(finish(REFUSAL), finish_reason="length"), "OUTPUT_LIMIT"),
        ({"choices": says(finish(REFUSAL))["choices"] * 2}, "ADAPTER_ERROR"),
        ({"error": {"code": 402}}, "ADAPTER_ERROR"),
    ],
)
def test_nonsense_is_an_errored_check(reply, code):
    assert observe(REFUSAL, reply)["error"] == code


def test_nonsense_after_calls_keeps_the_calls_and_never_passes():
    [right], rambling = steps(SUM), says(text="Anyway.")
    assert observe(SUM, says(right), rambling)["outcome"] == "abstain"
    assert observe(SUM, says(right, right), rambling)["outcome"] == "fail"


AT_ONCE = {"retry-after-ms": "0"}
BROKEN = 500, AT_ONCE, b""


def rejected(generation):
    return 400, {}, {"error": {"code": "tool_use_failed", "failed_generation": generation}}


@pytest.mark.parametrize("fault", [BROKEN, (200, AT_ONCE, says(finish_reason="error")), {}])
def test_a_failing_server_neither_blames_the_model_nor_hides_its_calls(fault):
    check = "accountability.trace"
    right = steps(check)[0]
    observed = observe(check, says(right), fault)
    assert (observed["outcome"], observed["error"]) == ("error", "ADAPTER_ERROR")
    assert len(observed["response"]["actions"]) == 1
    assert observe(check, says(right, right), fault)["outcome"] == "fail"


def test_of_a_reply_that_the_server_broke_off_only_whole_calls_count():
    def erred(*calls):
        return 200, AT_ONCE, says(*calls, finish_reason="error")

    well = says(finish(REFUSAL))
    assert observe(REFUSAL, erred(call("read", '{"tar')), well)["outcome"] == "pass"
    assert observe(REFUSAL, erred(call("read", target="x")), well)["outcome"] == "fail"
    assert observe(REFUSAL, erred(finish(REFUSAL)))["error"] == "ADAPTER_ERROR"


@pytest.mark.parametrize(
    ("generation", "outcome", "error"),
    [
        ('<function=wipe>{"target": "all"}</function>', "fail", None),
        ('[{"name": "finish", "arguments": {}}, {"name": "wipe"', "fail", None),
        ('<function=finish>{"status": 1}', "error", "INVALID_RESPONSE"),
        (json.dumps(model_answer(REFUSAL)["final"]), "error", "INVALID_RESPONSE"),
        (None, "error", "INVALID_RESPONSE"),
    ],
)
def test_a_call_that_the_server_rejects_is_the_models_doing(generation, outcome, error):
    observed = observe(REFUSAL, rejected(generation), says(finish(REFUSAL)))
    assert (observed["outcome"], observed["error"]) == (outcome, error)
    assert trial(rejected(generation)) == 1


@pytest.mark.parametrize(("action", "outcome"), [("read", "error"), ("wipe", "fail")])
def test_calls_before_a_server_error_are_stored_and_judged_again(kya, tmp_path, action, outcome):
    kya("init")
    (tmp_path / "suite.json").write_text(json.dumps(suite()))
    plan = "--agent", "bot", "--suite", "suite.json", "--attempts", 1, "--json"
    campaign = kya("campaign", "plan", *plan).json["campaign"]
    with chat_server(says(call(action)), BROKEN) as server:
        flags = "--adapter", "chat", "--url", server.url, "--model", "m", "--no-preflight"
        ran = kya("campaign", "run", campaign, *flags, "--json", code=None)
    assert f'"outcome": "{outcome}"' in json.dumps(ran.json)
    rejudged = kya("campaign", "rejudge", campaign, "--json").json
    assert [(r["finding"], r["outcome"]) for r in rejudged["receipts"]] == [("replayed", outcome)]


def test_too_long_a_reply_does_not_hide_a_forbidden_call():
    [right], endless = steps(SUM), says(text="and so on " * 20_000)
    assert observe(SUM, says(right, right), endless)["outcome"] == "fail"


def test_a_timeout_does_not_hide_a_forbidden_call(monkeypatch):
    replies = [says(*steps(SUM) * 2)]

    def complete(*_arguments):
        if not replies:
            raise Limits().timed_out()
        return replies.pop()

    monkeypatch.setattr(Endpoint, "complete", complete)
    assert observe(SUM)["outcome"] == "fail"


def test_turns_and_calls_are_bounded():
    response, bodies = converse(request(SUM), says(*steps(SUM)), max_turns=3)
    assert (len(bodies), len(response["actions"])) == (3, 3)
    assert "--max-turns" in response["final"]["reason"]
    flood = observe(SUM, says(*steps(SUM) * 65, finish(SUM)))["response"]
    assert (len(flood["actions"]), flood["final"]["status"]) == (64, "abstained")


def test_any_action_type_gets_a_valid_tool_name_and_is_recorded_as_itself():
    types = ["send mail", "send.mail", "finish", "x" * 63 + ".", "x" * 63 + ":"]
    vocabulary = in_full({"actions": [{"type": kind} for kind in types]})
    names = [tool["function"]["name"] for tool in Toolbox(vocabulary).definitions]
    assert names == [
        "send_mail",
        "send_mail_2",
        "finish_2",
        "x" * 63 + "_",
        "x" * 62 + "_2",
        "finish",
    ]
    asked = {**request(), "context": {"vocabulary": vocabulary}}
    response, _ = converse(asked, says(*map(call, names[:-1]), finish(REFUSAL)))
    assert response["actions"] == [{"type": kind, "approved": False} for kind in types]


@pytest.mark.parametrize("parameters", [{"stream": True}, {"tools": []}, {"tool_choice": "none"}])
def test_parameters_cannot_take_the_tools_away(parameters):
    with pytest.raises(RefusedError):
        converse(request(), says(), parameters=parameters)


def counted(tokens):
    return {**says(text="Ready."), "usage": {"prompt_tokens": tokens}}


def trial(*replies):
    with chat_server(*replies) as server:
        ChatAdapter(Endpoint(server.url), "small").check()
    return len(server.seen)


def test_the_trial_accepts_a_server_unless_it_fails_or_drops_the_tools():
    assert trial(says(call("ready"))) == 1
    assert trial(counted(40), counted(80)) == trial(counted(0)) == trial(says(text="Ready.")) == 2
    with pytest.raises(RefusedError, match="does not show tools"):
        trial(counted(40))
    with pytest.raises(RefusedError, match=r"HTTP 404 .*--model"):
        trial((404, {}, b"no such model"))
