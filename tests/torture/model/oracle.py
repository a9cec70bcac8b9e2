"""What a verdict has to be, worked out from a plain account of what everybody did.

It follows docs/verdicts.md and imports nothing of the product. Times are milliseconds.
"""

from dataclasses import dataclass, field

HOUR = 3_600_000
DAY = 24 * HOUR
EVIDENCE_AGE, MANIFEST_LIFE, HEAD_AGE, ASSESSMENT_AGE = 30 * DAY, 365 * DAY, DAY, 2 * DAY
ROLES = {"assessor": "self", "colleague": "self", "reviewer": "independent", "proxy": "capture"}


@dataclass(frozen=True)
class Record:
    name: str
    by: str
    seq: int
    committed: int


@dataclass(frozen=True)
class Manifest:
    record: Record
    subject: str
    system: str
    issued: int


@dataclass(frozen=True)
class Plan:
    record: Record
    manifest: Manifest
    evaluator: str
    deadline: int


@dataclass
class Attempt:
    plan: Plan
    name: str
    start: Record | None = None
    ending: Record | None = None
    status: str | None = None
    retried: bool = False


@dataclass(frozen=True, eq=False)
class Run:
    record: Record
    manifest: Manifest
    evaluator: str
    observed: int
    passed: bool
    attempt: Attempt | None = None


@dataclass
class Incident:
    record: Record
    name: str
    manifest: Manifest
    grave: bool
    resolutions: list[Record] = field(default_factory=list)


@dataclass(frozen=True)
class Trace:
    record: Record
    manifest: Manifest
    undeclared_call: bool


@dataclass
class Past:
    """All that the ledger holds about one agent. A backup is a copy of it."""

    profile: Record
    commits: list[int] = field(default_factory=list)
    manifests: list[Manifest] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    rule_breaks: list[tuple[Record, Manifest]] = field(default_factory=list)
    corrections: list[tuple[Record, Record]] = field(default_factory=list)
    retired: set[str] = field(default_factory=set)
    compromised: dict[str, tuple[int, Record]] = field(default_factory=dict)


@dataclass(frozen=True)
class Terms:
    """The part of a policy that an assessment is made under."""

    revoked_keys: frozenset[str] = frozenset()
    revoked_subjects: frozenset[str] = frozenset()
    limits_age: bool = False


@dataclass(frozen=True)
class Wishes:
    terms: Terms = field(default_factory=Terms)
    adverse_runs: int = 0
    planned_only: bool = False
    verified_runtime: bool = False
    witnessed: bool = False
    waivers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class InHand:
    manifest: Manifest
    terms: Terms
    at: int
    run: Record | None
    valid_until: int
    qualified: bool


