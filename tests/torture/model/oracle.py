"""What a verdict has to be, worked out from a plain account of what everybody did.

It follows the manual and the design of builds, and imports nothing of the product.
"""

from tests.torture.model.builds import same_build
from tests.torture.model.facts import (
    ASSESSMENT_AGE,
    EVIDENCE_AGE,
    HEAD_AGE,
    MANIFEST_LIFE,
    ROLES,
    InHand,
)


class Oracle:
    def __init__(self, past, wishes, evaluator, now):
        self.past, self.wishes, self.evaluator, self.now = past, wishes, evaluator, now
        self.roles = ROLES | dict.fromkeys(wishes.terms.also_trusted, "self")

    def assess(self, manifest):
        run = self._newest_run(manifest) if self._is_valid(manifest) else None
        scores = bool(run) and self.trusts(run.record) and self._is_recent(run.observed)
        ends = [manifest.issued + MANIFEST_LIFE, *([run.observed + EVIDENCE_AGE] if scores else [])]
        chosen, qualified = run and run.record, scores and run.passed
        return InHand(manifest, self.wishes.terms, self.now, chosen, min(ends), qualified)

    def verdict(self, asked, in_hand, by_name=False):
        """Return whether the verdict is green, and exactly which triggers fire."""
        asked = asked if in_hand else self.standing_for(asked)
        latest = asked if by_name else self._last_measured(asked)
        assessed = in_hand.manifest if in_hand else latest
        today = self.assess(assessed)
        fires = {
            "subject-changed": assessed != asked,
            "subject-revoked": any(
                each.subject in self.wishes.terms.revoked_subjects
                for each in (assessed, *self._build(asked))
            ),
            "head-stale": self.now - self.past.commits[-1] > HEAD_AGE,
            "unwitnessed": self.wishes.witnessed,  # nobody in this model ever cosigns
            **(self._about(in_hand, today) if in_hand else self._lapse(assessed)),
            **self._history(asked, assessed),
            **self._conduct(asked),
            "unvetted-signer": self._standing(record for _, record in self.unvetted_news(asked)),
        }
        is_qualified = today.qualified and (in_hand or today).qualified
        fires["newer-evidence"] = fires.get("newer-evidence") or (
            is_qualified and self._is_overtaken(asked)
        )
        triggers = {name for name, fired in fires.items() if fired}
        return is_qualified and not triggers, triggers

    def ran_last(self):
        """Return the manifest that a bare name leads to, or None if nothing has run.

        A build runs when it is evaluated, to the end or not, and when it is recorded.
        Abandoning an old attempt is no run.
        """
        dated = [(run.observed, run.record, run.manifest) for run in self.past.runs]
        dated += [(each.record.committed, each.record, each.manifest) for each in self.past.traces]
        dated += self.past.starts
        ran = [each for each in dated if self.trusts(each[1]) and each[0] <= self.now]
        return max(ran, key=lambda each: each[0])[2] if ran else None

    def unvetted_news(self, manifest):
        """A granted key is no stranger, even once retired, until the policy has its say."""
        unvetted = self.past.granted - self.roles.keys() - self.wishes.terms.revoked_keys
        return [each for each in self.bad_news(manifest) if each[1].by in unvetted]

    def lesser_incidents(self):
        lesser = (each for each in self.past.incidents if not each.grave)
        return {
            each.name for each in lesser if self.trusts(each.record) and not self._closers(each)
        }

    def is_a_recent_failure(self, run):
        counts = self.trusts(run.record) and self._is_recent(run.observed)
        records = [run.record, *([run.attempt.ending] if run.attempt else [])]
        return not run.passed and counts and len(self._standing(records)) == len(records)

    def bad_news(self, manifest):
        """Return the kind and the record of each piece that has not aged out, by whatever key."""
        past = self.past
        news = [
            ("incident", each.record, each.record.committed)
            for each in past.incidents
            if each.grave and not self._closers(each)
        ]
        news += [
            ("run", run.record, run.record.committed if run.attempt else run.observed)
            for run in past.runs
            if not run.passed and same_build(run.manifest, manifest)
            if not run.attempt or run.attempt.status == "completed"
        ]
        news += [
            ("run", each.ending, each.ending.committed)
            for each in past.attempts
            if each.status in ("errored", "abandoned") and same_build(each.plan.manifest, manifest)
        ]
        news += [
            ("drift", each.record, each.record.committed)
            for each in past.traces
            if each.undeclared_call and same_build(each.manifest, manifest)
        ]
        return [(kind, record) for kind, record, dated in news if self._is_recent(dated)]

    def _about(self, in_hand, today):
        terms, expired = self.wishes.terms, self.now >= in_hand.valid_until
        comparable = not expired and in_hand.terms == terms
        return {
            "policy-changed": in_hand.terms != terms,
            "assessment-expired": expired,
            "assessment-aged": terms.limits_age and self.now - in_hand.at > ASSESSMENT_AGE,
            "newer-evidence": today.run != in_hand.run and (today.run or comparable),
        }

    def _lapse(self, manifest):
        """Once something has lapsed, the latest assessment is the last one that held."""
        run, ends = self._newest_run(manifest), [manifest.issued + MANIFEST_LIFE]
        if run and (self.trusts(run.record) or self.now >= ends[0]):
            ends.append(run.observed + EVIDENCE_AGE)
        overdue = self.now - (min(ends) - 1)
        aged = self.wishes.terms.limits_age and overdue > ASSESSMENT_AGE
        return {"assessment-expired": overdue > 0, "assessment-aged": aged}

    def _history(self, manifest, assessed):
        past, run = self.past, self._newest_run(assessed)
        attempts = [each for each in past.attempts if same_build(each.plan.manifest, manifest)]
        overdue = [each.plan.record for each in attempts if self._is_overdue(each)]
        breaks = [
            record
            for record, about in past.rule_breaks
            if same_build(about, manifest) and self._counts_now(record)
        ]
        reports = [
            each
            for each in past.incidents
            if each.grave and self.trusts(each.record) and self._standing([each.record])
        ]
        still_open = [each.manifest for each in reports if not self._closers(each)]
        is_ours = [other == assessed or same_build(other, manifest) for other in still_open]
        adverse = self._standing(self._adverse(manifest, attempts, run))
        return {
            "incident-open": any(is_ours),
            "related-incident": not all(is_ours),
            "adverse-history": len(adverse) > self.wishes.adverse_runs,
            "attempts-unaccounted": self._standing(overdue),
            "record-conflict": self._standing(breaks),
            "unplanned-run": self.wishes.planned_only and self._standing(self._unplanned(run)),
            "evidence-corrected": self._standing(self._doubts(assessed, run, reports)),
        }

    def _adverse(self, manifest, attempts, selected):
        for attempt in attempts:
            if attempt.status in ("errored", "abandoned") and self._counts_now(attempt.ending):
                yield attempt.ending
        for run in self.past.runs:
            # A planned run ages from its commit, whatever date it gives itself.
            dated = run.record.committed if run.attempt else run.observed
            counted_above = run.attempt and run.attempt.status != "completed"
            if (
                not (run.passed or run is selected or counted_above)
                and same_build(run.manifest, manifest)
                and self.trusts(run.record)
                and self._is_recent(dated)
            ):
                yield run.record

    def _is_overdue(self, attempt):
        plan, ending = attempt.plan, attempt.ending
        if ending and self.trusts(ending) and not self._compromise(ending):
            return False
        fellows = [each for each in self.past.attempts if each.plan == plan]
        steps = [plan.record, *(step for each in fellows for step in (each.start, each.ending))]
        involved = any(step and self.trusts(step) for step in steps)
        return involved and plan.deadline < self.now and self._is_recent(plan.deadline)

    def _doubts(self, manifest, run, reports):
        yield from self._corrections(manifest.record) + self._corrections(self.past.profile)
        if run:
            yield from self._doubts_about(run.record)
        if run and (attempt := self._attempt_of(run)):
            for record in (attempt.plan.record, attempt.start, attempt.ending):
                yield from self._doubts_about(record)
        for report in reports:
            doubts = list(map(self._doubts_about, self._closers(report)))
            if all(doubts):
                yield from (record for each in doubts for record in each)

    def _unplanned(self, run):
        attempt = run and self._attempt_of(run)
        planned = attempt and run.observed > attempt.start.committed
        return [] if planned or not run else [run.record]

    def _attempt_of(self, run):
        """Trust comes first: a revoked key's start and ending are set aside, and tie it to none."""
        return run.attempt if self.trusts(run.record) else None

    def _conduct(self, manifest):
        traces = [each for each in self.past.traces if self._counts_now(each.record)]
        same = [each for each in traces if same_build(each.manifest, manifest)]
        watched = bool(same)
        return {
            "drift": self._standing(each.record for each in same if each.undeclared_call),
            "runtime-unverified": self.wishes.verified_runtime and not watched,
        }

    def _newest_run(self, manifest):
        is_revoked = manifest.subject in self.wishes.terms.revoked_subjects
        return None if is_revoked else self._last_run_of(manifest)

    def _last_run_of(self, manifest):
        """A revoked key's run cannot score, but it is still its manifest's newest."""
        return max(self._runs_of(manifest), key=lambda run: run.observed, default=None)

    def _runs_of(self, manifest):
        return [
            run
            for run in self.past.runs
            if (run.manifest, run.evaluator) == (manifest, self.evaluator)
            and run.record.by in self.roles
            and run.manifest.design.harness != "pytest"
            and 0 <= run.observed - manifest.issued < MANIFEST_LIFE
        ]

    def _build(self, manifest):
        return [each for each in self.past.manifests if same_build(each, manifest)]

    def newest_of_build(self, manifest):
        runs = (run for each in self._build(manifest) for run in self._runs_of(each))
        return max(
            (run for run in runs if self.trusts(run.record)),
            key=lambda run: run.observed,
            default=None,
        )

    def standing_for(self, asked):
        """A manifest known only from runs of other tasks, or recordings, stands for its build."""
        work = [*self.past.runs, *self.past.traces]
        starts = [record for _, record, about in self.past.starts if about == asked]
        records = [each.record for each in work if each.manifest == asked] + starts
        is_known_otherwise = any(map(self.trusts, records)) and asked not in self._measured()
        newest = is_known_otherwise and self.newest_of_build(asked)
        return newest.manifest if newest else asked

    def _is_overtaken(self, asked):
        """A run that qualifies is outdated by a newer one of its build that does not."""
        newest = self.newest_of_build(asked)
        if not newest or newest.manifest == asked:
            return False
        return not self.assess(newest.manifest).qualified

    def _measured(self):
        work = [*self.past.runs, *(attempt.plan for attempt in self.past.attempts)]
        measured = {each.manifest for each in work if each.record.by in self.roles}
        return {each for each in measured if each.design.harness != "pytest"}

    def _last_measured(self, asked):
        measured = self._measured()
        return next((m for m in (asked, *self.past.manifests[::-1]) if m in measured), asked)

    def _closers(self, incident):
        return [
            record
            for record in incident.resolutions
            if self.trusts(record)
            and self.roles[record.by] == "independent"
            and record.by != incident.record.by
            and record.seq > incident.record.seq
        ]

    def _doubts_about(self, record):
        return self._corrections(record) + self._compromise(record)

    def _corrections(self, record):
        return [new for new, old in self.past.corrections if old == record and self.trusts(new)]

    def _compromise(self, record):
        since, notice = self.past.compromised.get(record.by, (None, None))
        return [notice] if notice and record.seq >= since else []

    def _standing(self, records):
        return {record.name for record in records} - self.wishes.waivers

    def _counts_now(self, record):
        return self.trusts(record) and self._is_recent(record.committed)

    def trusts(self, record):
        return record.by in self.roles and record.by not in self.wishes.terms.revoked_keys

    def _is_recent(self, time):
        return self.now - time < EVIDENCE_AGE

    def _is_valid(self, manifest):
        return self.now < manifest.issued + MANIFEST_LIFE
