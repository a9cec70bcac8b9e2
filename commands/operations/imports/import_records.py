"""Sign the records that a logged run adds to the ledger, wherever it was placed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.keys import SigningKey
from ....ledger.log.views import View
from ....ledger.records.campaign import PLAN
from ....ledger.records.filing import untyped
from ....ledger.records.kya import CheckOutcome
from ....projections.campaigns.accounts import Account
from ....projections.campaigns.earlier_imports import EarlierImport, imported_run_id
from ....projections.campaigns.evaluators import PassRateEvaluator
from ....projections.campaigns.import_forms import ImportStatus
from ....projections.campaigns.placement import (
    Contradiction,
    ImportRequest,
    NewCampaign,
    OpenAttempt,
    Repeat,
    RetryOf,
)
from ....projections.evidence.corrections import Corrections
from ...connectors.logs.eval_logs import fingerprint, one_line
from ..amendments import correction_of
from ..campaigns.attempts import AttemptRecords, Run
from ..campaigns.campaigns import records_for, require_allowed, require_covered, untied
from ..campaigns.planning import Contract


@dataclass(frozen=True, kw_only=True)
class Recorded:
    """The attempt that holds the run, and what the ledger says of it."""

    status: ImportStatus
    campaign: str
    attempt: str
    manifest: Json
    evaluator: PassRateEvaluator
    counts: dict[str, int]
    outcomes: dict[str, CheckOutcome]
    after_the_fact: bool
    dated: bool
    conflicts: Sequence[str] = ()
    new_campaign: NewCampaign | None = None


Decision = tuple[list[Json], Recorded]


@dataclass(frozen=True)
class ImportRecords:
    """`contract_for` gives a manifest's and evaluator's documents. `original` stores the log."""

    request: ImportRequest
    contract_for: Callable[[Json, PassRateEvaluator], Contract]
    original: Callable[[], str]
    key: SigningKey

    def decide(self, view: View) -> Decision:
        match self.request.place(view):
            case Contradiction(at_odds):
                return self._contradict(view, at_odds)
            case Repeat(earlier):
                return [], _as_before("repeated", earlier)
            case RetryOf(earlier):
                return self._retry(earlier)
            case OpenAttempt(account, attempt):
                return self._fill(account, attempt.id)
            case NewCampaign() as new:
                return self._plan_after_the_fact(view, new)

    def _contradict(self, view: View, at_odds: Sequence[EarlierImport]) -> Decision:
        records: list[Json] = []
        for earlier in at_odds:
            conflicts = earlier.conflicts
            reason = (
                f"another copy of the log ({fingerprint(conflicts)[:12]}) gives {len(conflicts)} "
                f"item(s) another outcome, first {conflicts[0]}"
            )
            records += self._correction(view, earlier, reason)
        last = at_odds[-1]
        return records, replace(_as_before("conflict", last), conflicts=last.conflicts)

    def _correction(self, view: View, earlier: EarlierImport, reason: str) -> Iterator[Json]:
        """The first import stands. A correction puts it in doubt, and can raise nothing."""
        made = filter(self.request.counts, Corrections(view).of(earlier.ending))
        if not any(event.payload["reason"] == reason for event in made):
            correction = correction_of(earlier.ending, reason, self.original(), self.request.now)
            yield sign(correction, self.key)

    def _fill(self, account: Account, attempt: str) -> Decision:
        request, signer = self.request, records_for(account, attempt, self.key)
        start = [] if account.attempt(attempt).start else [signer.start(request.began)]
        ending, recorded = self._end_in(account, signer, request.evaluator)
        require_allowed(account, start[0] if start else ending[-1])
        return [*start, *ending], recorded

    def _retry(self, earlier: EarlierImport) -> Decision:
        first = records_for(earlier.account, earlier.attempt.id, self.key)
        signer = replace(first, attempt=earlier.attempt.retry_id)
        ending, recorded = self._end_in(earlier.account, signer, earlier.evaluator)
        records = [first.retry(self.request.now), signer.start(self.request.began), *ending]
        return records, replace(recorded, status="retried")

    def _plan_after_the_fact(self, view: View, new: NewCampaign) -> Decision:
        request = self.request
        contract = self.contract_for(untyped(new.manifest), new.evaluator)
        plan = self._new_plan(view, contract)
        [first] = plan["payload"]["attempts"]
        signer = AttemptRecords(self.key, digest(plan), plan["payload"], first["id"], new.manifest)
        ending, recorded = self._end(signer, new.evaluator, request.ended)
        records = [*contract.documents(self.key), plan, signer.start(request.began), *ending]
        for earlier in new.misread:
            reason = f"its log was misread; campaign {digest(plan)} holds the right reading"
            records += self._correction(view, earlier, reason)
        return records, replace(recorded, new_campaign=new)

    def _new_plan(self, view: View, contract: Contract) -> Json:
        """Two runs that are imported in one millisecond would otherwise share their plan."""
        run, now = self.request.run, self.request.now
        name = one_line(f"{run.task}, imported from {run.format}", 250)
        taken = {event.record_digest for event in view.all_events(PLAN)}
        names = chain([name], (f"{name} ({number})" for number in count(2)))
        plans = (sign(contract.plan(each, 1, [self.key.id], now, None), self.key) for each in names)
        return next(plan for plan in plans if digest(plan) not in taken)

    def _end_in(
        self, account: Account, signer: AttemptRecords, evaluator: PassRateEvaluator
    ) -> Decision:
        ending, recorded = self._end(signer, evaluator, untied(account, self.request.ended))
        late = account.plan["afterTheFact"] or self.request.began < account.campaign.plan.at
        return ending, replace(recorded, after_the_fact=late)

    def _end(self, signer: AttemptRecords, evaluator: PassRateEvaluator, at: str) -> Decision:
        log = self.request.run
        require_covered(signer.manifest, self.request.ended)
        outcomes: dict[str, CheckOutcome] = {
            name: evaluator.outcome_of_scores(
                name, check.population, check.counts, completed=not log.broke_off
            )
            if (check := log.checks.get(name))
            else "error"
            for name in evaluator.rules
        }
        run = Run(
            outcomes,
            # A run of unknown age could be any age, so it is recorded but cannot score.
            source="runtime" if log.ended_at else "declaration",
            id=imported_run_id(signer.campaign, signer.attempt),
            originals=[self.original()],
            imported={
                "format": log.format,
                "run": log.run,
                "series": log.series,
                "startedAt": self.request.began,
            },
        )
        status = "errored" if log.broke_off else "completed"
        ending = signer.ending(status, log.broke_off, run, at, log)
        return ending, Recorded(
            status="imported",
            campaign=signer.campaign,
            attempt=signer.attempt,
            manifest=untyped(signer.manifest),
            evaluator=evaluator,
            counts=log.counts,
            outcomes=outcomes,
            after_the_fact=True,
            dated=bool(log.ended_at),
        )


def _as_before(status: ImportStatus, earlier: EarlierImport) -> Recorded:
    campaign, attempt = earlier.account.campaign, earlier.attempt
    return Recorded(
        status=status,
        campaign=campaign.id,
        attempt=attempt.id,
        manifest=untyped(earlier.manifest),
        evaluator=earlier.evaluator,
        counts=earlier.counts,
        outcomes={each.payload["checkId"]: each.payload["outcome"] for each in attempt.receipts},
        after_the_fact=campaign.is_after_the_fact(attempt),
        dated=earlier.was_dated,
    )
