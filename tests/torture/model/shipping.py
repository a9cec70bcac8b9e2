"""The model's steps with builds and granted keys, and a count of the cases that they reach."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import pytest
from hypothesis import strategies as st

from kya import commands
from kya.ledger import RefusedError
from kya.ledger.format.times import from_millis
from tests.ledger.support import key
from tests.outlines import either_way
from tests.torture.model.actions import BACKDATED, DESIGN, OUTCOME, PICK, SIGNER, action, pick
from tests.torture.model.builds import name_of, same_build, why_one_build
from tests.torture.model.facts import HOUR, Design
from tests.torture.model.oracle import Oracle
from tests.world import EVALUATOR

NEWS = ("incident", "run", "drift")
STANDINGS = ("stranger", "unvetted", "unvetted and retired", "trusted", "revoked")
# One manifest of each pair passes, and the other fails.
PAIRS = {
    "another harness": (Design("4"), Design("4", "pytest")),
    "another model": (Design("4", model="small"), Design("4", model="large")),
    "one artifact": (Design("5", artifact="one"), Design("5", "pytest")),
    "two artifacts": (Design("6", artifact="one"), Design("6", artifact="two")),
    "one system, two versions": (Design("7", artifact="same"), Design("8", artifact="same")),
    "no version, one model": (Design(None, model="small"), Design(None, "pytest")),
    "no version, two models": (Design(None, model="small"), Design(None, model="large")),
}
CASES = [
    *(f"a failure counts: {why}" for why in ("equal system", "same version", "no version")),
    *(
        f"green beside a failure of {what}"
        for what in ("another version", "other files", "another model")
    ),
    "a failure counts: another profile",
    *(f"unvetted {kind}" for kind in NEWS),
    *(f"bad news by oncall, {standing}" for standing in STANDINGS),
    *("version is green", "version is red", "version means two builds"),
    *("name is green", "name is red", "name means an earlier import", "name skips a later run"),
]


class Shipping:
    """A part of `Parties`."""

    @action(pair=st.sampled_from(sorted(PAIRS)), fails_first=st.booleans())
    def fail_under_another_manifest(self, pair, fails_first):
        passing, failing = PAIRS[pair]
        for design in (failing, passing) if fails_first else (passing, failing):
            self.stage.issue(design)
            issued = self.past.manifests[-1]
            self._run(issued, "assessor", "pass" if design == passing else "fail", EVALUATOR)
            self.asked = issued if design == passing else self.asked

    @action(design=DESIGN, by=SIGNER, outcome=OUTCOME, backdated=BACKDATED)
    def import_an_old_log(self, design, by, outcome, backdated):
        self.stage.issue(design, backdated + HOUR)
        self.stage.run_unplanned(self.past.manifests[-1], self._able(by), outcome, backdated)

    @action(
        lambda self: "oncall" not in self.past.retired,
        kind=st.sampled_from(NEWS),
        granted=st.booleans(),
    )
    def bring_bad_news(self, kind, granted):
        if granted:
            self.grant()
        if kind == "incident":
            self.stage.report(self.asked, "oncall", "critical")
        elif kind == "run":
            self._run(self.asked, "oncall", "fail", EVALUATOR)
        else:
            self.stage.trace(self.asked, "oncall", undeclared_call=True)

    @action(lambda self: "oncall" not in self.past.retired)
    def grant(self):
        for name in sorted({"oncall", "colleague"} - self.past.granted - self.past.retired):
            self.stage.grant(name)

    @action(lambda self: "oncall" in self.past.granted - self.past.retired)
    def retire_a_granted_key(self):
        self.stage.retire("oncall", None)

    @action(how=st.sampled_from(["also_trusted", "revoked_keys"]))
    def vet(self, how):
        keys = getattr(self.wishes.terms, how) | {"oncall"}
        self.wishes = replace(self.wishes, terms=replace(self.wishes.terms, **{how: keys}))

    @action(back=PICK)
    def ask_the_name_as_of_earlier(self, back):
        then = pick(self.past.runs, back).observed - 2500  # before its start, too
        if last := Oracle(self.past, self.wishes, EVALUATOR, then).ran_last():
            assert same_build(self._meant_by(self._ask_by_name(now=from_millis(then))), last)
            self.reached["name skips a later run"] += not same_build(last, self.oracle.ran_last())

    @action(lambda self: self.asked.design.version)
    def gate_by_version(self):
        """`bot@1` is exact enough for a gate if trusted keys know one build by that name."""
        version, pin = self.asked.design.version, self.folder / "version.pin"
        pin.unlink(missing_ok=True)
        self.stage.ledger.pin(pin)
        question = self.stage.ledger, f"bot@{version}", self.stage.policy(self.wishes)
        named = [each for each in self.past.manifests if each.design.version == version]
        if not all(same_build(*pair) for pair in combinations(named, 2)):
            with pytest.raises(RefusedError, match="builds"):
                commands.check(*question, evaluator=EVALUATOR, pin=pin)
            self.reached["version means two builds"] += 1
            return
        verdict = commands.check(*question, evaluator=EVALUATOR, pin=pin)
        meant = self._meant_by(verdict)
        assert any(same_build(meant, each) for each in named)
        assert (verdict.reliable, set(verdict.triggers)) == self.oracle.verdict(
            meant, None, by_name=True
        )
        self.reached[f"version is {'green' if verdict.reliable else 'red'}"] += 1

    def compare_the_remarks(self):
        """They decide nothing, but a reader must be told."""
        oracle, said = self.oracle, self.verdict.json
        judged = self._meant_by(self.verdict)
        trusted = oracle.roles.keys() - self.wishes.terms.revoked_keys
        retired = {key(name).id for name in self.past.retired & trusted}
        assert {each["id"] for each in said["retiredKeys"]} == retired
        assert {each["id"] for each in said["lesserIncidents"]} == oracle.lesser_incidents()
        failed = (run.manifest for run in self.past.runs if oracle.is_a_recent_failure(run))
        assert said["otherBuildsFellShort"] or all(same_build(each, judged) for each in failed)

    def compare_the_name(self):
        """A bare name gets the verdict of the build that ran last, however that did."""
        oracle = self.oracle
        if not (last := oracle.ran_last()):
            return
        verdict = self._ask_by_name()
        meant = self._meant_by(verdict)
        assert same_build(meant, last), f"{last.design} ran last, and not {meant.design}"
        newest = oracle.newest_of_build(last)
        if newest and newest.manifest.design.version == last.design.version:
            assert meant == newest.manifest, (meant.design, newest.manifest.design)
        assert verdict.json["build"] == name_of(meant)
        expected = oracle.verdict(meant, None, by_name=True)
        assert (verdict.reliable, set(verdict.triggers)) == expected, (
            verdict.triggers,
            expected,
            meant.design,
        )
        self.reached[f"name is {'green' if verdict.reliable else 'red'}"] += 1
        imported_last = self.past.runs[-1]
        is_earlier = oracle.trusts(imported_last.record) and not same_build(
            imported_last.manifest, last
        )
        self.reached["name means an earlier import"] += is_earlier

    def count_cases(self, green, triggers):
        oracle, ours = self.oracle, self.asked.design
        failed = {run.manifest for run in self.past.runs if oracle.is_a_recent_failure(run)}
        cases = set()
        for theirs in (manifest.design for manifest in failed - {self.asked}):
            why = why_one_build(ours, theirs)
            if why and "adverse-history" in triggers:
                cases.add(f"a failure counts: {why}")
                if theirs.harness == "pytest":
                    cases.add("a failure counts: another profile")
            elif green and not why:
                cases.add(f"green beside a failure of {_difference(ours, theirs)}")
        if "unvetted-signer" in triggers:
            cases |= {f"unvetted {kind}" for kind, _ in oracle.unvetted_news(self.asked)}
        if any(record.by == "oncall" for _, record in oracle.bad_news(self.asked)):
            cases.add(f"bad news by oncall, {self._standing_of_oncall()}")
        self.reached.update(cases)

    def _standing_of_oncall(self):
        if "oncall" not in self.past.granted:
            return "stranger"
        if "oncall" in self.wishes.terms.revoked_keys:
            return "revoked"
        if "oncall" in self.wishes.terms.also_trusted:
            return "trusted"
        return "unvetted and retired" if "oncall" in self.past.retired else "unvetted"

    def _ask_by_name(self, **options):
        policy = self.stage.policy(self.wishes)
        asked = partial(commands.currency, self.stage.ledger, "bot", policy, evaluator=EVALUATOR)
        return either_way(lambda: asked(**options))

    def _meant_by(self, verdict):
        known = {manifest.subject: manifest for manifest in self.past.manifests}
        assert verdict.json["subject"] in known, "the name led to a stranger's manifest"
        return known[verdict.json["subject"]]


def _difference(ours, theirs):
    if ours.version != theirs.version:
        return "another version"
    has_other_files = len({ours.artifact, theirs.artifact} - {None}) == 2
    return "other files" if has_other_files else "another model"
