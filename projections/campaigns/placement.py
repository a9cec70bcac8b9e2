"""Where a logged run belongs. The first of these that holds decides:

1. The ledger has this run, or results that it copied, for another build: refused.
2. It gives a recorded execution another outcome: a contradiction, and the first import stands.
3. The ledger holds all that it says, under the same terms: a repeat.
4. The first release read this run otherwise: a new campaign, which corrects that reading.
5. It names a campaign: that plan's open attempt, or else a retry there.
6. It continues an attempt that broke off, under the same evaluator: a retry.
7. Otherwise: a new campaign, after the fact.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from ...ledger.format.canonical import digest
from ...ledger.format.errors import RefusedError
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import agent_stream, document_stream, subject_stream
from ...ledger.records.campaign import ENDING, PLAN
from ...ledger.records.kya import AgentSystem, Manifest, Profile
from ..evidence.builds import UNSPECIFIED, build_name, manifests_of, same_build
from ..evidence.outline import Outline, mark
from ..evidence.policy import Policy
from ..evidence.subjects import Subject
from .accounts import Account, campaign_needs
from .attempts import Attempt
from .earlier_imports import EarlierImport, is_of_series
from .evaluators import PassRateEvaluator
from .logged_runs import LoggedRun
from .manifests import covers, reused
from .receipt_terms import Precedent


@dataclass(frozen=True)
class OfAnotherBuild:
    earlier: EarlierImport

    def __str__(self) -> str:
        earlier = self.earlier
        what = "this run is" if earlier.is_same_run else "it copies results that are"
        build = build_name(earlier.manifest)
        return f"{what} already in the ledger for another build of the agent, {build}"


@dataclass(frozen=True)
class Contradiction:
    """A retry copies results, so one edit can contradict several attempts."""

    at_odds: Sequence[EarlierImport]


@dataclass(frozen=True)
class Repeat:
    earlier: EarlierImport


@dataclass(frozen=True)
class RetryOf:
    earlier: EarlierImport


@dataclass(frozen=True)
class OpenAttempt:
    account: Account
    attempt: Attempt


@dataclass(frozen=True)
class NewCampaign:
    """`last` is the evaluator of the task's last run. `apart` is a retry that cannot be joined."""

    manifest: Manifest
    evaluator: PassRateEvaluator
    last: PassRateEvaluator | None
    misread: Sequence[EarlierImport]
    apart: bool


Placement = Contradiction | Repeat | RetryOf | OpenAttempt | NewCampaign


