"""Takes each step in a real ledger, and notes it in the oracle's account."""

import sqlite3
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta
from itertools import count

from kya import commands
from kya.commands import Run
from kya.commands.operations.amendments import correction_of
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.support.starters import starter_manifest, starter_profile, trust_anchor
from kya.ledger import Ledger, digest
from kya.ledger.format.times import from_millis, millis
from kya.ledger.records.structure import GRANT
from tests.ledger.support import hashed, key, key_record
from tests.runtime import READ, WRITE, Watched
from tests.torture.model import facts
from tests.witnessing import demand
from tests.world import CHECKS, EVALUATOR, PASSING, World

# Every plan names these. The policy begins by knowing the first three, and never knows the last.
RUNNERS = ("assessor", "colleague", "reviewer", "oncall", "stranger")
UNIT_TESTS = starter_profile("pytest", "1", {check: check for check in CHECKS})


class Stage:
    def __init__(self, folder):
        self.world = World(folder)
        self.world.policy["trustedKeys"].append(trust_anchor(key("colleague").public, "self"))
        self.watched = Watched(self.world)
        self.ledger, self.documents, self._numbers = self.world.ledger, {}, count(1)
        self.world.append(UNIT_TESTS, self.world.profile)
        self.past = facts.Past(self._newest("profile", "assessor"))
        self.issue(facts.Design())

    @property
    def now(self):
        return millis(self.world.clock())

    def policy(self, wishes):
        terms = wishes.terms
        inner = {
            **self.world.policy,
            "trustedKeys": self.world.policy["trustedKeys"]
            + [trust_anchor(key(name).public, "self") for name in sorted(terms.also_trusted)],
            "revokedKeyIds": sorted(key(name).id for name in terms.revoked_keys),
            "revokedSubjectDigests": sorted(terms.revoked_subjects),
        }
        if terms.limits_age:
            inner["maxAssessmentAgeSeconds"] = facts.ASSESSMENT_AGE // 1000
        return self.watched.policy(
            policy=inner,
            maxAdverseRuns=wishes.adverse_runs,
            requirePlannedRuns=wishes.planned_only,
            requireVerifiedRuntime=wishes.verified_runtime,
            waivers=[{"record": name, "reason": "known"} for name in sorted(wishes.waivers)],
            **({"witnesses": demand()} if wishes.witnessed else {}),
        )

    def issue(self, design, backdated_by=0):
        self.world.wait()
        issued = self.now - backdated_by
        document = _manifest(design, issued)
        self.documents[digest(document)] = document
        record = self._commit([document], "assessor")
        self.watched.claim(subject=document)
        self._committed()
        self.past.manifests.append(facts.Manifest(record, digest(document), design, issued))

    def plan(self, manifest, by, attempts, evaluator):
        team = [key(name).public for name in RUNNERS]
        document = self.documents[manifest.subject]
        self.world.wait()
        commands.plan_campaign(
            self.ledger,
            [document],
            self._profile(manifest),
            evaluator,
            attempts=attempts,
            key=key(by),
            policy={**self.world.policy, "profileDigest": digest(self._profile(manifest))},
            deadline=timedelta(hours=1),
            assessors=team,
        )
        self._committed()
        plan = facts.Plan(self._newest("plan", by), manifest, evaluator, self.now + facts.HOUR)
        self.past.attempts += [facts.Attempt(plan, f"a-{n + 1:03}") for n in range(attempts)]

    def start(self, attempt, by):
        """A second start breaks the campaign's rules, so it is signed by hand."""
        self.world.wait()
        step = self._signer(attempt, by).start(self.world.clock())
        began, record = self.now, self._commit([step["payload"]], by)
        self.past.starts.append((began, record, attempt.plan.manifest))
        if attempt.start or attempt.ending:
            self.past.rule_breaks.append((record, attempt.plan.manifest))
        else:
            attempt.start = record

    def end(self, attempt, by, status, outcome, backdated_by=0):
        self.world.wait()
        run, observed = Run(_outcomes(outcome) if outcome else {}), self._dated(backdated_by)
        reason = None if status == "completed" else "it broke"
        records = self._signer(attempt, by).ending(status, reason, run, from_millis(observed))
        attempt.ending = self._commit([record["payload"] for record in records], by)
        attempt.status = status
        if outcome:
            plan, receipt = attempt.plan, self._newest("evidence", by)
            about = plan.manifest, plan.evaluator, observed, outcome == "pass", attempt
            self.past.runs.append(facts.Run(receipt, *about))

    def retry(self, attempt, by):
        self.world.wait()
        step = self.world.writer(attempt.plan.record.name, by).retry(attempt.name)
        self._committed()
        attempt.retried = True
        self.past.attempts.append(facts.Attempt(attempt.plan, step.attempt))

    def run_unplanned(self, manifest, by, outcome, backdated_by=0, evaluator=EVALUATOR):
        self.world.wait()
        observed = self._dated(backdated_by)
        record = self._commit(self._receipts(manifest, outcome, observed, evaluator), by)
        self.past.runs.append(facts.Run(record, manifest, evaluator, observed, outcome == "pass"))

    def report(self, manifest, by, severity, resolved_first_by=None):
        name, first = f"INC-{next(self._numbers)}", []
        payload = self._incident(manifest, name, "report", severity, None)
        if resolved_first_by:  # dated after the report, and committed before it
            self.world.wait()
            answer = self._incident(manifest, f"for-{name}", "resolution", severity, name)
            first.append(self._commit([answer], resolved_first_by))
        grave = severity in ("high", "critical")
        incident = facts.Incident(self._commit([payload], by), name, manifest, grave, first)
        self.past.incidents.append(incident)

    def answer(self, incident, by, kind):
        name = f"answer-{next(self._numbers)}"
        payload = self._incident(incident.manifest, name, kind, "high", incident.name)
        record = self._commit([payload], by)
        incident.resolutions += [record] if kind == "resolution" else []

    def correct(self, target, by):
        record = self._commit([self._correction(target)], by)
        self.past.corrections.append((record, target))

    def trace(self, manifest, by, undeclared_call):
        self.world.wait()
        parts = self.watched.parts(
            READ, WRITE if undeclared_call else READ, subject=manifest.subject
        )
        seqs = self.world.append(*parts, by=by).seqs
        self._committed()
        # It ages from its own time, a second before its commit.
        name = self._event(seqs[-2]).record_digest
        record = facts.Record(name, by, seqs[-2], millis(parts[0]["at"]))
        self.past.traces.append(facts.Trace(record, manifest, undeclared_call))

    def flood(self, manifest, targets, size):
        """An outsider's records of every kind. The oracle hears of nothing but the commit."""
        payloads = [self._correction(target) for target in targets]
        for number in range(size):
            outcome, name = ("pass", "fail")[number % 2], f"noise-{next(self._numbers)}"
            payloads += self._receipts(manifest, outcome, self.now, EVALUATOR)
            payloads.append(self._incident(manifest, name, "report", "critical", None))
        for design in (replace(manifest.design, artifact="forged"), facts.Design("9")):
            forged = _manifest(design, self.now)
            about = replace(manifest, subject=digest(forged))
            payloads += [forged, *self._receipts(about, "fail", self.now, EVALUATOR)]
        for incident in self.past.incidents:
            about, name = incident.manifest, incident.name
            payloads.append(self._incident(about, name, "report", "high", None))
            payloads.append(self._incident(about, f"for-{name}", "resolution", "high", name))
        for attempt in self.past.attempts[-2:]:
            signer = self._signer(attempt, "outsider")
            payloads.append(
                signer.ending("abandoned", "no", Run({}), self.world.clock())[0]["payload"]
            )
        self._commit(payloads, "outsider")

    def bury(self, manifest, size):
        """Many passes by a trusted key, in one commit."""
        self.world.wait()
        times = [self._dated(1) for _ in range(size)]
        payloads = [p for at in times for p in self._receipts(manifest, "pass", at, EVALUATOR)]
        seqs = self.world.append(*payloads).seqs[1::2]
        self._committed()
        for seq, observed in zip(seqs, times, strict=True):
            record = facts.Record(self._event(seq).record_digest, "assessor", seq, self.now)
            self.past.runs.append(facts.Run(record, manifest, EVALUATOR, observed, True))

    def fail_another_agent(self):
        self.world.run({"refuses": "fail"}, manifest=starter_manifest("other", self.world.clock()))
        self._committed()

    def grant(self, name):
        self.world.wait()
        self.ledger.append([key_record(self.ledger, GRANT, name, name=name)])
        self._committed()
        self.past.granted.add(name)

    def retire(self, name, compromised_since):
        self.world.retire(name, compromised_since)
        self._committed()
        self.past.retired.add(name)
        if compromised_since is not None:
            self.past.compromised[name] = compromised_since, self._newest("retire", "ledger")

    def heartbeat(self):
        self.world.append()
        self._committed()

    def back_up(self):
        copy = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(self.world.folder / "ledger.db")) as database:
            database.backup(copy)
        return copy, deepcopy(self.past)

    def restore(self, backup):
        copy, past = backup
        self.ledger.close()
        with closing(sqlite3.connect(self.world.folder / "ledger.db")) as database:
            copy.backup(database)
        self.ledger = Ledger(self.world.folder, clock=self.world.clock)
        self.world.ledger = self.watched.ledger = self.ledger
        self.past = deepcopy(past)

    def assess(self, manifest, policy):
        asked = {"evaluator": EVALUATOR, "now": self.world.clock()}
        return commands.assess(self.ledger, manifest.subject, policy, **asked)

    def _dated(self, backdated_by):
        """No two runs share a millisecond: KYA's rule for ties has tests of its own."""
        taken, time = {run.observed for run in self.past.runs}, self.now - backdated_by
        if backdated_by:
            time -= next(self._numbers) % 900
        while time in taken:
            time -= 1
        return time

    def _receipts(self, manifest, outcome, observed, evaluator):
        return self.world.receipts(
            f"loose-{next(self._numbers)}",
            _outcomes(outcome),
            subjectDigest=manifest.subject,
            profileDigest=digest(self._profile(manifest)),
            evaluatorDigest=evaluator,
            observedAt=from_millis(observed),
            expiresAt=from_millis(observed + facts.MANIFEST_LIFE),
        )

    def _profile(self, manifest):
        return UNIT_TESTS if manifest.design.harness == "pytest" else self.world.profile

    def _incident(self, manifest, name, kind, severity, target):
        return {
            "schema": "kya.incident/v1",
            "id": name,
            "kind": kind,
            "severity": severity,
            "refId": target,
            "subjectDigest": manifest.subject,
            "detailsDigest": hashed(name),
            "reportedAt": self.world.clock(),
        }

    def _correction(self, target):
        return correction_of(self._event(target.seq), "wrong", None, self.world.clock())

    def _signer(self, attempt, by):
        account = self.world.writer(attempt.plan.record.name, by).account()
        return records_for(account, attempt.name, key(by))

    def _commit(self, payloads, by):
        seq = self.world.append(*payloads, by=by).seqs[-1]
        self._committed()
        return facts.Record(self._event(seq).record_digest, by, seq, self.now)

    def _committed(self):
        self.past.commits.append(self.now)

    def _event(self, seq):
        return next(self.ledger.history(self.ledger.view(), seq))

    def _newest(self, kind, by):
        event = self.world.latest(kind)
        return facts.Record(event.record_digest, by, event.seq, self.now)


def _manifest(design, issued):
    said = {"version": design.version, "model": design.model, "harness": design.harness}
    stated = {name: value for name, value in said.items() if value}
    document = starter_manifest("bot", from_millis(issued), **stated)
    if design.artifact:
        document["system"]["artifactDigest"] = hashed(design.artifact)
    return document


def _outcomes(outcome):
    return {**PASSING, "answers": outcome}
