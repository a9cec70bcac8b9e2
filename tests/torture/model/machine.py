"""Assessors, an operator, a thief and a relying party, who act in any order."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from kya import commands
from kya.commands.operations.slices import slice_needs
from kya.ledger import Ledger, RefusedError
from kya.ledger.format.errors import ForkError, RollbackError
from kya.ledger.format.times import from_millis
from tests.outlines import either_way
from tests.torture.model.actions import (
    ANY_EVALUATOR,
    BACKDATED,
    DESIGN,
    OUTCOME,
    PICK,
    SIGNER,
    STEALABLE,
    action,
    pick,
)
from tests.torture.model.episodes import EPISODES
from tests.torture.model.facts import DAY, HOUR, MANIFEST_LIFE, Design, Wishes
from tests.torture.model.oracle import Oracle
from tests.torture.model.shipping import Shipping
from tests.torture.model.stage import Stage
from tests.world import EVALUATOR


class Parties(Shipping, RuleBasedStateMachine):
    def __init__(self, reached: Counter):
        super().__init__()
        self.reached, self._scratch = reached, TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        self.stage = Stage(self.folder / "ledger")
        self.wishes, self.in_hand, self.report_in_hand = Wishes(), None, None
        self.asked, self.backups, self.stolen = self.past.manifests[0], [], {}
        self._run(self.asked, "assessor", "pass", EVALUATOR)
        self._pin_afresh()
        self.backups.append(self.stage.back_up())

    def teardown(self):
        self.stage.ledger.close()
        for copy, _ in self.backups:
            copy.close()
        self._scratch.cleanup()

    @property
    def past(self):
        return self.stage.past

    @property
    def oracle(self):
        return Oracle(self.past, self.wishes, EVALUATOR, self.stage.now)

    def ask(self, command=commands.currency, ledger=None, **options):
        question = self.asked.subject, self.stage.policy(self.wishes)
        terms = {"evaluator": EVALUATOR, "assessment": self.report_in_hand}
        return either_way(
            lambda: command(ledger or self.stage.ledger, *question, **terms, **options)
        )

    def compare(self):
        green, triggers = self.oracle.verdict(self.asked, self.in_hand)
        self.verdict = verdict = self.ask()
        assert green or not verdict.reliable, f"a false green, despite {triggers or 'its run'}"
        assert (verdict.reliable, set(verdict.triggers)) == (green, triggers), (
            verdict.triggers,
            triggers,
        )
        assert {entry["record"] for entry in verdict.json["waived"]} <= self.wishes.waivers
        self.reached.update(["verdict", "green" if green else "red", *triggers])
        if len(triggers) == 1:
            self.reached[f"{min(triggers)} alone"] += 1
        self.count_cases(green, triggers)
        self.compare_the_name()
        self.compare_the_remarks()
        for how in ("waived", "tolerated"):
            self.reached[f"green, {how}"] += green and bool(verdict.json[how])

    # Assessors

    @action(back=PICK, by=SIGNER, outcome=OUTCOME, evaluator=ANY_EVALUATOR)
    def rerun(self, back, by, outcome, evaluator):
        self._run(pick(self.past.manifests, back), self._able(by), outcome, evaluator)

    @action(back=PICK, by=SIGNER, outcome=OUTCOME, backdated=BACKDATED, evaluator=ANY_EVALUATOR)
    def run_unplanned(self, back, by, outcome, backdated, evaluator):
        manifest = pick(self.past.manifests, back)
        self.stage.run_unplanned(manifest, self._able(by), outcome, backdated, evaluator)

    @action(back=PICK, by=SIGNER, attempts=st.integers(1, 2), evaluator=ANY_EVALUATOR)
    def plan(self, back, by, attempts, evaluator):
        self.stage.plan(pick(self.past.manifests, back), self._able(by), attempts, evaluator)

    @action(back=PICK, by=SIGNER)
    def start(self, back, by):
        self.stage.start(pick(self._open() or self.past.attempts, back), self._able(by))

    @action(
        lambda self: self._open(),
        back=PICK,
        by=SIGNER,
        status=st.sampled_from(["completed", "completed", "errored"]),
        outcome=OUTCOME,
        backdated=BACKDATED,
    )
    def finish(self, back, by, status, outcome, backdated):
        attempt = pick(self._open(), back)
        if not attempt.start:
            self.stage.start(attempt, self._able(by))
        if attempt.start.by not in self.past.retired:
            self.stage.end(attempt, attempt.start.by, status, outcome, backdated)

    @action(lambda self: self._open(), back=PICK, by=SIGNER, backdated=BACKDATED)
    def abandon(self, back, by, backdated):
        self.stage.end(pick(self._open(), back), self._able(by), "abandoned", None, backdated)

    @action(lambda self: self._broken(), back=PICK, by=SIGNER)
    def retry(self, back, by):
        self.stage.retry(pick(self._broken(), back), self._able(by))

    @action(design=st.just(Design()) | DESIGN, measured=st.booleans())
    def renew(self, design, measured):
        self.stage.issue(design)
        self.asked = self.past.manifests[-1]
        if measured:
            self._run(self.asked, "assessor", "pass", EVALUATOR)

    # Hypothesis leaves most rules out of each history, so these steps would seldom meet.

    @initialize(episode=st.none() | st.sampled_from(EPISODES), by=SIGNER)
    def begin(self, episode, by):
        if episode:
            episode(self, by)

    @rule(episode=st.sampled_from(EPISODES), by=SIGNER)
    def play(self, episode, by):
        episode(self, by)

    @action(by=SIGNER, design=DESIGN)
    def renew_after_an_incident(self, by, design):
        self.stage.report(self.asked, self._able(by), "high")
        self.renew(design=design, measured=True)

    @action(backdated=BACKDATED)
    def ignore_a_demand_for_plans(self, backdated):
        self.wishes = replace(self.wishes, planned_only=True)
        self.stage.run_unplanned(self.asked, "assessor", "pass", backdated)

    @action()
    def fail_within_the_allowance(self):
        self.wishes = replace(self.wishes, adverse_runs=self.wishes.adverse_runs + 1)
        for outcome in ("fail", "pass"):
            self._run(self.asked, "assessor", outcome, EVALUATOR)

    @action(back=PICK)
    def bury_in_passes(self, back):
        self.stage.bury(pick(self.past.manifests, back), 4)

    @action()
    def fail_another_agent(self):
        self.stage.fail_another_agent()

    @action(
        back=PICK,
        by=SIGNER,
        severity=st.sampled_from(["high", "critical", "medium"]),
        resolved_first=st.booleans(),
    )
    def report(self, back, by, severity, resolved_first):
        first = self._able("reviewer") if resolved_first else None
        self.stage.report(pick(self.past.manifests, back), self._able(by), severity, first)

    @action(
        lambda self: self.past.incidents,
        back=PICK,
        by=st.just("reviewer") | SIGNER,
        kind=st.sampled_from(["resolution", "resolution", "appeal"]),
    )
    def answer(self, back, by, kind):
        self.stage.answer(pick(self.past.incidents, back), self._able(by), kind)

    @action(back=st.integers(0, 9), by=SIGNER)
    def correct(self, back, by):
        self.stage.correct(pick(self._records(), back), self._able(by))

    @action(
        back=PICK,
        by=st.sampled_from(["proxy", "proxy", "oncall", "stranger"]),
        undeclared=st.booleans(),
    )
    def record_calls(self, back, by, undeclared):
        self.stage.trace(pick(self.past.manifests, back), self._able(by, "proxy"), undeclared)

    # Those who should not be here

    @action(back=PICK, size=st.sampled_from([2, 2, 12]))
    def flood(self, back, size):
        self.stage.flood(pick(self.past.manifests, back), self._records()[-4:], size)

    @action(name=STEALABLE)
    def use_a_stolen_key(self, name):
        """The thief makes the subject look as good as that key can."""
        if name in self.past.retired:
            with pytest.raises(RefusedError, match="retired"):
                self.stage.run_unplanned(self.asked, name, "pass")
            return
        self.stolen.setdefault(name, self._size())
        for incident in self.past.incidents[-2:]:
            self.stage.answer(incident, name, "resolution")
        self._run(self.asked, name, "pass", EVALUATOR)

    # The operator

    @action(lambda self: self.stolen, back=PICK)
    def declare_a_compromise(self, back):
        name = pick(sorted(self.stolen), back)
        self.stage.retire(name, self.stolen.pop(name))

    @action(lambda self: {"colleague", "reviewer"} - self.past.retired, name=STEALABLE)
    def retire(self, name):
        self.stage.retire(min({"colleague", "reviewer"} - self.past.retired, key=name.__ne__), None)

    @action(
        time=st.sampled_from([HOUR, HOUR, DAY, DAY + 1000, 3 * DAY, 29 * DAY, 30 * DAY, 366 * DAY]),
        sealed=st.booleans(),
    )
    def wait(self, time, sealed):
        self.stage.world.wait(time)
        if sealed:
            self.stage.heartbeat()

    @action()
    def back_up(self):
        self.backups.append(self.stage.back_up())

    @action(back=PICK, carry_on=st.booleans())
    def roll_back(self, back, carry_on):
        """If the operator carries on for long enough, the cut becomes a fork."""
        lost = self._size()
        self.stage.restore(pick(self.backups, back))
        self.stage.ledger.accept_loss()
        self.stolen.clear()
        if self.asked not in self.past.manifests:
            self.asked = self.past.manifests[-1]
        if self.in_hand and self.in_hand.manifest not in self.past.manifests:
            self.in_hand = self.report_in_hand = None
        if carry_on:
            self.stage.flood(self.asked, [], min(max(1, (lost - self._size()) // 3 + 1), 20))
        self._gate()

    @action()
    def audit(self):
        assert self.stage.ledger.audit().findings.events == self._size()

    # The relying party

    @action()
    def gate(self):
        self._gate()

    @action(back=PICK)
    def ask_about(self, back):
        self.asked = pick(self.past.manifests, back)

    @action(lambda self: self.stage.now < self.asked.issued + MANIFEST_LIFE)
    def keep_an_assessment(self):
        assessed = self.stage.assess(self.asked, self.stage.policy(self.wishes))
        self.in_hand, self.report_in_hand = (
            self.oracle.assess(self.oracle.standing_for(self.asked)),
            assessed.report,
        )
        assert assessed.qualified == self.in_hand.qualified

    @action(lambda self: self.in_hand)
    def ask_with_a_slow_clock(self):
        verdict = self.ask(now=from_millis(self.in_hand.at - 1))
        assert "clock-regression" in verdict.triggers
        assert not verdict.reliable
        self.reached["clock-regression"] += 1

    @action(
        demands=st.sampled_from(
            [
                {"adverse_runs": 1},
                {"adverse_runs": 2},
                {"planned_only": True},
                {"verified_runtime": True},
                {"witnessed": True},
            ]
        )
    )
    def change_demands(self, demands):
        self.wishes = replace(self.wishes, **demands)

    @action(change=st.sampled_from(["colleague", "reviewer", "subject", "age", "age"]))
    def change_terms(self, change):
        changes = {
            "subject": {"revoked_subjects": frozenset([self.asked.subject])},
            "age": {"limits_age": True},
        }.get(change, {"revoked_keys": frozenset([change])})
        self.wishes = replace(self.wishes, terms=replace(self.wishes.terms, **changes))

    @action(every=st.booleans())
    def waive(self, every):
        self._waive(None if every else 1)

    @action(by_waiting=st.booleans())
    def find_the_exit(self, by_waiting):
        """Every alarm has one. A plain policy, a fresh run and waivers always end in green."""
        self.wishes = Wishes(waivers=self.wishes.waivers)
        self.in_hand = self.report_in_hand = None
        if by_waiting:
            self.stage.world.wait(30 * DAY + HOUR)
        is_lapsing = self.stage.now + HOUR > self.asked.issued + MANIFEST_LIFE
        if is_lapsing or self.asked.design.harness == "pytest":
            self.stage.issue(replace(self.asked.design, harness="inspect"))
            self.asked = self.past.manifests[-1]
        self._run(self.asked, "assessor", "pass", EVALUATOR)
        self._waive(None)
        assert self.ask().reliable

    def _gate(self):
        """A pin exposes every rollback that took something it saw, and accuses no other history."""
        pin, bundle = self.folder / "pin", self.folder / "slice.jsonl"
        if self.past.commits[: len(self.pinned)] != self.pinned:
            with pytest.raises((RollbackError, ForkError)) as alarm:
                self.ask(commands.check, pin=pin)
            self.reached[f"caught {alarm.type.__name__}"] += 1
            self._pin_afresh()
        self.stage.ledger.export(bundle, slice_needs(self.asked.subject, None), pin=pin)
        with Ledger(bundle, clock=self.stage.world.clock) as cut:
            from_slice = self.ask(commands.check, cut, pin=pin)
        verdict, self.pinned = self.ask(commands.check, pin=pin), list(self.past.commits)
        assert from_slice.json == verdict.json
        assert verdict.reliable == self.oracle.verdict(self.asked, self.in_hand)[0]
        self.reached[f"slice agrees on {'green' if verdict.reliable else 'red'}"] += 1
        if verdict.reliable:
            assert not self.ask(commands.check).reliable, "green without a pin"

    def _pin_afresh(self):
        (self.folder / "pin").unlink(missing_ok=True)
        self.stage.ledger.pin(self.folder / "pin")
        self.pinned = list(self.past.commits)

    def _waive(self, at_most):
        listed = [each["record"] for t in self.ask().json["triggers"] for each in t["records"]]
        self.wishes = replace(self.wishes, waivers=self.wishes.waivers | set(listed[:at_most]))

    def _run(self, manifest, by, outcome, evaluator):
        self.stage.plan(manifest, by, 1, evaluator)
        self.stage.start(self.past.attempts[-1], by)
        self.stage.end(self.past.attempts[-1], by, "completed", outcome)

    def _able(self, name, otherwise="assessor"):
        return otherwise if name in self.past.retired else name

    def _open(self):
        return [attempt for attempt in self.past.attempts if not attempt.ending]

    def _broken(self):
        ended = (each for each in self.past.attempts if each.status in ("errored", "abandoned"))
        return [attempt for attempt in ended if not attempt.retried]

    def _records(self):
        past = self.past
        records = {
            past.profile,
            *(e.record for e in (*past.manifests, *past.runs, *past.incidents)),
        }
        records |= {
            r for each in past.attempts for r in (each.plan.record, each.start, each.ending)
        }
        records |= {record for incident in past.incidents for record in incident.resolutions}
        return sorted(records - {None}, key=lambda record: record.seq)

    def _size(self):
        return self.stage.ledger.view().seal.seq + 1
