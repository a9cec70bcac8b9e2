"""Commit several logged runs together: all of them, or none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from ....ledger.format.canonical import Json, digest
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.times import CLOCK_SKEW, later
from ....ledger.ledger import Ledger
from ....ledger.log.views import Needs, View
from ....ledger.records.kya import Manifest, Profile
from ....projections.campaigns.accounts import Account, campaign_needs
from ....projections.campaigns.evaluators import PassRateEvaluator
from ....projections.campaigns.logged_runs import LoggedRun
from ....projections.campaigns.placement import (
    ImportRequest,
)
from ....projections.campaigns.receipt_terms import ReceiptTerms
from ....projections.evidence.outline import Outline
from ....projections.evidence.policy import Policy
from ....projections.evidence.subjects import Subject
from ...connectors.logs.checking import importing
from ...support.committing import commit, kept_original
from ...support.drafted_policies import DraftedPolicies
from ...support.narrowing import Narrowed
from ...support.pending import PendingView
from ..campaigns.planning import Contract
from .choices import ImportChoices
from .import_records import ImportRecords, Recorded
from .log_documents import profile_for


@dataclass(frozen=True, eq=False)
class ReadLog:
    """A run, and how to get the original to keep. `folder` is set if it was found, not named."""

    run: LoggedRun
    name: Path
    original: Callable[[], AbstractContextManager[BinaryIO]]
    folder: Path | None = None


@dataclass(frozen=True)
class Contracts:
    """`profile` is the user's own, if any, and `plans_policy` that of the plan being filled."""

    policies: DraftedPolicies
    profile: Json | None
    plans_policy: Policy | None
    key: SigningKey

    def of(self, manifest: Json, evaluator: PassRateEvaluator) -> Contract:
        profile, scope = self.profile or profile_for(evaluator), manifest["scope"]["id"]
        if self.plans_policy and self.plans_policy.profile == digest(profile):
            policy = self.policies.updated(self.plans_policy)
        else:
            policy = self.policies.draft(profile, scope, [self.key.public], evaluator.digest)
        return Contract([manifest], profile, dict(evaluator.document), policy)


@dataclass(frozen=True)
class PreparedLog:
    """`given` are the terms that the user chose for it, and `choices` those that apply."""

    log: ReadLog
    given: ReceiptTerms
    choices: ImportChoices
    contracts: Contracts
    request: ImportRequest

    def as_last_time(self, view: View) -> "PreparedLog":
        last = None if self.request.campaign else self.request.precedent(view)
        terms = self.given.following(last, self.log.run) if last else self.given
        if terms == self.given:
            return self
        choices = replace(self.choices, terms=terms)
        run, evaluator = choices.judged(self.log.run)
        request = replace(self.request, run=run, evaluator=evaluator)
        return replace(self, choices=choices, request=request)


@dataclass(frozen=True)
class TakenLog:
    """`original` is None if it added no record."""

    prepared: PreparedLog
    recorded: Recorded
    original: str | None


@dataclass(frozen=True)
class PassedOver:
    log: ReadLog
    reason: str


@dataclass(frozen=True)
class RecordedBatch:
    head: str
    taken: Sequence[TakenLog]
    passed_over: Sequence[PassedOver]


def record_logs(
    ledger: Ledger, logs: Sequence[ReadLog], choices: ImportChoices, key: SigningKey
) -> RecordedBatch:
    """Place the runs in the order in which they ran, so that a retry finds what it continues."""
    now, campaign = ledger.clock(), choices.campaign
    if choices.attempt and len(logs) > 1:
        raise RefusedError(f"--attempt is for one log, and there are {len(logs)}")
    account = Account.of(ledger.view(campaign_needs(campaign)), campaign) if campaign else None
    in_order = sorted(logs, key=lambda log: (log.run.started_at or now, log.run.ended_at or now))
    prepared = [
        _prepared(ledger, log, own, account, key, now)
        for log, own in zip(in_order, choices.for_each([log.run for log in in_order]), strict=True)
    ]
    with ExitStack() as stack:
        batch = _Batch(ledger, prepared, key, now, stack)
        committed = commit(ledger, _needs_of(ledger, prepared), batch.decide)
    taken, passed_over = committed.outcome
    if not committed.added:
        taken = [replace(each, original=None) for each in taken]
    for unused in set(batch.originals.values()) - {each.original for each in taken}:
        ledger.originals.remove(unused)
    return RecordedBatch(committed.head, taken, passed_over)


def prepared_to_plan(
    ledger: Ledger, log: ReadLog, choices: ImportChoices, key: SigningKey, now: str
) -> tuple[PreparedLog, View]:
    """Give a run that is yet to begin the terms that its import would have."""
    prepared = _prepared(ledger, log, choices, None, key, now)
    view = ledger.view(_needs_of(ledger, [prepared]))
    return prepared.as_last_time(view), view


