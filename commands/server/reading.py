"""The routes that read. They give events and proofs; keys and originals have no route."""

import io
from collections.abc import Callable
from functools import partial
from typing import Annotated

import msgspec
from fastapi import APIRouter, Path, Query, Request
from fastapi.responses import Response

from ...ledger.exchange.bundles.write import write_slice
from ...ledger.exchange.remote import wire
from ...ledger.format.canonical import MAX_INTEGER
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import HASH, ID
from ...ledger.log.events import Event, open_event
from ...ledger.log.sources import WholeSource, event_at, no_such_head, page_of, subtree
from ...ledger.log.views import Needs, read_view
from ...ledger.proofs.merkle import prove_consistency
from ...ledger.records.structure import SEAL
from ...projections.evidence.subjects import Subject
from ..operations.slices import campaign_slice, subject_slice
from . import limits
from .bodies import BodyBudget
from .lanes import Lane
from .pages import BundleSource, CostlyReadError, StreamPages, scan, too_much
from .problems import HttpError
from .replies import failures, gives, reply, takes

_LINES = "application/x-ndjson"

InPath = Annotated[str, Path(pattern=wire.DIGEST)]
Position = Annotated[int, Path(ge=0, le=MAX_INTEGER)]
Start = Annotated[
    int | None, Query(ge=0, le=MAX_INTEGER, description="Answer in pages: give 0, then `resume`.")
]
SliceHead = Annotated[str | None, Query(pattern=wire.DIGEST, description="Default: the newest.")]
Earlier = Annotated[
    str | None,
    Query(pattern=wire.DIGEST, description="The head of the reader's pin, to prove against."),
]


