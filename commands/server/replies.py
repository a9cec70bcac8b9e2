"""JSON replies, and their description for the OpenAPI document."""

import json
from typing import Annotated, Any

import orjson
from fastapi.responses import Response
from pydantic import BaseModel, Field

DIGEST = "^[0-9a-f]{64}$"
Digest = Annotated[str, Field(pattern=DIGEST)]


def reply(value: Any, status: int = 200) -> Response:
    try:
        body = orjson.dumps(value)
    except orjson.JSONEncodeError:  # a refusal quoted a lone surrogate
        body = json.dumps(value).encode()
    return Response(body, status, media_type="application/json")


class Event(BaseModel):
    """Canonical JSON in two strings. The event's digest is SHA-256(0x00 || header)."""

    header: str
    record: str


class Head(BaseModel):
    """The head is the seal's event digest. Compute it, and check the seal's signature."""

    seal: Event


class Stream(BaseModel):
    """A stream's events, and the path in the index to its key or to where that would be."""

    siblings: list[Digest]
    entry: list[Digest] | None
    events: list[Event]


class Streams(BaseModel):
    streams: list[Stream]


class Proof(BaseModel):
    """RFC 6962 hashes, deepest first."""

    path: list[Digest]


class Events(BaseModel):
    events: list[Event]


class Mentions(BaseModel):
    seqs: list[int]


class Acknowledged(BaseModel):
    """Every record is on disk under `head`. `seqs` gives each one's place, a repeat's first."""

    head: Digest
    seqs: list[int]


class Health(BaseModel):
    status: str


class Cause(BaseModel):
    kind: str
    message: str


class Failure(BaseModel):
    error: Cause


_FAILURES = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "A record's key is not granted, the server is read-only, or the Host is not loopback.",
    404: "The ledger has no such head, event or subject.",
    408: "The body took too long to arrive.",
    409: "A stream in `expect` has another length.",
    413: "The body is over the limit.",
    415: "The body is not sent as application/json.",
    422: "The request is malformed, or a record is refused.",
    429: "A key is over its rate. See Retry-After.",
    500: "The server's own ledger failed verification, or it lacks a key or a right.",
    503: "The store failed, or the server is busy. Sending the same again is safe.",
}


def failures(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Failure, "description": _FAILURES[status]} for status in statuses}