def _needs_of(ledger: Ledger, logs: Sequence[PreparedLog]) -> Needs:
    """All the logs of one import are of one agent, unless they fill a plan of several."""
    requests = [each.request for each in logs]

    def needs(view: View) -> Iterator[str]:
        return (name for each in requests for name in each.needs(view))

    def choose(outline: Outline, view: View, agent: str) -> set[str]:
        named = (name for each in requests for name in each.subjects_at_stake(outline, view, agent))
        return outline.with_their_builds(named)

    agent, *others = {each.manifest["agent"]["id"] for each in requests}
    return needs if others else Narrowed(ledger, Subject(agent=agent), needs, choose)


def _prepared(
    ledger: Ledger,
    log: ReadLog,
    choices: ImportChoices,
    account: Account | None,
    key: SigningKey,
    now: str,
) -> PreparedLog:
    run, given, planned = log.run, choices.terms, None
    if run.ended_at and run.ended_at > later(now, CLOCK_SKEW):
        raise RefusedError(
            f"{log.name} is dated {run.ended_at}, which is ahead of the clock ({now})"
        )
    with importing(log.name):
        if account:
            choices, planned = choices.under_plan(run, account)
        subject = choices.subject(run, run.started_at or now)
        run, evaluator = choices.judged(run)
    policies = DraftedPolicies(ledger.path, subject["agent"]["id"])
    contracts = Contracts(policies, choices.profile, account.policy() if account else None, key)
    request = ImportRequest(
        run=run,
        manifest=cast(Manifest, subject),
        evaluator=planned or evaluator,
        profile=cast(Profile | None, choices.profile),
        policy=contracts.of(subject, planned or evaluator).policy,
        key_id=key.id,
        now=now,
        campaign=choices.campaign,
        attempt=choices.attempt,
        manifest_chosen=choices.manifest is not None,
        task_chosen=choices.task is not None,
    )
    return PreparedLog(log, given, choices, contracts, request)


class _Batch:
    """An original is stored only once its log turns out to add something."""

    def __init__(
        self,
        ledger: Ledger,
        logs: Sequence[PreparedLog],
        key: SigningKey,
        now: str,
        stack: ExitStack,
    ) -> None:
        self._ledger, self._logs, self._key, self._now, self._stack = ledger, logs, key, now, stack
        self.originals: dict[ReadLog, str] = {}

    def decide(self, view: View) -> tuple[list[Json], tuple[list[TakenLog], list[PassedOver]]]:
        pending, records, taken = PendingView(view, self._now), list[Json](), []
        passed_over = self._of_other_builds(view)
        logs = [each for each in self._logs if each.log not in passed_over]
        if not logs:
            last = list(passed_over.values())[-1]
            raise RefusedError(
                f"no log is of this build, so nothing was imported ({last.log.name}: "
                f"{last.reason}); one run measures one build"
            )
        for each in logs:
            prepared, keep = self._in_context(each, pending.view), partial(self._original, each.log)
            signer = ImportRecords(prepared.request, prepared.contracts.of, keep, self._key)
            with importing(each.log.name):
                added, recorded = signer.decide(pending.view)
            records += added
            taken.append(TakenLog(prepared, recorded, keep() if added else None))
            if added and each is not logs[-1]:
                pending.add(added)
        return records, (taken, list(passed_over.values()))

    def _in_context(self, log: PreparedLog, view: View) -> PreparedLog:
        prepared, run = log.as_last_time(view), log.log.run
        if run.questions or not run.broke_off:
            return prepared
        retries = [
            other.as_last_time(view).request.evaluator
            for other in self._logs
            if other.log.run.series == run.series and other.log.run.questions
        ]
        return replace(prepared, request=replace(prepared.request, evaluators_of_retries=retries))

    def _of_other_builds(self, view: View) -> dict[ReadLog, PassedOver]:
        """A folder keeps earlier builds' logs. A file that was named is never passed over."""
        found: dict[ReadLog, PassedOver] = {}
        in_folders = [each for each in self._logs if each.log.folder]
        for each in in_folders:
            if other := each.request.of_another_build(view):
                found[each.log] = PassedOver(each.log, str(other))
            elif each.request.is_without_a_build(view):
                raise RefusedError(
                    f"{each.log.name} was imported with no --agent-version, so nothing shows "
                    "whether it is this build's. If it is, import that file by name with this "
                    "version; if not, move it out of the folder"
                )
        newest = {log.folder: log for log in found if log.run.started_at}
        for each in in_folders:
            log, other_log = each.log, newest.get(each.log.folder)
            if log not in found and other_log and each.request.is_left_over(view, other_log.run):
                reason = (
                    f"it was never imported, and ended before {other_log.name.name} of "
                    "another build began; if it is this build's, name the file"
                )
                found[log] = PassedOver(log, reason)
        return found

    def _original(self, log: ReadLog) -> str:
        if log not in self.originals:
            with importing(log.name), log.original() as content:
                self.originals[log] = self._stack.enter_context(
                    kept_original(self._ledger, content)
                )
        return self.originals[log]
