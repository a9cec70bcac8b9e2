"""The route that writes."""

import asyncio
from collections.abc import Iterator

from fastapi import APIRouter, Request
from fastapi.responses import Response

from ...ledger.canonical import MAX_INTEGER, JsonSyntaxError
from ...ledger.errors import RefusedError
from ...ledger.events import NAME
from ...ledger.intake import Checked
from ...ledger.ledger import Ledger
from ...ledger.outcomes import Appended
from ...ledger.remote.wire import MAX_RECORDS
from ...ledger.submissions import Submission
from .checkers import Checkers
from .checking import MAX_EXPECTED, Permitted
from .committer import Committer
from .problems import HttpError
from .rates import Rates, costs_of
from .replies import Acknowledged, failures, reply
from .settings import Settings

_JSON = "application/json"
_BURST_SECONDS = 10
# Nobody signs a request for a heartbeat, so all of them share one small allowance.
_HEARTBEATS = {"sealing on request": 1}
_HEARTBEAT_RATE, _HEARTBEAT_BURST = 1 / 60, 10


# The ledger's own strict parser reads the body, so its description is written out.
_ENVELOPE = {
    "type": "object",
    "required": ["payload", "proof"],
    "additionalProperties": False,
    "properties": {"payload": {"type": "object"}, "proof": {"type": "object"}},
}
_SCHEMA = {
    "type": "object",
    "required": ["records"],
    "additionalProperties": False,
    "properties": {
        "records": {"type": "array", "items": _ENVELOPE, "maxItems": MAX_RECORDS},
        "expect": {
            "description": "Refuse unless these streams have these lengths.",
            "type": "object",
            "maxProperties": MAX_EXPECTED,
            "propertyNames": {"pattern": f"^{NAME.pattern.pattern}$"},
            "additionalProperties": {"type": "integer", "minimum": 0, "maximum": MAX_INTEGER},
        },
        "retry": {
            "description": "If every record is there already, acknowledge whatever `expect` says.",
            "type": "boolean",
        },
    },
}


class Appends:
    def __init__(self, ledger: Ledger, settings: Settings, committer: Committer | None) -> None:
        self._ledger = ledger
        self._committer = committer
        self._rates = Rates(settings.rate, max(1, settings.rate * _BURST_SECONDS))
        self._heartbeats = Rates(_HEARTBEAT_RATE, _HEARTBEAT_BURST)
        self._checkers = Checkers(Permitted.by(ledger.view().authority))

    def routes(self) -> APIRouter:
        router = APIRouter(prefix="/v1")
        router.post(
            "/records",
            response_model=Acknowledged,
            responses=failures(400, 401, 403, 408, 409, 413, 415, 422, 429, 500, 503),
            openapi_extra={
                "requestBody": {
                    "required": True,
                    "content": {_JSON: {"schema": _SCHEMA}},
                }
            },
        )(self.append)
        return router

    def close(self) -> None:
        self._checkers.close()

    async def append(self, request: Request) -> Response:
        """Commit signed records, all or none. A repeat changes nothing; no records make a seal."""
        if not self._committer:
            raise HttpError(403, "forbidden", "this server is read-only")
        # A web page can make a browser post other types to loopback without asking.
        if request.headers.get("content-type", "").split(";")[0].strip().lower() != _JSON:
            raise HttpError(415, "refused", f"send the body as {_JSON}")
        submission = await self._checked(await request.body())
        records = submission.records
        rates, costs = (
            (self._rates, costs_of(records)) if records.count else (self._heartbeats, _HEARTBEATS)
        )
        rates.charge(costs)
        try:
            outcome = self._committer.submit(submission, self._checkers.pending)
            appended = await asyncio.wrap_future(outcome)
        except Exception:
            rates.refund(costs)
            raise
        if appended.repeats:  # any reader can send a key's old records again
            rates.refund(costs_of(_repeats(submission, appended)))
        return reply({"head": appended.head, "seqs": list(appended.seqs)})

    async def _checked(self, body: bytes) -> Submission:
        while True:
            found = await self._checkers.check(body)
            if isinstance(found, JsonSyntaxError):
                raise HttpError(400, "refused", f"the body is {found}")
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
                raise HttpError(403, "forbidden", f"record {found.number}: {why}")


def _repeats(submission: Submission, appended: Appended) -> Iterator[Checked]:
    """New records take the last places, since they come after all that was there."""
    new = set(sorted(set(appended.seqs), reverse=True)[: appended.added])
    for record, seq in zip(submission.records, appended.seqs, strict=True):
        if seq in new:
            new.remove(seq)
        else:
            yield record
