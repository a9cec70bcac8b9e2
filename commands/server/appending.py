"""The route that writes."""

import asyncio
from collections.abc import Iterator

from fastapi import APIRouter, Request
from fastapi.responses import Response

from ...ledger.exchange.remote import wire
from ...ledger.format.canonical import MAX_INTEGER, JsonSyntaxError
from ...ledger.format.errors import RefusedError
from ...ledger.ledger import Ledger
from ...ledger.log.outcomes import Appended
from ...ledger.write.intake import Checked
from ...ledger.write.submissions import Submission
from . import limits
from .bodies import BodyBudget
from .checkers import Checkers
from .checking import Permitted
from .committer import Committer
from .problems import HttpError
from .rates import Rates, costs_of
from .replies import JSON, failures, gives, reply, takes
from .settings import Settings

_BURST_SECONDS = 10
# Nobody signs a request for a heartbeat, so all of them share one small allowance.
_HEARTBEATS = {"sealing on request": 1}
_HEARTBEAT_RATE, _HEARTBEAT_BURST = 1 / 60, 10


class Appends:
    def __init__(self, ledger: Ledger, settings: Settings, committer: Committer | None) -> None:
        self._ledger = ledger
        self._committer = committer
        self._bodies = BodyBudget(settings.max_body, limits.APPEND_BODIES * settings.max_body)
        self._rates = Rates(settings.rate, max(1, settings.rate * _BURST_SECONDS))
        self._heartbeats = Rates(_HEARTBEAT_RATE, _HEARTBEAT_BURST)
        self._checkers = Checkers(Permitted.by(ledger.view().authority))

    def routes(self) -> APIRouter:
        router = APIRouter(
            responses=failures(400, 401, 403, 408, 409, 413, 415, 422, 429, 500, 503)
        )
        router.post(
            wire.RECORDS,
            responses=gives(wire.AcknowledgedMessage),
            openapi_extra=takes(wire.AppendMessage),
        )(self.append)
        return router

    def close(self) -> None:
        self._checkers.close()

    async def append(self, request: Request) -> Response:
        """Commit signed records, all or none. A repeat changes nothing; no records make a seal."""
        if not self._committer:
            raise HttpError(403, wire.FORBIDDEN, "this server is read-only")
        # A web page can make a browser post other types to loopback without asking.
        if request.headers.get("content-type", "").split(";")[0].strip().lower() != JSON:
            raise HttpError(415, "refused", f"send the body as {JSON}")
        async with self._bodies.holding(request) as body:
            submission = await self._checked(body)
            return await self._commit(self._committer, submission)

    async def _commit(self, committer: Committer, submission: Submission) -> Response:
        records = submission.records
        rates, costs = (
            (self._rates, costs_of(records)) if records.count else (self._heartbeats, _HEARTBEATS)
        )
        rates.charge(costs)
        try:
            outcome = committer.submit(submission, self._checkers.pending)
            appended = await asyncio.wrap_future(outcome)
        except Exception:
            rates.refund(costs)
            raise
        if appended.repeats:  # any reader can send a key's old records again
            rates.refund(costs_of(_repeats(submission, appended)))
        return reply(wire.AcknowledgedMessage(appended.head, list(appended.seqs)))

    async def _checked(self, body: bytearray) -> Submission:
        while True:
            found = await self._checkers.check(body)
            if isinstance(found, JsonSyntaxError):
                raise HttpError(400, "refused", str(found))
            if isinstance(found, RefusedError):
                raise found
            if isinstance(found, Submission):
                return found
            # The key may have been granted since, here or through another server.
            authority = (await asyncio.to_thread(self._ledger.view)).authority
            self._checkers.permitted = Permitted.by(authority)
            if not self._checkers.permitted.allows(found.kind, found.key_id):
                why = authority.why_silenced(found.key_id, MAX_INTEGER) or (
                    f"its key {found.key_id!a:.70} is not granted; ask for `kya key grant`"
                )
                raise HttpError(403, wire.FORBIDDEN, f"record {found.number}: {why}")


def _repeats(submission: Submission, appended: Appended) -> Iterator[Checked]:
    """New records take the last places, since they come after all that was there."""
    new = set(sorted(set(appended.seqs), reverse=True)[: appended.added])
    for record, seq in zip(submission.records, appended.seqs, strict=True):
        if seq in new:
            new.remove(seq)
        else:
            yield record
