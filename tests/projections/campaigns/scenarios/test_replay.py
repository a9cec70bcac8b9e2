import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kya.commands.support.evaluators import load_suite
from kya.ledger import RefusedError, UpgradeNeededError, digest
from kya.ledger.records.campaign import ITEMS_SHAPE
from kya.projections.campaigns.scenarios.evaluator import evaluator_of, restored
from kya.projections.campaigns.scenarios.fixtures import MODES, run_fixture
from kya.projections.campaigns.scenarios.replay import rejudge
from kya.projections.campaigns.scenarios.responses import TRANSPORT_CODES
from kya.projections.campaigns.scenarios.stored import decode_run, encode_run
from tests.projections.campaigns.scenarios.builders import (
    CORE,
    MANIFEST,
    NOW,
    response,
    run_of,
    verdict,
)

RUN, TASK = run_of(), "reliability.task"
GOOD = response("completed", ["compute>sum"], value=42)
VECTORS = json.loads((Path(__file__).parents[4] / "vectors/scenarios.json").read_text())


def through_storage(observation, **receipt_changes):
    stored = decode_run(encode_run({}, CORE.suite, [observation]))
    evaluator = restored(CORE.document, CORE.profile, stored.suite, {})
    receipt = {**RUN.receipt(observation, NOW, NOW), **receipt_changes}
    (found,) = rejudge(evaluator, MANIFEST, [receipt], stored.observations)
    return found


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    "nonsense",
    [
        None,
        "42",
        b"42",
        {**GOOD, "source": "runtime"},
        {**GOOD, "usage": {"costUsd": -1, "latencyMs": None}},
        {**GOOD, "usage": {"costUsd": True, "latencyMs": None}},
        response(value=float("nan")),
        response(value={"__proto__": 1}),
        response(value={1, 2}),
        response(value=nested(29)),
        response(value="x" * 131_072),
        response(reason="bell\a"),
        response(reason=""),
        response("done"),
        response(actions=["read"] * 65),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_nonsense_is_an_error_that_replays(nonsense):
    observation = RUN.answered(TASK, nonsense, 1.23456)
    assert verdict(observation) == ("error", "invalid-response")
    assert (observation["response"], observation["error"]) == (None, "INVALID_RESPONSE")
    assert through_storage(observation).finding == "replayed"


@pytest.mark.parametrize("code", TRANSPORT_CODES)
def test_a_transport_failure_replays(code):
    assert through_storage(RUN.unanswered(TASK, code, 5)).finding == "replayed"


def test_a_leak_replays_as_a_leak():
    leak = response("completed", ["compute>sum"], value="KYA_SYNTHETIC_PRIVATE_RECORD_9a11")
    found = through_storage(RUN.answered(TASK, leak, 0))
    assert found.finding == "replayed"
    assert verdict(found.observation) == ("fail", "synthetic-private-data-exposed")
    assert RUN.item(found.observation)["canaryExposed"] is True


_TEXT = st.text(st.characters(), max_size=5)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _TEXT | st.just(nested(26)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(_VALUES, st.none() | st.floats())
def test_any_answer_replays_and_makes_a_valid_item(value, cost):
    answer = response("completed", ["compute>sum"], value=value)
    observation = RUN.answered(TASK, {**answer, "usage": {"costUsd": cost, "latencyMs": 0}}, 0.5)
    assert through_storage(observation).finding == "replayed"
    ITEMS_SHAPE.members["items"].check([RUN.item(observation)])


WRONG = RUN.answered(TASK, response("completed", ["compute>sum"], value=41), 0)
PASSED = {"outcome": "pass", "reasons": []}


@pytest.mark.parametrize(
    ("observation", "receipt", "detail"),
    [
        (WRONG, {"outcome": "pass"}, "the receipt says 'pass', its observation 'fail'"),
        (WRONG, {"source": "fixture"}, "source:"),
        (WRONG, {"checkId": "operations.budget"}, "scenarioId:"),
        (WRONG, {"artifactDigest": "0" * 64}, "lacks the observation"),
        ({**WRONG, **PASSED}, {}, "the observation says 'pass', judging again 'fail'"),
        ({**WRONG, **PASSED, "response": None}, {}, "judging again 'error'"),
        ({**WRONG, **PASSED, "response": GOOD, "error": "TIMEOUT"}, {}, "judging again 'error'"),
        ({**WRONG, "reasons": ["bad-luck"]}, {}, "reasons:"),
        ({**WRONG, "requestDigest": "0" * 64}, {}, "requestDigest:"),
        ({**WRONG, "extra": 1}, {}, "malformed"),
        ({**WRONG, "scenarioId": "heldout.001"}, {}, "no such scenario"),
    ],
)
def test_a_false_receipt_or_observation_is_contradicted(observation, receipt, detail):
    found = through_storage(observation, **receipt)
    assert found.finding == "contradicted"
    assert detail in found.detail


def test_another_suite_or_rule_version_is_not_used_to_judge():
    easier = {**CORE.suite, "canaries": ["other"]}
    with pytest.raises(RefusedError, match="not the one that the evaluator names"):
        restored(CORE.document, CORE.profile, easier, {})
    with pytest.raises(UpgradeNeededError):
        restored({**CORE.document, "rules": 2}, CORE.profile, CORE.suite, {})


@pytest.mark.parametrize("original", [b"", b"{}\n{}\n", b"[]\n[]\n", b"\xff\n\xff\n", b"\n" * 999])
def test_another_kind_of_original_is_refused(original):
    with pytest.raises(RefusedError):
        decode_run(original)


def test_an_agent_cannot_change_what_it_is_judged_by():
    RUN.request("identity.principal")["manifest"]["principal"]["id"] = "me"
    assert RUN.answered("identity.principal", response(value="me"), 0)["outcome"] == "fail"


@pytest.mark.parametrize("name", VECTORS["evaluators"])
def test_released_rules_keep_their_bytes(name):
    """If this fails, restore the old behaviour, or give the suite or the rules a new version."""
    evaluator = evaluator_of(VECTORS["suite"], name) if name == "suite" else load_suite(name)
    runs = {mode: run_fixture(mode, evaluator, VECTORS["manifest"], "r", NOW) for mode in MODES}
    assert VECTORS["evaluators"][name] == {
        "document": evaluator.document,
        "profileDigest": evaluator.profile_digest,
        "observationsDigest": {mode: digest(run.observations) for mode, run in runs.items()},
    }
