"""Run an agent under a plan: commit each start, put the scenarios, and commit each ending."""

import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from threading import Event

from ....ledger.format.canonical import Json, digest
from ....ledger.format.errors import RefusedError, StorageError
from ....ledger.format.keys import SigningKey
from ....ledger.ledger import Ledger
from ....ledger.records.filing import untyped
from ....projections.campaigns.scenarios import runs
from ....projections.campaigns.scenarios.evaluator import Evaluator
from ....projections.campaigns.scenarios.stored import encode_run
from ....projections.campaigns.summary import summarize
from ....projections.campaigns.summary_forms import RanAttempt
from ....projections.evidence.results import Result, stamp
from ....projections.evidence.rules import NEWEST
from ...connectors.agents.protocol import Adapter
from ...connectors.agents.reference import ReferenceAdapter
from ...support.arguments import Document, File, choose_subject
from ...support.committing import kept_original
from .attempts import Run
from .campaigns import CampaignWriter, NothingToStartError
from .concurrent_runs import RunInProgress, run_concurrently
from .suites import planned_evaluator

RUN_RESULT = "kya-ledger.run-result/v1"
MAX_JOBS = 256

# The agent did answer, so the attempt ran to its end, with an errored check.
_BAD_ANSWERS = (None, "MALFORMED_JSON", "INVALID_RESPONSE")


class Ran(Result):
    """A campaign's summary, and under `ran` the attempts that this call made."""

    @property
    def all_completed(self) -> bool:
        """Whether every attempt ran to its end. That says nothing about passing."""
        return bool(self.json["allCompleted"])


@dataclass(frozen=True)
class Watcher:
    """Told how many checks lie ahead, of each one answered, and of each attempt that ended."""

    expect: Callable[[int], object] = lambda _checks: None
    answered: Callable[[int], object] = lambda _checks: None
    ended: Callable[[RanAttempt], object] = lambda _attempt: None


def run_campaign(
    ledger: Ledger,
    campaign: str,
    adapter: Adapter,
    *,
    subject: Document | None = None,
    suite: File | None = None,
    holdout: File | None = None,
    jobs: int = 1,
    limit: int | None = None,
    key: SigningKey | None = None,
    stop: Event | None = None,
    watcher: Watcher | None = None,
) -> Ran:
    """Run up to `limit` of the attempts that nobody has started, `jobs` checks at a time.

    Setting `stop` ends the attempts in flight as errored, and leaves the rest planned.
    """
    if not 1 <= jobs <= MAX_JOBS:
        raise RefusedError(f"jobs: expected 1 to {MAX_JOBS}")
    key, stop, watcher = key or ledger.keys.load(), stop or Event(), watcher or Watcher()
    writer = CampaignWriter(ledger, campaign, key=key)
    account = writer.account()
    evaluator = planned_evaluator(ledger, account, suite, holdout)
    if key.id not in account.plan["assessors"]:
        raise RefusedError(f"the plan does not name the key {key.id} as an assessor")
    if isinstance(adapter, ReferenceAdapter):
        adapter = ReferenceAdapter(adapter.mode, evaluator=evaluator)
    # One adapter is one system: its answers must not be filed under each subject of a plan.
    chosen = choose_subject(account, subject)
    attempts = account.campaign.attempts.values()
    waiting = [each for each in attempts if (each.subject, each.state) == (chosen, "planned")]
    runner = _Runner(ledger, writer, evaluator, adapter, untyped(account.manifest(chosen)), limit)
    watcher.expect(len(waiting[:limit]) * len(evaluator.checks))
    runs = run_concurrently(
        adapter, runner.begin, jobs=jobs, stopped=stop.is_set, progress=watcher.answered
    )
    with closing(runs):
        for running in runs:
            watcher.ended(runner.end(running))
    account = writer.account()
    return Ran(
        {
            **stamp(RUN_RESULT, account.view, NEWEST),
            **summarize(account),
            "ran": runner.ran,
            "stopped": "interrupted" if stop.is_set() else runner.stopped,
        }
    )


@dataclass
class _Runner:
    ledger: Ledger
    writer: CampaignWriter
    evaluator: Evaluator
    adapter: Adapter
    subject: Json
    limit: int | None
    ran: list[RanAttempt] = field(default_factory=list)
    stopped: str | None = None
    _attempts: dict[str, str] = field(default_factory=dict)

    def begin(self) -> runs.ScenarioRun | None:
        if self.stopped or len(self._attempts) == self.limit:
            return None
        try:
            step = self.writer.start(subject=digest(self.subject))
        except NothingToStartError:
            return None
        except (RefusedError, StorageError) as error:
            if not self._attempts:
                raise
            self.stopped = str(error)  # the attempts in flight must still be ended
            return None
        run = runs.ScenarioRun(
            self.evaluator, self.subject, str(uuid.uuid4()), self.adapter.origin.source
        )
        self._attempts[run.id] = step.attempt
        return run

    def end(self, running: RunInProgress) -> RanAttempt:
        attempt, observations = self._attempts[running.run.id], running.observations
        broken = [each for each in observations if each["error"] not in _BAD_ANSWERS]
        if len(broken) == len(observations):
            self.stopped = "the agent answered no check, and each further attempt would count"
        reason = "{error} on {scenarioId}".format_map(broken[0]) if broken else None
        try:
            reason = self._commit(attempt, running, reason)
            state = "errored" if reason else "completed"
        except RefusedError as error:  # such as: another assessor abandoned it meanwhile
            state, reason = "not recorded", str(error)
        self.ran.append(
            {
                "attempt": attempt,
                "state": state,
                "reason": reason,
                "checks": [
                    {
                        "id": each["scenarioId"],
                        "outcome": each["outcome"],
                        "reasons": each["reasons"],
                    }
                    for each in observations
                ],
                "errorDetails": running.details,
            }
        )
        return self.ran[-1]

    def _commit(self, attempt: str, running: RunInProgress, reason: str | None) -> str | None:
        """Return why the attempt errored, if it did."""
        by_check = {each["scenarioId"]: each for each in running.observations}
        observed = Run(
            {check: each["outcome"] for check, each in by_check.items()},
            source=running.run.source,
            id=running.run.id,
            artifacts={check: digest(each) for check, each in by_check.items()},
            items={None: [untyped(running.run.item(each)) for each in running.observations]},
        )
        origin = asdict(self.adapter.origin)
        original = encode_run(origin, self.evaluator.suite, running.observations)
        with ExitStack() as kept:
            try:
                stored = kept.enter_context(kept_original(self.ledger, original))
                observed = replace(observed, originals=[stored])
            except StorageError as error:  # the outcomes are still worth recording
                reason, self.stopped = "BUNDLE_WRITE_FAILED", str(error)
            if reason:
                self.writer.error(attempt, reason, observed)
            else:
                self.writer.finish(attempt, observed)
        return reason
