"""JSON replies, and their description for the OpenAPI document."""

import json
import re
from typing import Any

import msgspec
from fastapi.responses import Response

from ...ledger.exchange.remote import wire

JSON = "application/json"
_COMPONENT = "#/components/schemas/{name}"
_DESCRIBED = (
    *(wire.HeadMessage, wire.NamesMessage, wire.StreamsMessage, wire.ProofMessage),
    *(wire.EventsMessage, wire.MentionsMessage, wire.AcknowledgedMessage),
    *(wire.HealthMessage, wire.FailureMessage),
)

# Parts of the OpenAPI document, as FastAPI takes them.
OpenApi = dict[str, Any]
Responses = dict[int | str, OpenApi]

_FAILURES = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "A record's key is not granted, the server is read-only, or the Host is not loopback.",
    404: "The ledger has no such head, event or subject.",
    408: "The body paused, or took too long to arrive.",
    409: "A stream in `expect` has another length.",
    413: "The body is over the limit.",
    415: "The body is not sent as application/json.",
    422: "The request is malformed or asks too much at once, or a record is refused.",
    429: "A key is over its rate, or the server is busy. See Retry-After.",
    500: "The server's own ledger failed verification, or it lacks a key or a right.",
    503: "The store failed. Sending the same again is safe.",
}


def reply(message: msgspec.Struct, status: int = 200) -> Response:
    return Response(msgspec.json.encode(message), status, media_type=JSON)


def gives(message: type[msgspec.Struct]) -> Responses:
    return {200: _content(message)}


def takes(message: type[msgspec.Struct]) -> OpenApi:
    return {"requestBody": {"required": True, **_content(message)}}


def failures(*statuses: int) -> Responses:
    failure = _content(wire.FailureMessage)
    return {status: {"description": _FAILURES[status], **failure} for status in statuses}


def components() -> OpenApi:
    """Return the schemas to which `gives`, `takes` and `failures` refer."""
    _, schemas = msgspec.json.schema_components(_DESCRIBED, ref_template=_COMPONENT)
    return _renamed(schemas)


def _content(message: type[msgspec.Struct]) -> OpenApi:
    (reference,), schemas = msgspec.json.schema_components([message], ref_template=_COMPONENT)
    schema = reference if message in _DESCRIBED else schemas[message.__name__]
    return {"content": {JSON: {"schema": _renamed(schema)}}}


def _renamed(schema: OpenApi) -> OpenApi:
    """In the document, `HeadMessage` is `Head`."""
    return dict(json.loads(re.sub(r'\BMessage"', '"', json.dumps(schema))))
