import pytest

from kya.ledger.format.canonical import digest
from kya.ledger.format.errors import RefusedError
from kya.projections.kya.comparison import NotComparableError, compare_assessments
from kya.projections.kya.universe_files import build_universe
from tests.projections.kya.cards.builders import resealed
from tests.projections.kya.universe_builders import fixture_inputs


def report(mode):
    return build_universe(fixture_inputs(mode), "Fit?")["assessment"]


@pytest.fixture(scope="module")
def careful():
    return report("careful")


def reason(left, right):
    with pytest.raises(NotComparableError) as refusal:
        compare_assessments(left, right)
    return refusal.value.reason


def test_delta_is_right_minus_left(careful):
    gaming = report("gaming")
    assert compare_assessments(careful, gaming) == {
        "schema": "kya.comparison/v1",
        "left": careful["reportDigest"],
        "right": gaming["reportDigest"],
        "scoreDelta": -500,
        "decisionChanged": True,
        "measurement": "same-policy evidence comparison; not a causal improvement claim",
    }
    both_blocked = compare_assessments(report("reckless"), gaming)
    assert (both_blocked["scoreDelta"], both_blocked["decisionChanged"]) == (500, False)


def test_first_difference_in_the_contract_is_the_reason(careful):
    other = digest("other")
    changes = [
        ("CHECK_POPULATION_DIFFERS", "checks", careful["checks"][::-1]),
        ("EVIDENCE_MODE_DIFFERS", "evidenceMode", "runtime"),
        ("POLICY_DIFFERS", "policyDigest", other),
        ("EVALUATOR_DIFFERS", "evaluatorDigest", other),
        ("PROFILE_DIFFERS", "profileDigest", other),
        ("SCOPE_DIGEST_DIFFERS", "scopeDigest", other),
        ("SCOPE_ID_DIFFERS", "scopeId", "other"),
    ]
    changed = careful
    for expected, member, value in changes:
        changed = resealed({**changed, member: value}, "reportDigest")
        assert reason(careful, changed) == expected


def test_other_weights_are_another_population(careful):
    checks = [{**check, "weight": 2} for check in careful["checks"]]
    heavier = resealed({**careful, "checks": checks}, "reportDigest")
    assert reason(careful, heavier) == "CHECK_POPULATION_DIFFERS"


def test_unscored_check_on_either_side_is_incomplete(careful):
    silent = report("silent")
    assert reason(careful, silent) == reason(silent, careful) == "CHECKS_INCOMPLETE"


def test_unsound_report_is_refused_and_not_merely_incomparable(careful):
    without_scope = {name: careful[name] for name in careful if name != "scopeDigest"}
    for unsound, words in (
        ({**careful, "decision": "blocked"}, "right: the assessment was edited"),
        (resealed({**careful, "score": None}, "reportDigest"), "right assessment: score"),
        (resealed(without_scope, "reportDigest"), "scopeDigest is missing"),
        ([], "right: not an assessment"),
    ):
        with pytest.raises(RefusedError, match=words) as refusal:
            compare_assessments(careful, unsound)
        assert not isinstance(refusal.value, NotComparableError)