@dataclass(frozen=True, kw_only=True)
class ImportRequest:
    """A run and what the user asks for it. `evaluator` is the run's own, or its plan's."""

    run: LoggedRun
    manifest: Manifest
    evaluator: PassRateEvaluator
    # None where it is drafted from the evaluator.
    profile: Profile | None
    # It says whose earlier records count, beside those of `key_id`.
    policy: Policy
    key_id: str
    now: str
    campaign: str | None = None
    attempt: str | None = None
    # Whether the user chose each, or left it to the log and the defaults.
    manifest_chosen: bool
    task_chosen: bool
    # Those of its retries in the same import, which show the questions that it was to ask.
    evaluators_of_retries: Sequence[PassRateEvaluator] = ()

    @property
    def began(self) -> str:
        return self.run.started_at or self.now

    @property
    def ended(self) -> str:
        return self.run.ended_at or self.now

    def counts(self, event: Event) -> bool:
        """A stranger who may write must not be able to claim a run, or a manifest, first."""
        return event.key_id == self.key_id or self.policy.trusts(event)

    def needs(self, view: View) -> Iterator[str]:
        yield from Subject.of_manifest(self.manifest).needs(view)
        campaigns = {ending.claimed["campaign"] for ending in self._endings(view)}
        for campaign in filter(None, {*campaigns, self.campaign}):
            yield from campaign_needs(campaign)(view)
        yield from (used := list(map(document_stream, self._evaluators_used(view))))
        if all(name in view.streams for name in used) and (last := self._last_plan(view)):
            yield from campaign_needs(last.record_digest)(view)

    def subjects_at_stake(self, outline: Outline, view: View, agent: str) -> Iterator[str]:
        """Name those of this build, of this run's series, and of its task's last plan."""
        if not manifests_of(view, agent):
            run = self.run
            marks = [mark(run.format, name) for name in (run.series, run.former_run) if name]
            yield from outline.named_by(Subject.of_manifest(self.manifest))
            yield from outline.importing_any_of(marks)
            yield outline.newest
            return
        if any(document_stream(name) not in view.streams for name in self._evaluators_used(view)):
            return
        # A run that broke off before its questions may take those of any earlier evaluator.
        last = None if self.run.broke_off and not self.run.questions else self._last_plan(view)
        plans = sorted(outline.last_plans.values(), reverse=True)
        later = [each.subject for each in plans if not last or each.seq >= last.seq]
        known = manifests_of(view, agent)
        # Twice as many each time, since the last plan is most often among the first few.
        yield from [subject for subject in later if subject not in known][: len(known)]

    def precedent(self, view: View) -> Precedent | None:
        """Return the terms of this run's last import, or else those of its task's last run."""
        same_run = [each for each in self._earlier(view) if each.is_same_run]
        if same_run:
            account = same_run[-1].account
        elif last := self._last_plan(view):
            account = Account.of(view, last.record_digest)
        else:
            return None
        tables = [t for each in account.campaign.attempts.values() for t in account.tables(each)]
        took_all = bool(tables) and all(table["checkId"] for table in tables)
        return Precedent(account.evaluator, took_all) if account.evaluator else None

    def of_another_build(self, view: View) -> OfAnotherBuild | None:
        others = [
            each
            for each in self._earlier(view)
            if not (self._is_of_this_build(each) or self._only_lacked_its_version(each))
        ]
        same_run = (each for each in others if each.is_same_run)
        copied = (each for each in others if each.is_copied_from)
        return next(map(OfAnotherBuild, chain(same_run, copied)), None)

    def is_without_a_build(self, view: View) -> bool:
        """Whether this run was imported, but only with no version, and is now given one."""
        same_run = [each for each in self._earlier(view) if each.is_same_run]
        return bool(same_run) and all(map(self._only_lacked_its_version, same_run))

    def _only_lacked_its_version(self, earlier: EarlierImport) -> bool:
        """A forgotten flag must not keep a failure from its build. An edited log gains nothing."""
        was, given = earlier.manifest["agent"]["version"], self.manifest["agent"]["version"]
        return bool(was == UNSPECIFIED != given) and not earlier.conflicts

    def is_left_over(self, view: View, of_another_build: LoggedRun) -> bool:
        """Whether nobody imported it, and it was over before another build's run began."""
        ended, began = self.run.ended_at, of_another_build.started_at
        return bool(ended and began and ended < began) and not any(self._earlier(view))

    def place(self, view: View) -> Placement:
        if other := self.of_another_build(view):
            raise RefusedError(
                f"{other}, the subject {other.earlier.attempt.subject}; one run measures one build"
            )
        earlier = list(filter(self._is_of_this_build, self._earlier(view)))
        if at_odds := [each for each in earlier if each.conflicts]:
            return Contradiction(at_odds)
        alike = list(filter(self._has_same_terms, earlier))
        if repeats := [each for each in alike if each.holds_all()]:
            return self._repeat(repeats)
        misread = [each for each in alike if each.was_misread()]
        if self.campaign:
            return self._in_plan(Account.of(view, self.campaign), alike, misread)
        used = self._of_this_task(view)
        evaluator = self._evaluator_to_use(used, misread)
        retried = [each for each in alike if self._may_retry(each) and not misread]
        for each in reversed(retried):
            if each.evaluator == evaluator and self._fits_manifest_of(each):
                return RetryOf(each)
        last = next(iter(used), None)
        return NewCampaign(self._manifest_to_use(view), evaluator, last, misread, bool(retried))

    def _of_agent(self, view: View, kind: str) -> list[Event]:
        """Return what has been read so far of the agent's subjects, by the keys that count."""
        agent = self.manifest["agent"]["id"]
        known = manifests_of(view, agent) if agent_stream(agent) in view.streams else {}
        read = (stream for stream in map(subject_stream, known) if stream in view.streams)
        return [event for name in read for event in view.events(name, kind) if self.counts(event)]

    def _endings(self, view: View) -> list[Event]:
        endings = (each for each in self._of_agent(view, ENDING) if is_of_series(each, self.run))
        return sorted(endings, key=lambda ending: ending.seq)

    def _evaluators_used(self, view: View) -> list[str]:
        """Return those of the agent's plans, the last used first."""
        plans = sorted(self._of_agent(view, PLAN), key=lambda plan: -plan.seq)
        return list(dict.fromkeys(plan.claimed["evaluatorDigest"] for plan in plans))

    def _of_this_task(self, view: View) -> list[PassRateEvaluator]:
        used = (PassRateEvaluator.find(view, name) for name in self._evaluators_used(view))
        return [each for each in used if each and each.is_of_same_task(self.evaluator)]

    def _last_plan(self, view: View) -> Event | None:
        used = ((name, PassRateEvaluator.find(view, name)) for name in self._evaluators_used(view))
        of_task = {name for name, each in used if each and each.is_of_same_task(self.evaluator)}
        plans = (p for p in self._of_agent(view, PLAN) if p.claimed["evaluatorDigest"] in of_task)
        return max(plans, key=lambda plan: plan.seq, default=None)

    def _earlier(self, view: View) -> Iterator[EarlierImport]:
        for ending in self._endings(view):
            yield from EarlierImport.of(view, ending, self.run)

    def _is_of_this_build(self, earlier: EarlierImport) -> bool:
        return same_build(earlier.manifest, self._as_recorded_by(earlier))

    def _as_recorded_by(self, earlier: EarlierImport) -> Manifest:
        """One run has one model, even if its name was then recorded without a mask."""
        if not earlier.is_same_run or self.run.model == UNSPECIFIED:
            return self.manifest
        system: AgentSystem = {
            **self.manifest["system"],
            "model": earlier.manifest["system"]["model"],
        }
        return {**self.manifest, "system": system}

    def _has_same_terms(self, earlier: EarlierImport) -> bool:
        """Whether the user asked the same of both. The first release named tasks otherwise."""
        ours, theirs = self.evaluator, earlier.evaluator
        if self.profile:
            same_checks = earlier.account.plan["profileDigest"] == digest(self.profile)
            same_checks &= ours.rules.keys() == theirs.rules.keys()
        else:
            same_checks = earlier.account.profile()["version"] == theirs.profile_version
        if earlier.is_by_first_release:
            same_task = ours.task == theirs.task or not self.task_chosen
        else:
            same_task = (ours.task, ours.task_digest) == (theirs.task, theirs.task_digest)
        return (
            same_checks
            and same_task
            and ours.pass_rate == theirs.pass_rate
            and set(ours.rules.values()) == set(theirs.rules.values())
            and (earlier.was_dated or not self.run.ended_at)
        )

    def _repeat(self, repeats: Sequence[EarlierImport]) -> Repeat:
        for each in repeats:
            if self.campaign in (None, each.account.campaign.id):
                return Repeat(each)
        raise RefusedError(f"this run is already in campaign {repeats[0].account.campaign.id}")

    def _in_plan(
        self, account: Account, alike: Sequence[EarlierImport], misread: Sequence[EarlierImport]
    ) -> OpenAttempt | RetryOf:
        if misread:
            raise RefusedError(
                f"this run is already in campaign {misread[0].account.campaign.id}, where it was "
                "misread; import it without --campaign to correct that"
            )
        attempt = account.attempt(self.attempt) if self.attempt else self._open_attempt(account)
        if attempt:
            return OpenAttempt(account, attempt)
        for each in reversed(alike):
            in_plan = each.account.campaign.id == self.campaign
            if in_plan and self._may_retry(each) and self._fits_manifest_of(each):
                return RetryOf(each)
        raise RefusedError("the campaign has no open attempt for this key and subject")

    def _open_attempt(self, account: Account) -> Attempt | None:
        """Prefer one that this key has started: it was started for this run."""
        subject = digest(self.manifest)
        attempts = [a for a in account.campaign.attempts.values() if a.subject == subject]
        mine = [a for a in attempts if a.start and a.start.key_id == self.key_id and not a.ending]
        return next(iter(mine or [a for a in attempts if a.state == "planned"]), None)

    def _may_retry(self, earlier: EarlierImport) -> bool:
        named = self.key_id in earlier.account.plan["assessors"]
        return named and earlier.attempt.state == "errored" and not earlier.attempt.retry

    def _fits_manifest_of(self, earlier: EarlierImport) -> bool:
        same_system = earlier.manifest["system"] == self.manifest["system"]
        return same_system and covers(earlier.manifest, self.began, self.ended)

    def _evaluator_to_use(
        self, used: Sequence[PassRateEvaluator], misread: Sequence[EarlierImport]
    ) -> PassRateEvaluator:
        if any(each.evaluator == self.evaluator for each in misread):
            # KYA cannot choose between two runs of one evaluator at one time.
            return self.evaluator.as_v2(self.run.questions)
        if self.run.broke_off and not self.run.questions:
            return self.evaluator.assuming_questions([*self.evaluators_of_retries, *used])
        return self.evaluator

    def _manifest_to_use(self, view: View) -> Manifest:
        if self.manifest_chosen:
            return self.manifest
        return reused(view, self.manifest, self.began, self.ended, self.counts)
