"""The routes that read. They give events and proofs; keys and originals have no route."""

import io
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Field

from ...ledger.bundles.write import write_slice
from ...ledger.canonical import MAX_INTEGER
from ...ledger.errors import RefusedError
from ...ledger.events import Event, open_event
from ...ledger.merkle import prove_consistency
from ...ledger.records.structure import SEAL
from ...ledger.remote import wire
from ...ledger.shapes import HASH, ID
from ...ledger.sources import WholeSource, event_at, no_such_head, page_of, subtree
from ...ledger.views import Needs, read_view
from ...projections.verdict.question import Subject
from ..answers.slicing import campaign_slice, subject_slice
from . import replies
from .problems import HttpError
from .replies import DIGEST, failures, reply

_LINES = "application/x-ndjson"

InPath = Annotated[str, Path(pattern=DIGEST)]
Position = Annotated[int, Path(ge=0, le=MAX_INTEGER)]
SliceHead = Annotated[str | None, Query(pattern=DIGEST, description="Default: the newest.")]
Earlier = Annotated[
    str | None, Query(pattern=DIGEST, description="The head of the reader's pin, to prove against.")
]


class Names(BaseModel):
    model_config = ConfigDict(extra="forbid")

    names: list[Annotated[str, Field(pattern="^[!-~]{1,256}$")]] = Field(
        min_length=1,
        max_length=wire.MAX_STREAMS,
        examples=[["ledger"]],
        json_schema_extra={"uniqueItems": True},
    )


def routes(source: WholeSource) -> APIRouter:
    router = APIRouter(prefix="/v1", responses=failures(401, 403, 404, 422, 500, 503))

    @router.get("/head", response_model=replies.Head)
    def newest_head() -> Response:
        """The newest seal."""
        return reply({"seal": wire.event_to_json(source.newest_seal())})

    @router.get("/heads/{head}", response_model=replies.Head)
    def earlier_head(head: InPath) -> Response:
        """The seal with this event digest."""
        return reply({"seal": wire.event_to_json(_seal(source, head).stored)})

    @router.post(
        "/heads/{head}/streams", response_model=replies.Streams, responses=failures(400, 408, 413)
    )
    def streams(head: InPath, asked: Names) -> Response:
        """All the events of each stream at a head, with the proof that there are no others."""
        if len(set(asked.names)) < len(asked.names):
            raise RefusedError("names: a stream is listed twice")
        claims = source.streams(asked.names, _seal(source, head))
        return reply({"streams": [wire.stream_to_json(claim) for claim in claims]})

    @router.get("/heads/{head}/inclusion/{seq}", response_model=replies.Proof)
    def inclusion(head: InPath, seq: Position) -> Response:
        """The path from an earlier event to the root that the head's seal states."""
        seal = _seal(source, head)
        if seq >= seal.seq:
            raise HttpError(404, "refused", f"this head's root ends before event {seal.seq}")
        return reply({"path": wire.to_hex(source.inclusion(seq, seal))})

    @router.get("/heads/{head}/consistency/{size}", response_model=replies.Proof)
    def consistency(head: InPath, size: Annotated[int, Path(ge=1, le=MAX_INTEGER)]) -> Response:
        """RFC 6962's proof that the tree with the head as its last leaf extends a smaller one."""
        leaves = _seal(source, head).seq + 1
        if size > leaves:
            raise HttpError(404, "refused", f"this head covers only {leaves} events")
        with source.reading() as tables:
            path = prove_consistency(partial(subtree, tables), size, leaves)
        return reply({"path": wire.to_hex(path)})

    @router.get("/events", response_model=replies.Events)
    def events(
        start: Annotated[int, Query(ge=0, le=MAX_INTEGER)],
        count: Annotated[int, Query(ge=1, le=wire.MAX_EVENTS)] = 100,
    ) -> Response:
        """Events in order. There are fewer than `count` at the end, or once they pass 4 MiB."""
        with source.reading() as tables:
            found = page_of(tables, start, start + count)
        return reply({"events": [wire.event_to_json(event) for event in found]})

    @router.get("/mentions/{digest}", response_model=replies.Mentions)
    def mentions(
        digest: InPath, before: Annotated[int, Query(ge=0, le=MAX_INTEGER)] = MAX_INTEGER
    ) -> Response:
        """The events that name a digest. This scans the ledger, and proves no absence."""
        return reply({"seqs": source.search(digest, before)})

    sliced = partial(
        router.get, response_class=Response, responses={200: {"content": {_LINES: {}}}}
    )

    @sliced("/bundles/subjects/{subject:path}")
    def subject_bundle(
        subject: Annotated[str, Path(pattern=f"^{ID.pattern.pattern}$")],
        head: SliceHead = None,
        extends: Earlier = None,
    ) -> Response:
        """A bundle with all that a verdict needs on a subject: its digest, or an agent's name."""
        # Not `as_subject`, which would take the name of a file on this host.
        about = Subject(subject) if HASH.matches(subject) else Subject(agent=subject)
        return _slice(source, subject_slice(about), head, extends)

    @sliced("/bundles/campaigns/{campaign}")
    def campaign_bundle(
        campaign: InPath, head: SliceHead = None, extends: Earlier = None
    ) -> Response:
        """A bundle with all that a replay of a campaign needs."""
        return _slice(source, campaign_slice(campaign), head, extends)

    return router


def _seal(source: WholeSource, head: str) -> Event:
    with source.reading() as tables:
        seq = tables.lookup(bytes.fromhex(head))
        found = None if seq is None else open_event(event_at(tables, seq), seq)
        if found and (found.type, found.digest) == (SEAL, head):
            return found
        raise HttpError(404, "verification", str(no_such_head(head, tables)))


def _slice(source: WholeSource, needs: Needs, head: str | None, extends: str | None) -> Response:
    earlier = _seal(source, extends) if extends else None
    seal = _seal(source, head) if head else open_event(source.newest_seal())
    if earlier and earlier.seq > seal.seq:
        raise HttpError(404, "refused", "the head in `extends` is not an earlier one")
    file = io.BytesIO()
    try:
        view = read_view(source, needs, seal.digest)
    except RefusedError as error:
        raise HttpError(404, "refused", str(error)) from None
    write_slice(file, view, source, earlier, [])
    return Response(file.getvalue(), media_type=_LINES)
