"""The route that writes."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Request
from fastapi.responses import Response

from ...ledger.canonical import MAX_INTEGER, JsonSyntaxError, parse_container
from ...ledger.errors import RefusedError
from ...ledger.events import NAME
from ...ledger.intake import Checked
from ...ledger.remote.wire import MAX_RECORDS
from ...ledger.shapes import ANYTHING, BOOLEAN, Array, Integer, Object, ShapeError, checked
from ...ledger.submissions import Batch, Submission
from ...ledger.writer import Appended
from .admission import Grants, Rates, costs_of
from .committer import Committer
from .problems import HttpError
from .replies import Acknowledged, failures, reply
from .settings import Settings

_JSON = "application/json"
_CHECKERS = 2
_MAX_EXPECTED = 10_000
_BURST_SECONDS = 10
# Nobody signs a request for a heartbeat, so all of them share one small allowance.
_HEARTBEATS = {"sealing on request": 1}
_HEARTBEAT_RATE, _HEARTBEAT_BURST = 1 / 60, 10


class _Lengths:
    def check(self, value: object) -> None:
        if not isinstance(value, dict) or len(value) > _MAX_EXPECTED:
            raise ShapeError(f"expected an object of at most {_MAX_EXPECTED:,} streams")
        for name, length in value.items():
            NAME.check(name)
            Integer().check(length)


_BODY = Object(
    {"records": Array(ANYTHING, 0, MAX_RECORDS)}, {"expect": _Lengths(), "retry": BOOLEAN}
)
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
            "maxProperties": _MAX_EXPECTED,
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
    def __init__(self, settings: Settings, grants: Grants, committer: Committer | None) -> None:
        self._grants = grants
        self._committer = committer
        self._rates = Rates(settings.rate, max(1, settings.rate * _BURST_SECONDS))
        self._heartbeats = Rates(_HEARTBEAT_RATE, _HEARTBEAT_BURST)
        # libsodium verifies without the interpreter's lock, so threads do spread the work.
        self._checkers = ThreadPoolExecutor(_CHECKERS, "checker")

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
        self._checkers.shutdown()

    async def append(self, request: Request) -> Response:
        """Commit signed records, all or none. A repeat changes nothing; no records make a seal."""
        if not self._committer:
            raise HttpError(403, "forbidden", "this server is read-only")
        # A web page can make a browser post other types to loopback without asking.
        if request.headers.get("content-type", "").split(";")[0].strip().lower() != _JSON:
            raise HttpError(415, "refused", f"send the body as {_JSON}")
        body, loop = await request.body(), asyncio.get_running_loop()
        submission = await loop.run_in_executor(self._checkers, self._checked, body)
        records = submission.records
        rates, costs = (
            (self._rates, costs_of(records)) if records.count else (self._heartbeats, _HEARTBEATS)
        )
        rates.charge(costs)
        try:
            appended = await asyncio.wrap_future(self._committer.submit(submission))
        except Exception:
            rates.refund(costs)
            raise
        if appended.repeats:  # any reader can send a key's old records again
            rates.refund(costs_of(_repeats(submission, appended)))
        return reply({"head": appended.head, "seqs": list(appended.seqs)})

    def _checked(self, body: bytes) -> Submission:
        try:
            sent = parse_container(body.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise HttpError(400, "refused", "the body is not UTF-8") from None
        except JsonSyntaxError as error:
            raise HttpError(400, "refused", f"the body is {error}") from None
        checked(_BODY, sent, "the body")
        if sent.get("expect") and not sent["records"]:  # unsigned, so it must cost next to nothing
            raise RefusedError("the body: a heartbeat takes no `expect`")
        self._grants.require(sent["records"])
        return Submission(Batch(sent["records"]), sent.get("expect", {}), sent.get("retry", False))


def _repeats(submission: Submission, appended: Appended) -> Iterator[Checked]:
    """New records take the last places, since they come after all that was there."""
    new = set(sorted(set(appended.seqs), reverse=True)[: appended.added])
    for record, seq in zip(submission.records, appended.seqs, strict=True):
        if seq in new:
            new.remove(seq)
        else:
            yield record
