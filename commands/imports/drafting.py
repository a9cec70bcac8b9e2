"""Decide which records a log adds to the ledger."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ...ledger.canonical import Json, digest
from ...ledger.envelopes import sign
from ...ledger.errors import RefusedError
from ...ledger.events import Event
from ...ledger.keys import SigningKey
from ...ledger.records.campaign import ENDING, PASS_RATE_EVALUATOR, PLAN
from ...ledger.streams import agent_stream, document_stream, subject_stream
from ...ledger.views import View
from ...projections.campaigns.accounts import Account, campaign_needs
from ...projections.campaigns.attempts import Attempt
from ...projections.campaigns.items import rated_outcome, tally
from ...projections.corrections import Corrections
from ...projections.documents import find_document
from ...projections.verdict.question import Subject, manifests_of
from ..evaluations.attempts import AttemptRecords, Run
from ..evaluations.campaigns import records_for, require_allowed, require_covered, untied
from ..evaluations.planning import Contract
from ..starting.starters import covers, reused
from ..statements.amendments import correction_of
from .earlier import Earlier, is_of_series
from .logs import EvalLog, fingerprint, one_line


@dataclass(frozen=True)
class Placed:
    """Where a log landed. `status` is imported, retried, repeated or conflict."""

    status: str
    campaign: str
    attempt: str
    manifest: Json
    after_the_fact: bool
    conflicts: list[str] = field(default_factory=list)
    dated_before: bool = False


Decision = tuple[list[Json], Placed]


@dataclass(frozen=True)
class Draft:
    """One log on its way in. `contract` has one manifest, which an `exact` user chose.

    `campaign` and `attempt` name the plan to fill, if any. Without `rate_chosen`, the pass rate
    is only the default.
    """

    log: EvalLog
    contract: Contract
    original: str
    key: SigningKey
    now: str
    exact: bool
    campaign: str | None
    attempt: str | None
    rate_chosen: bool

    @property
    def manifest(self) -> Json:
        return self.contract.manifests[0]

    @property
    def pass_rate(self) -> Fraction:
        assert isinstance(self.contract.evaluator, dict)
        return Fraction(self.contract.evaluator["passRate"])

    @property
    def began(self) -> str:
        return self.log.started_at or self.now

    @property
    def ended(self) -> str:
        return self.log.ended_at or self.now

    def outcomes(self) -> dict[str, str]:
        checks = self.log.checks
        return {name: rated_outcome(tally(checks[name].items), self.pass_rate) for name in checks}

    def needs(self, view: View) -> Iterator[str]:
        yield from Subject.of_manifest(self.manifest).needs(view)
        campaigns = {ending.claimed["campaign"] for ending in self._endings(view)}
        for campaign in filter(None, {*campaigns, self.campaign}):
            yield from campaign_needs(campaign)(view)
        if not self.rate_chosen:
            yield from map(document_stream, self._earlier_evaluators(view))

    def decide(self, view: View) -> Decision:
        earlier = [entry for ending in self._endings(view) for entry in self._alike(view, ending)]
        if at_odds := [entry for entry in earlier if entry.disagreements(self.log)]:
            # A retry copies results, so one edit can contradict several attempts.
            records = [record for entry in at_odds for record in self._correction(view, entry)]
            return records, _placed("conflict", at_odds[-1], at_odds[-1].disagreements(self.log))
        for entry in earlier:
            if entry.holds_all_of(self.log):
                if self.campaign not in (None, entry.account.campaign.id):
                    raise RefusedError(
                        f"this run is already in campaign {entry.account.campaign.id}"
                    )
                return [], _placed("repeated", entry)
        if self.campaign:
            return self._fill(Account.of(view, self.campaign), earlier)
        for entry in reversed(earlier):
            manifest = entry.account.manifest(entry.attempt.subject)
            if _can_retry(entry, self.key) and covers(manifest, self.began, self.ended):
                return self._retry(entry)
        if not self.rate_chosen:
            self._refuse_forgotten_rate(view)
        return self._plan_after_the_fact(view)

    def _of_agent(self, view: View, kind: str) -> list[Event]:
        """Return what has been read so far of the agent's subjects, by the keys that count."""
        agent = self.manifest["agent"]["id"]
        known = manifests_of(view, agent) if agent_stream(agent) in view.streams else {}
        read = (stream for stream in map(subject_stream, known) if stream in view.streams)
        return [event for name in read for event in view.events(name, kind) if self._counts(event)]

    def _endings(self, view: View) -> list[Event]:
        return [each for each in self._of_agent(view, ENDING) if is_of_series(each, self.log)]

    def _earlier_evaluators(self, view: View) -> list[str]:
        """Return those of the agent's plans, the last used first."""
        plans = sorted(self._of_agent(view, PLAN), key=lambda plan: -plan.seq)
        return list(dict.fromkeys(plan.claimed["evaluatorDigest"] for plan in plans))

    def _refuse_forgotten_rate(self, view: View) -> None:
        """A run failed by a forgotten flag would count against its build, and cannot be undone."""
        for name in self._earlier_evaluators(view):
            last = find_document(view, name, PASS_RATE_EVALUATOR)
            if last and (last["format"], last["task"]) == (self.log.format, self.log.task):
                if Fraction(last["passRate"]) == self.pass_rate:
                    return
                raise RefusedError(
                    f"the last run of {self.log.task} was held to --pass-rate {last['passRate']}; "
                    "give that again, or --pass-rate 1 to ask for every item"
                )

    def _counts(self, event: Event) -> bool:
        """A stranger who may write must not be able to claim a run, or a manifest, first."""
        return event.key_id == self.key.id or self.contract.policy.trusts(event)

    def _alike(self, view: View, ending: Event) -> Iterator[Earlier]:
        """Yield an earlier import if it was held to the same terms."""
        for entry in Earlier.of(view, ending):
            plan, system = (
                entry.account.plan,
                entry.account.manifest(entry.attempt.subject)["system"],
            )
            terms = (self.contract.evaluator_digest, digest(self.contract.profile))
            if system != self.manifest["system"]:
                if entry.is_run_of(self.log):
                    raise RefusedError(
                        "this run is already in the ledger for another build of the agent, "
                        f"the subject {entry.attempt.subject}; one run measures one build"
                    )
            elif (plan["evaluatorDigest"], plan["profileDigest"]) == terms and (
                entry.was_dated or not self.log.ended_at
            ):
                yield entry

    def _correction(self, view: View, entry: Earlier) -> Iterator[Json]:
        """The first import stands. A correction puts it in doubt, and can raise nothing."""
        conflicts = entry.disagreements(self.log)
        reason = (
            f"another copy of the log ({fingerprint(conflicts)[:12]}) gives {len(conflicts)} "
            f"item(s) another outcome, first {conflicts[0]}"
        )
        made = (event for event in Corrections(view).of(entry.ending) if self._counts(event))
        if not any(event.payload["reason"] == reason for event in made):
            yield sign(correction_of(entry.ending, reason, self.original, self.now), self.key)

    def _fill(self, account: Account, earlier: list[Earlier]) -> Decision:
        attempt = account.attempt(self.attempt) if self.attempt else self._open_attempt(account)
        if not attempt:
            for entry in reversed(earlier):
                if entry.account.campaign.id == self.campaign and _can_retry(entry, self.key):
                    return self._retry(entry)
            raise RefusedError("the campaign has no open attempt for this key and subject")
        signer = records_for(account, attempt.id, self.key)
        start = [] if attempt.start else [signer.start(self.began)]
        ending = self._ending(signer, untied(account, self.ended))
        require_allowed(account, start[0] if start else ending[-1])
        return [*start, *ending], self._placed_in(account, attempt.id, "imported", signer.manifest)

    def _open_attempt(self, account: Account) -> Attempt | None:
        """Prefer one that this key has started: it was started for this run."""
        subject = digest(self.manifest)
        attempts = [a for a in account.campaign.attempts.values() if a.subject == subject]
        mine = [a for a in attempts if a.start and a.start.key_id == self.key.id and not a.ending]
        return next(iter(mine or [a for a in attempts if a.state == "planned"]), None)

    def _retry(self, entry: Earlier) -> Decision:
        account, name = entry.account, entry.attempt.retry_id
        first = records_for(account, entry.attempt.id, self.key)
        signer = replace(first, attempt=name)
        ending = self._ending(signer, untied(account, self.ended))
        records = [first.retry(self.now), signer.start(self.began), *ending]
        return records, self._placed_in(account, name, "retried", signer.manifest)

    def _plan_after_the_fact(self, view: View) -> Decision:
        manifest = self.manifest
        if not self.exact:
            manifest = reused(view, manifest, self.began, self.ended, self._counts)
        contract = replace(self.contract, manifests=[manifest])
        name = one_line(f"{self.log.task}, imported from {self.log.format}", 250)
        plan = sign(contract.plan(name, 1, [self.key.id], self.now, None), self.key)
        [attempt] = plan["payload"]["attempts"]
        signer = AttemptRecords(self.key, digest(plan), plan["payload"], attempt["id"], manifest)
        steps = [plan, signer.start(self.began), *self._ending(signer, self.ended)]
        placed = Placed("imported", digest(plan), attempt["id"], manifest, after_the_fact=True)
        return [*contract.documents(self.key), *steps], placed

    def _ending(self, signer: AttemptRecords, at: str) -> list[Json]:
        log = self.log
        require_covered(signer.manifest, self.ended)
        run = Run(
            self.outcomes(),
            # A run of unknown age could be any age, so it is recorded but cannot score.
            source="runtime" if log.ended_at else "declaration",
            items={name: check.items for name, check in log.checks.items()},
            originals=[self.original],
            imported={
                "format": log.format,
                "run": log.run,
                "series": log.series,
                "startedAt": self.began,
            },
        )
        return signer.ending("errored" if log.broke_off else "completed", log.broke_off, run, at)

    def _placed_in(self, account: Account, attempt: str, status: str, manifest: Json) -> Placed:
        late = account.plan["afterTheFact"] or self.began < account.campaign.plan.at
        return Placed(status, account.campaign.id, attempt, manifest, late)


def _can_retry(entry: Earlier, key: SigningKey) -> bool:
    named = key.id in entry.account.plan["assessors"]
    return named and entry.attempt.state == "errored" and not entry.attempt.retry


def _placed(status: str, entry: Earlier, conflicts: Sequence[str] = ()) -> Placed:
    account, attempt = entry.account, entry.attempt
    late = account.campaign.is_after_the_fact(attempt)
    manifest = account.manifest(attempt.subject)
    return Placed(
        status, account.campaign.id, attempt.id, manifest, late, list(conflicts), entry.was_dated
    )
