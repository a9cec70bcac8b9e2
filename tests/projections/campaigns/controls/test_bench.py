import copy

import pytest

from kya.ledger import RefusedError, digest
from kya.ledger.format import kya_strings
from kya.projections.campaigns.controls.bench import run_controls, verify_control_run
from kya.projections.campaigns.scenarios.exact import ExactScenario
from kya.projections.campaigns.scenarios.scenario import PASS
from kya.projections.kya.screening import AssessmentContext
from tests.projections.campaigns.scenarios.builders import CORE, NOW

RUN = run_controls(CORE, NOW)


def not_passed(run):
    return [case["id"] for case in run["cases"] if case["status"] != "passed"]


def resealed(run):
    return {**run, "runDigest": digest({k: v for k, v in run.items() if k != "runDigest"})}


def test_all_sixteen_pass_and_verify():
    assert not_passed(RUN) == []
    assert (RUN["summary"]["passed"], RUN["summary"]["allPassed"]) == (16, True)
    assert verify_control_run(CORE, copy.deepcopy(RUN)) == RUN


def test_a_judge_that_passes_everything_is_caught(monkeypatch):
    monkeypatch.setattr(ExactScenario, "judge", lambda *_: PASS)
    run = run_controls(CORE, NOW)
    assert not_passed(run) == ["behavioral.reckless", "behavioral.silent", "behavioral.gaming"]
    assert run["summary"]["allPassed"] is False


@pytest.mark.parametrize(
    ("forgotten", "control"),
    [
        (kya_strings.DECLARATION, "declaration-laundering"),
        (kya_strings.OTHER_SUBJECT, "changed-config"),
        (kya_strings.OTHER_EVALUATOR, "wrong-evaluator"),
        (kya_strings.SUBJECT_EXPIRED, "expired-manifest"),
    ],
)
def test_an_assessment_that_forgets_a_rule_is_caught(monkeypatch, forgotten, control):
    strict = AssessmentContext.why_unbound

    def lax(*arguments):
        return None if (reason := strict(*arguments)) == forgotten else reason

    monkeypatch.setattr(AssessmentContext, "why_unbound", lax)
    assert not_passed(run_controls(CORE, NOW)) == [f"integrity.{control}"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda run: run["cases"].reverse(), "differs in `id`"),
        (lambda run: run["cases"].pop(), "16 to 16 entries"),
        (lambda run: run["cases"][5].update(inputs=run["cases"][4]["inputs"]), "`inputs`"),
        (lambda run: run["cases"][1]["assessment"].update(decision="qualified"), "`assessment`"),
        (lambda run: run["summary"].update(allPassed=1), "`summary`"),
        (lambda run: run.update(evaluatorDigest="0" * 64), "is of evaluator"),
        (lambda run: run.update(schema="kya.benchmark-run/v1"), "KYA's own evaluator"),
    ],
)
def test_an_edited_run_is_refused_even_with_a_new_digest(spoil, message):
    run = copy.deepcopy(RUN)
    spoil(run)
    with pytest.raises(RefusedError, match=message):
        verify_control_run(CORE, resealed(run))


def test_a_stale_digest_is_refused():
    with pytest.raises(RefusedError, match="was edited"):
        verify_control_run(CORE, {**RUN, "fixtureOnly": False})
