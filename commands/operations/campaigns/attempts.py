"""The signed records of one attempt: its start, its retry, and its ending with its evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.shapes import ID
from ....ledger.format.times import later
from ....ledger.records.campaign import (
    ENDING,
    ENDING_V2,
    ITEMS,
    ITEMS_PER_CHUNK,
    MAX_CHUNKS,
    RETRY,
    START,
    Plan,
)
from ....ledger.records.kya import RECEIPT, Manifest
from ....projections.campaigns.logged_runs import LoggedRun
from ....projections.campaigns.tables import tables_of
from ...support.starters import LONGEST_VALIDITY


@dataclass(frozen=True)
class Run:
    """What an attempt observed. `outcomes`, `artifacts` and `items` are by check id.

    Items under None are each a check of their own. A check without an artifact digest gets the
    first original's. `id` defaults to one made from the campaign and the attempt.
    """

    outcomes: Mapping[str, str]
    _: KW_ONLY
    source: str = "runtime"
    id: str | None = None
    artifacts: Mapping[str, str] = field(default_factory=dict)
    items: Mapping[str | None, Sequence[Json]] = field(default_factory=dict)
    originals: Sequence[str] = ()
    imported: Json | None = None


@dataclass(frozen=True)
class AttemptRecords:
    """Signs for one attempt. Whether the campaign's rules allow it is the caller's question."""

    key: SigningKey
    campaign: str
    plan: Plan
    attempt: str
    manifest: Manifest

    def start(self, at: str) -> Json:
        return self._step(START, startedAt=at)

    def retry(self, at: str) -> Json:
        return self._step(RETRY, retriedAt=at)

    def ending(
        self, status: str, reason: str | None, run: Run, at: str, logged: LoggedRun | None = None
    ) -> list[Json]:
        """Return item results, receipts observed `at`, and last the ending that lists them.

        The results of a `logged` run go into result tables.
        """
        chunks = list(self._tables(logged) if logged else self._chunks(run))
        if len(chunks) > MAX_CHUNKS:
            raise RefusedError(f"its results need over {MAX_CHUNKS:,} records; split the run")
        receipts = list(self._receipts(run, at))
        ending = self._step(
            ENDING,
            status=status,
            reason=reason,
            endedAt=at,
            receipts=list(map(digest, receipts)),
            items=list(map(digest, chunks)),
            originals=list(run.originals),
            imported=run.imported,
        )
        return [*chunks, *receipts, ending]

    def ending_in(self, runs: Sequence[str], status: str, reason: str | None, at: str) -> Json:
        """Return the ending of an attempt whose results are under the endings in `runs`."""
        return self._step(
            ENDING_V2,
            status=status,
            reason=reason,
            endedAt=at,
            receipts=[],
            items=[],
            originals=[],
            imported=None,
            runs=list(runs),
        )

    def _about(self, schema: str) -> Json:
        return {"schema": schema, "campaign": self.campaign, "attemptId": self.attempt}

    def _step(self, schema: str, **members: object) -> Json:
        payload = {**self._about(schema), "subjectDigest": digest(self.manifest), **members}
        return sign(payload, self.key)

    def _chunks(self, run: Run) -> Iterator[Json]:
        for check, items in run.items.items():
            for first in range(0, len(items), ITEMS_PER_CHUNK):
                chunk = list(items[first : first + ITEMS_PER_CHUNK])
                yield sign({**self._about(ITEMS), "checkId": check, "items": chunk}, self.key)

    def _tables(self, run: LoggedRun) -> Iterator[Json]:
        for results in run.results:
            for table in tables_of(
                results, self.campaign, self.attempt, size_is_own_word=run.size_is_own_word
            ):
                yield sign(dict(table), self.key)

    def _receipts(self, run: Run, at: str) -> Iterator[Json]:
        run_id = run.id or f"run-{digest([self.campaign, self.attempt])[:16]}"
        shared = {
            "schema": RECEIPT,
            "runId": run_id,
            "subjectDigest": digest(self.manifest),
            "scopeId": self.manifest["scope"]["id"],
            "profileDigest": self.plan["profileDigest"],
            "evaluatorDigest": self.plan["evaluatorDigest"],
            "source": run.source,
            "observedAt": at,
            "expiresAt": later(at, LONGEST_VALIDITY),
        }
        for check, outcome in run.outcomes.items():
            name = f"{run_id}:{check}"
            own = {
                "id": name if ID.matches(name) else digest(name),
                "checkId": check,
                "outcome": outcome,
                "artifactDigest": run.artifacts.get(check)
                or next(iter(run.originals), digest(name)),
            }
            yield sign({**shared, **own}, self.key)