class Reads:
    def __init__(self, source: WholeSource) -> None:
        self._source = source
        self._pages = StreamPages(source)
        self._bodies = BodyBudget(limits.READ_BODY_BYTES, limits.READ_BODIES_BYTES)
        self._quick = Lane("reads", limits.QUICK_READS, limits.QUICK_READS_WAITING)
        self._costly = Lane("costly reads", limits.COSTLY_READS, limits.COSTLY_READS_WAITING)

    def routes(self) -> APIRouter:
        router = APIRouter(responses=failures(401, 403, 404, 422, 429, 500, 503))
        for path, endpoint, message in (
            (wire.NEWEST_HEAD, self.newest_head, wire.HeadMessage),
            (wire.HEAD, self.earlier_head, wire.HeadMessage),
            (wire.INCLUSION, self.inclusion, wire.ProofMessage),
            (wire.CONSISTENCY, self.consistency, wire.ProofMessage),
            (wire.EVENTS, self.events, wire.EventsMessage),
            (wire.MENTIONS, self.mentions, wire.MentionsMessage),
        ):
            router.add_api_route(path, endpoint, responses=gives(message))
        router.post(
            wire.STREAMS,
            responses=gives(wire.StreamsMessage) | failures(400, 408, 413),
            openapi_extra=takes(wire.NamesMessage),
        )(self.streams)
        sliced = partial(
            router.get, response_class=Response, responses={200: {"content": {_LINES: {}}}}
        )
        sliced("/v1/bundles/subjects/{subject:path}")(self.subject_bundle)
        sliced("/v1/bundles/campaigns/{campaign}")(self.campaign_bundle)
        return router

    async def newest_head(self) -> Response:
        """The newest seal."""
        return await self._quickly(
            lambda: wire.HeadMessage(wire.EventMessage.of(self._source.newest_seal()))
        )

    async def earlier_head(self, head: InPath) -> Response:
        """The seal with this event digest."""
        return await self._quickly(
            lambda: wire.HeadMessage(wire.EventMessage.of(self._seal(head).stored))
        )

    async def streams(self, request: Request, head: InPath, start: Start = None) -> Response:
        """All the events of each stream at a head, with the proof that there are no others."""
        async with self._bodies.holding(request) as body:
            read = partial(self._streams, _names_in(body), head, start)
            try:
                return await self._quick.run(partial(read, quickly=True))
            except CostlyReadError:
                pass  # and leave this block, whose traceback holds what was read
            return await self._costly.run(partial(read, quickly=False))

    async def inclusion(self, head: InPath, seq: Position) -> Response:
        """The path from an earlier event to the root that the head's seal states."""

        def prove() -> wire.ProofMessage:
            seal = self._seal(head)
            if seq >= seal.seq:
                raise HttpError(404, "refused", f"this head's root ends before event {seal.seq}")
            return wire.ProofMessage(wire.to_hex(self._source.inclusion(seq, seal)))

        return await self._quickly(prove)

    async def consistency(
        self, head: InPath, size: Annotated[int, Path(ge=1, le=MAX_INTEGER)]
    ) -> Response:
        """RFC 6962's proof that the tree with the head as its last leaf extends a smaller one."""

        def prove() -> wire.ProofMessage:
            leaves = self._seal(head).seq + 1
            if size > leaves:
                raise HttpError(404, "refused", f"this head covers only {leaves} events")
            with self._source.reading() as tables:
                path = prove_consistency(partial(subtree, tables), size, leaves)
            return wire.ProofMessage(wire.to_hex(path))

        return await self._quickly(prove)

    async def events(
        self,
        start: Annotated[int, Query(ge=0, le=MAX_INTEGER)],
        count: Annotated[int, Query(ge=1, le=wire.MAX_EVENTS)] = 100,
    ) -> Response:
        """Events in order. There are fewer than `count` at the end, or once they pass 4 MiB."""

        def read() -> wire.EventsMessage:
            with self._source.reading() as tables:
                found = page_of(tables, start, start + count)
            return wire.EventsMessage(list(map(wire.EventMessage.of, found)))

        return await self._quickly(read)

    async def mentions(
        self,
        digest: InPath,
        before: Annotated[int, Query(ge=0, le=MAX_INTEGER)] = MAX_INTEGER,
        start: Start = None,
    ) -> Response:
        """The events that name a digest. This scans the ledger, and proves no absence."""
        found = await self._costly.run(partial(scan, self._source, digest, start or 0, before))
        if start is None and found.resume is not None:  # a part must not pass for the whole
            raise HttpError(422, "too-much", "one request cannot scan so much; ask with `start=0`")
        return reply(found)

    async def subject_bundle(
        self,
        subject: Annotated[str, Path(pattern=f"^{ID.source}$")],
        head: SliceHead = None,
        extends: Earlier = None,
    ) -> Response:
        """A bundle with all that a verdict needs on a subject: its digest, or an agent's name."""
        # Not `as_subject`, which would take the name of a file on this host.
        about = Subject(subject) if HASH.matches(subject) else Subject(agent=subject)
        return await self._costly.run(partial(self._slice, subject_slice(about), head, extends))

    async def campaign_bundle(
        self, campaign: InPath, head: SliceHead = None, extends: Earlier = None
    ) -> Response:
        """A bundle with all that a replay of a campaign needs."""
        return await self._costly.run(partial(self._slice, campaign_slice(campaign), head, extends))

    async def _quickly(self, read: Callable[[], msgspec.Struct]) -> Response:
        return await self._quick.run(lambda: reply(read()))

    def _streams(
        self, names: list[str], head: str, start: int | None, *, quickly: bool
    ) -> Response:
        wants_all = start is None
        most = limits.WHOLE_REPLY_BYTES if wants_all and not quickly else limits.PAGE_BYTES
        page = self._pages.read(names, self._seal(head), start or 0, most, quickly=quickly)
        if wants_all and page.resume is not None:  # a part must not pass for the whole
            raise CostlyReadError if quickly else too_much("ask with `start=0`")
        streams = list(map(wire.StreamMessage.of, page.streams))
        page.streams.clear()
        return reply(wire.StreamsMessage(streams, page.resume))

    def _seal(self, head: str) -> Event:
        with self._source.reading() as tables:
            seq = tables.lookup(bytes.fromhex(head))
            found = None if seq is None else open_event(event_at(tables, seq), seq)
            if found and (found.type, found.digest) == (SEAL, head):
                return found
            raise HttpError(404, wire.VERIFICATION, str(no_such_head(head, tables)))

    def _slice(self, needs: Needs, head: str | None, extends: str | None) -> Response:
        source = BundleSource(self._source, self._pages)
        earlier = self._seal(extends) if extends else None
        seal = self._seal(head) if head else open_event(source.newest_seal())
        if earlier and earlier.seq > seal.seq:
            raise HttpError(404, "refused", "the head in `extends` is not an earlier one")
        file = io.BytesIO()
        try:
            view = read_view(source, needs, seal.digest)
        except RefusedError as error:
            raise HttpError(404, "refused", str(error)) from None
        write_slice(file, view, source, earlier, [])
        return Response(file.getvalue(), media_type=_LINES)


def _names_in(body: bytearray) -> list[str]:
    """The decoder stops at the first value of a wrong type, so it builds nothing but names."""
    try:
        return msgspec.json.decode(body, type=wire.NamesMessage).names
    except msgspec.ValidationError as error:
        raise RefusedError(f"the body: {error!s:.300}") from None
    except (msgspec.DecodeError, UnicodeError):
        raise HttpError(400, "refused", "the body is not valid JSON") from None
