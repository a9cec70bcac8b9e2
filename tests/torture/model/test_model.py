"""Never a green that the rules forbid, and never an alarm that the history did not earn."""

import re
from collections import Counter

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.ledger.support import ROOT
from tests.torture.model.actions import ACTIONS
from tests.torture.model.facts import DAY, HOUR, Design
from tests.torture.model.machine import Parties
from tests.torture.model.shipping import CASES, NEWS, PAIRS
from tests.torture.scale import FULL, SEED, sized
from tests.world import EVALUATOR

_TABLE = (ROOT / "docs/reference/triggers.md").read_text()
_FIRST_CELLS = re.findall(r"^\| (`.*?) \|", _TABLE, re.MULTILINE)
TRIGGERS = re.findall("`(.*?)`", " ".join(_FIRST_CELLS))
OUTCOMES = [
    *("green", "green, waived", "green, tolerated"),
    *("slice agrees on green", "slice agrees on red", "caught RollbackError", "caught ForkError"),
]


def assert_all_reached(reached):
    assert len(TRIGGERS) >= 18
    assert [name for name in (*ACTIONS, *TRIGGERS, *OUTCOMES, *CASES) if not reached[name]] == []


def test_random_histories_agree_with_the_oracle(capsys):
    reached = Counter()
    effort = settings(
        max_examples=sized(3, 80),
        stateful_step_count=sized(12, 40),
        derandomize=False,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, *sized([], [Phase.shrink])],
    )
    run_state_machine_as_test(seed(SEED)(lambda: Parties(reached)), settings=effort)
    assert reached["verdict"]
    if FULL:
        with capsys.disabled():
            print("\nreached:", ", ".join(f"{name} {reached[name]}" for name in sorted(reached)))
        assert_all_reached(reached)


def test_one_history_reaches_every_action_and_every_trigger():
    """Too few random histories run in the short form to promise that."""
    reached = Counter()
    parties = Parties(reached)
    try:
        for tour in (
            _assessors_misbehave,
            _the_reader_asks_for_more,
            _keys_are_stolen,
            _builds_ship,
            _oncall_speaks,
        ):
            tour(parties)
            parties.find_the_exit(by_waiting=False)
            parties.roll_back(back=len(parties.backups) - 1, carry_on=tour is _keys_are_stolen)
    finally:
        parties.teardown()
    assert_all_reached(reached)


def test_a_revoked_keys_attempt_is_set_aside():
    parties = Parties(Counter())
    try:
        parties.rerun(back=0, by="assessor", outcome="pass", evaluator=EVALUATOR)
        parties.use_a_stolen_key(name="colleague")
        parties.correct(back=0, by="assessor")
        assert parties.verdict.triggers == ["evidence-corrected"]
        parties.change_terms(change="colleague")
        assert (parties.verdict.reliable, parties.verdict.triggers) == (False, [])
        parties.change_demands(demands={"planned_only": True})
        assert parties.verdict.triggers == ["unplanned-run"]
    finally:
        parties.teardown()


def _assessors_misbehave(parties):
    own = {"back": 0, "by": "assessor"}
    parties.flood(back=0, size=2)
    parties.fail_another_agent()
    parties.change_demands(demands={"adverse_runs": 1})
    parties.plan(**own, attempts=2, evaluator=EVALUATOR)
    parties.finish(**own, status="completed", outcome="fail", backdated=31 * DAY)
    parties.wait(time=HOUR, sealed=True)
    parties.abandon(**own, backdated=0)
    parties.retry(**own)
    parties.start(**own)
    parties.start(**own)
    parties.renew(design=Design(), measured=True)
    parties.bury_in_passes(back=0)
    parties.gate()


def _builds_ship(parties):
    for pair in sorted(PAIRS, reverse=True):
        parties.fail_under_another_manifest(pair=pair, fails_first=True)
        if parties.asked.design.version:
            parties.gate_by_version()
    parties.import_an_old_log(design=Design("2"), by="assessor", outcome="pass", backdated=2 * HOUR)
    parties.renew(design=Design("3"), measured=True)
    parties.ask_the_name_as_of_earlier(back=0)
    parties.report(back=0, by="assessor", severity="medium", resolved_first=False)
    parties.flood(back=0, size=2)
    parties.gate_by_version()


def _oncall_speaks(parties):
    for kind in NEWS:
        parties.bring_bad_news(kind=kind, granted=kind != "incident")
    parties.retire_a_granted_key()
    parties.gate()
    for how in ("also_trusted", "revoked_keys"):
        parties.vet(how=how)


def _keys_are_stolen(parties):
    parties.report(back=0, by="assessor", severity="high", resolved_first=True)
    parties.answer(back=0, by="assessor", kind="appeal")
    parties.use_a_stolen_key(name="reviewer")
    parties.declare_a_compromise(back=0)
    parties.use_a_stolen_key(name="reviewer")
    parties.retire(name="colleague")
    parties.correct(back=0, by="assessor")
    parties.renew_after_an_incident(by="assessor", design=Design())
    parties.renew(design=Design("2"), measured=False)
    parties.rerun(back=0, by="assessor", outcome="pass", evaluator=EVALUATOR)
    parties.back_up()
    parties.gate()
    parties.audit()
    parties.fail_within_the_allowance()


def _the_reader_asks_for_more(parties):
    parties.ask_about(back=0)
    parties.keep_an_assessment()
    parties.ask_with_a_slow_clock()
    for demand in ("verified_runtime", "witnessed"):
        parties.change_demands(demands={demand: True})
    parties.run_unplanned(back=0, by="assessor", outcome="pass", backdated=0, evaluator=EVALUATOR)
    parties.ignore_a_demand_for_plans(backdated=0)
    parties.record_calls(back=0, by="proxy", undeclared=True)
    parties.waive(every=False)
    parties.change_terms(change="age")
    parties.wait(time=30 * DAY, sealed=False)
    parties.change_terms(change="subject")