class Oracle:
    def __init__(self, past, wishes, evaluator, now):
        self.past, self.wishes, self.evaluator, self.now = past, wishes, evaluator, now

    def assess(self, manifest):
        run = self._newest_run(manifest) if self._is_valid(manifest) else None
        scores = bool(run) and self._trusts(run.record) and self._is_recent(run.observed)
        ends = [manifest.issued + MANIFEST_LIFE, *([run.observed + EVIDENCE_AGE] if scores else [])]
        chosen, qualified = run and run.record, scores and run.passed
        return InHand(manifest, self.wishes.terms, self.now, chosen, min(ends), qualified)

    def verdict(self, asked, in_hand):
        """Return whether the verdict is green, and exactly which triggers fire."""
        assessed = in_hand.manifest if in_hand else self._last_measured(asked)
        today = self.assess(assessed)
        fires = {
            "subject-changed": assessed != asked,
            "subject-revoked": assessed.subject in self.wishes.terms.revoked_subjects,
            "head-stale": self.now - self.past.commits[-1] > HEAD_AGE,
            "unwitnessed": self.wishes.witnessed,  # nobody in this model ever cosigns
            **(self._about(in_hand, today) if in_hand else self._lapse(assessed)),
            **self._history(assessed),
            **self._conduct(asked),
        }
        triggers = {name for name, fired in fires.items() if fired}
        return today.qualified and (in_hand or today).qualified and not triggers, triggers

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
        if run and (self._trusts(run.record) or self.now >= ends[0]):
            ends.append(run.observed + EVIDENCE_AGE)
        overdue = self.now - (min(ends) - 1)
        aged = self.wishes.terms.limits_age and overdue > ASSESSMENT_AGE
        return {"assessment-expired": overdue > 0, "assessment-aged": aged}

    def _history(self, manifest):
        past, run = self.past, self._newest_run(manifest)
        attempts = [each for each in past.attempts if each.plan.manifest.system == manifest.system]
        overdue = [each.plan.record for each in attempts if self._is_overdue(each)]
        breaks = [
            record
            for record, about in past.rule_breaks
            if about.system == manifest.system and self._counts_now(record)
        ]
        reports = [
            each
            for each in past.incidents
            if each.grave and self._trusts(each.record) and self._standing([each.record])
        ]
        still_open = [each.manifest for each in reports if not self._closers(each)]
        adverse = self._standing(self._adverse(manifest, attempts, run))
        return {
            "incident-open": manifest in still_open,
            "related-incident": any(other != manifest for other in still_open),
            "adverse-history": len(adverse) > self.wishes.adverse_runs,
            "attempts-unaccounted": self._standing(overdue),
            "record-conflict": self._standing(breaks),
            "unplanned-run": self.wishes.planned_only and self._standing(self._unplanned(run)),
            "evidence-corrected": self._standing(self._doubts(manifest, run, reports)),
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
                and run.manifest.system == manifest.system
                and self._trusts(run.record)
                and self._is_recent(dated)
            ):
                yield run.record

    def _is_overdue(self, attempt):
        plan, ending = attempt.plan, attempt.ending
        if ending and self._trusts(ending) and not self._compromise(ending):
            return False
        fellows = [each for each in self.past.attempts if each.plan == plan]
        steps = [plan.record, *(step for each in fellows for step in (each.start, each.ending))]
        involved = any(step and self._trusts(step) for step in steps)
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
        return run.attempt if self._trusts(run.record) else None

    def _conduct(self, manifest):
        traces = [each for each in self.past.traces if self._counts_now(each.record)]
        same = [each for each in traces if each.manifest.system == manifest.system]
        watched = any(each.manifest == manifest for each in traces)
        return {
            "drift": self._standing(each.record for each in same if each.undeclared_call),
            "runtime-unverified": self.wishes.verified_runtime and not watched,
        }

    def _newest_run(self, manifest):
        """A revoked key's run cannot score, but it is still the newest."""
        if manifest.subject in self.wishes.terms.revoked_subjects:
            return None
        runs = [
            run
            for run in self.past.runs
            if (run.manifest, run.evaluator) == (manifest, self.evaluator)
            and run.record.by in ROLES
            and 0 <= run.observed - manifest.issued < MANIFEST_LIFE
        ]
        return max(runs, key=lambda run: run.observed, default=None)

    def _last_measured(self, asked):
        work = [*self.past.runs, *(attempt.plan for attempt in self.past.attempts)]
        measured = {each.manifest for each in work if each.record.by in ROLES}
        return next((m for m in (asked, *self.past.manifests[::-1]) if m in measured), asked)

    def _closers(self, incident):
        return [
            record
            for record in incident.resolutions
            if self._trusts(record)
            and ROLES[record.by] == "independent"
            and record.by != incident.record.by
            and record.seq > incident.record.seq
        ]

    def _doubts_about(self, record):
        return self._corrections(record) + self._compromise(record)

    def _corrections(self, record):
        return [new for new, old in self.past.corrections if old == record and self._trusts(new)]

    def _compromise(self, record):
        since, notice = self.past.compromised.get(record.by, (None, None))
        return [notice] if notice and record.seq >= since else []

    def _standing(self, records):
        return {record.name for record in records} - self.wishes.waivers

    def _counts_now(self, record):
        return self._trusts(record) and self._is_recent(record.committed)

    def _trusts(self, record):
        return record.by in ROLES and record.by not in self.wishes.terms.revoked_keys

    def _is_recent(self, time):
        return self.now - time < EVIDENCE_AGE

    def _is_valid(self, manifest):
        return self.now < manifest.issued + MANIFEST_LIFE
