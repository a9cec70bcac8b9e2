"""Commit a run's plan and start together, and later its results, as an import would record them."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from typing import cast

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.times import SECOND, later
from ....ledger.ledger import Ledger
from ....ledger.log.views import View
from ....ledger.proofs.streams import agent_stream, campaign_stream
from ....ledger.records.campaign import ENDING, START, EndingStatus
from ....ledger.records.filing import untyped
from ....ledger.records.kya import Manifest
from ....projections.campaigns.accounts import Account, campaign_needs
from ....projections.campaigns.logged_runs import LoggedRun
from ....projections.campaigns.manifests import reused
from ....projections.evidence.builds import UNSPECIFIED
from ....projections.evidence.policy import Policy
from ....projections.evidence.subjects import Subject
from ...connectors.logs.eval_logs import one_line
from ...support.committing import commit
from ...support.masking import mask
from ...support.narrowing import Narrowed
from ...support.starters import starter_manifest, starter_policy, starter_profile
from ..campaigns.attempts import AttemptRecords
from ..campaigns.campaigns import require_allowed
from ..campaigns.planning import Contract
from ..imports.batches import ReadLog, TakenLog, prepared_to_plan, record_logs
from ..imports.choices import ImportChoices

DEFAULT_TIME_ALLOWED = timedelta(days=1)

_ANNOUNCED = starter_profile("announced-run", "1", {"recorded": "Its results are in the ledger"})
_ANY_EVALUATOR = digest({"announced": "whatever its log shows"})


@dataclass(frozen=True)
class FinishedRun:
    """`ending` is the digest of the record that ends its attempt."""

    run: LoggedRun
    counts: dict[str, int]
    ending: str
    is_new: bool


@dataclass(frozen=True)
class Begun:
    """An attempt that was started `at` this time by the ledger's clock, and `here` by ours."""

    signer: AttemptRecords
    at: str
    here: str

    def witnessed(self, run: LoggedRun) -> LoggedRun:
        """Date a run that we saw begin after this, whatever its tool's or a server's clock says."""
        began = max(run.started_at or self.at, self.at)
        ended = max(run.ended_at or began, began, later(self.at, 1))
        return replace(run, started_at=began, ended_at=ended, zone_unknown=False)


@dataclass(frozen=True, kw_only=True)
class RunWriter:
    """One key's runs of one build. It leaves no starter files, so none pile up."""

    ledger: Ledger
    key: SigningKey
    agent: str
    version: str | None = None
    task: str | None = None
    time_allowed: timedelta = DEFAULT_TIME_ALLOWED

    def __post_init__(self) -> None:
        self.ledger.require_writable()
        if self.task is not None and not self.task.strip():
            raise RefusedError("the task's name is empty")

    def plan(self, unscored: LoggedRun, name: str) -> Begun:
        """For a run whose items, scorers and questions are all known. `fill` ends it."""
        now, log = self.ledger.clock(), _as_read_log(unscored, b"")
        prepared, view = prepared_to_plan(self.ledger, log, self._choices, self.key, now)
        manifest = self._reused(view, untyped(prepared.request.manifest), now)
        return self._begin(prepared.contracts.of(manifest, prepared.request.evaluator), name, now)

    def fill(self, begun: Begun, run: LoggedRun, original: bytes) -> FinishedRun:
        run = begun.witnessed(replace(run, ended_at=self.ledger.clock()))
        signer = begun.signer
        choices = replace(self._choices, campaign=signer.campaign, attempt=signer.attempt)
        [taken] = record_logs(self.ledger, [_as_read_log(run, original)], choices, self.key).taken
        return self._recorded(taken)

    def announce(
        self, name: str, *, evaluator: Json | None = None, model: str | None = None
    ) -> Begun:
        """For runs of which only their logs will tell all. `record` them, and then `close` it."""
        now = self.ledger.clock()
        wanted = starter_manifest(
            self.agent, now, version=self.version or UNSPECIFIED, model=model or UNSPECIFIED
        )
        build = Subject(agent=self.agent, version=wanted["agent"]["version"])
        needs = Narrowed(
            self.ledger,
            build,
            lambda _view: [agent_stream(self.agent)],
            lambda outline, *_: outline.named_by(build),
        )
        manifest = self._reused(self.ledger.view(needs), wanted, now)
        policy = Policy(starter_policy(_ANNOUNCED, manifest["scope"]["id"], [self.key.public]))
        contract = Contract([manifest], _ANNOUNCED, evaluator or _ANY_EVALUATOR, policy)
        return self._begin(contract, name, now)

    def record(self, logs: Sequence[ReadLog]) -> list[FinishedRun]:
        batch = record_logs(self.ledger, logs, self._choices, self.key)
        return list(map(self._recorded, batch.taken))

    def close(
        self, begun: Begun, status: EndingStatus, reason: str | None, runs: Sequence[FinishedRun]
    ) -> None:
        signer, endings = begun.signer, list(dict.fromkeys(each.ending for each in runs))
        at = max(self.ledger.clock(), begun.at)
        ending = signer.ending_in(endings, status, reason and one_line(mask(reason), 400), at)

        def decide(view: View) -> tuple[list[Json], None]:
            require_allowed(Account.of(view, signer.campaign), ending)
            return [ending], None

        commit(self.ledger, campaign_needs(signer.campaign), decide)

    @property
    def _choices(self) -> ImportChoices:
        return ImportChoices(agent=self.agent, version=self.version, task=self.task)

    def _deadline(self, now: str) -> str:
        return later(now, round(self.time_allowed.total_seconds() * SECOND))

    def _reused(self, view: View, manifest: Json, now: str) -> Json:
        wanted, due = cast(Manifest, manifest), self._deadline(now)
        return untyped(reused(view, wanted, now, due, lambda event: event.key_id == self.key.id))

    def _begin(self, contract: Contract, name: str, now: str) -> Begun:
        key, [manifest] = self.key, contract.manifests
        # Two shards that begin in one millisecond must not share a plan.
        unique = f"{one_line(mask(name), 250)} [{secrets.token_hex(3)}]"
        plan = sign(contract.plan(unique, 1, [key.id], now, self._deadline(now)), key)
        [attempt] = plan["payload"]["attempts"]
        signer = AttemptRecords(
            key, digest(plan), plan["payload"], attempt["id"], cast(Manifest, manifest)
        )
        self.ledger.append([*contract.documents(key), plan, signer.start(now)])
        stream = campaign_stream(signer.campaign)
        [start] = self.ledger.view(lambda _: [stream]).events(stream, START)
        return Begun(signer, start.at, now)

    def _recorded(self, taken: TakenLog) -> FinishedRun:
        recorded, stream = taken.recorded, campaign_stream(taken.recorded.campaign)
        ending = next(
            each
            for each in self.ledger.view(lambda _: [stream]).events(stream, ENDING)
            if each.claimed["attemptId"] == recorded.attempt
        )
        is_new = recorded.status in ("imported", "retried")
        return FinishedRun(taken.prepared.log.run, recorded.counts, ending.record_digest, is_new)


def _as_read_log(run: LoggedRun, original: bytes) -> ReadLog:
    return ReadLog(run, Path(run.task), lambda: BytesIO(original))
