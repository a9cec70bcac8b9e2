"""Seal with a timestamp, and find out what a ledger's timestamps prove."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from ...ledger.format.envelopes import sign
from ...ledger.format.errors import RefusedError, StorageError
from ...ledger.format.keys import SigningKey
from ...ledger.format.shapes import checked
from ...ledger.ledger import Ledger
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.records.filing import untyped
from ...ledger.records.timestamps import TIMESTAMP, TIMESTAMPS_STREAM, HeadTimestamp
from ...ledger.records.witnessing import WITNESS_URL
from ...projections.render.text.timestamps import PROBLEMS
from ...projections.witnesses.timestamps import (
    Attested,
    CheckedToken,
    ProvenTimes,
    TokenProblem,
    proven_times,
)
from ..support.extras import require_extra

if TYPE_CHECKING:
    from ..connectors.timestamps import Roots


class StoredToken(TypedDict):
    """It is about the seal at `headSeq`. `verified` tells whether it was held to a root."""

    head: str
    headSeq: int
    by: str
    verified: bool


class TimestampedSeal(TypedDict):
    """Without a `timestamp` the seal still stands, and `problem` says why there is none."""

    head: str
    timestamp: StoredToken | None
    problem: str | None


def load_roots(files: Sequence[Path]) -> Roots | None:
    if not files:
        return None
    require_extra("timestamps", "rfc3161_client", "asn1crypto")
    from ..connectors.timestamps import Roots

    return Roots.load(files)


def seal_with_timestamp(
    ledger: Ledger, url: str, key: Callable[[], SigningKey], roots: Sequence[Path], seconds: float
) -> TimestampedSeal:
    """Seal first, so that nothing which goes wrong with the timestamp can leave the head stale."""
    sealed = ledger.append([]).head
    try:
        checked(WITNESS_URL, url, "the authority's URL")
        signer, seal = key(), ledger.view(head=sealed).seal
        payload, token = _token_over(seal, url, load_roots(roots), seconds)
        head = ledger.append([sign(untyped(payload), signer)]).head
    except (RefusedError, StorageError) as error:
        return {"head": sealed, "timestamp": None, "problem": str(error)}
    return {"head": head, "timestamp": token, "problem": None}


def times_in(ledger: Ledger, head: str, roots: Roots) -> ProvenTimes:
    """Audit the ledger first: only that shows that an event is where its number says."""
    if not ledger.is_whole:
        raise RefusedError(
            f"{ledger.name} is a slice, which cannot show that a timestamp covers its events; "
            "ask for the whole ledger"
        )
    view = ledger.view(lambda _view: [TIMESTAMPS_STREAM], head=head)
    tokens = [
        CheckedToken(event.seq, event.payload["headSeq"], _outcome(ledger, view, event, roots))
        for event in view.events(TIMESTAMPS_STREAM, TIMESTAMP)
    ]
    return proven_times(tokens, roots.by_digest)


def _token_over(
    seal: Event, url: str, roots: Roots | None, seconds: float
) -> tuple[HeadTimestamp, StoredToken]:
    require_extra("timestamps", "rfc3161_client", "asn1crypto")
    from ..connectors.timestamps import request_token

    response, by = request_token(url, seal, seconds)
    if roots and isinstance(outcome := roots.check(response, seal.digest), str):
        raise RefusedError(f"the answer of {url} proves nothing: {PROBLEMS[outcome]}")
    payload: HeadTimestamp = {
        "schema": TIMESTAMP,
        "informative": True,
        "head": seal.digest,
        "headSeq": seal.seq,
        "response": base64.b64encode(response).decode(),
    }
    return payload, {"head": seal.digest, "headSeq": seal.seq, "by": by, "verified": bool(roots)}


def _outcome(
    ledger: Ledger, view: View, event: Event[HeadTimestamp], roots: Roots
) -> Attested | TokenProblem:
    head, seq = event.payload["head"], event.payload["headSeq"]
    follows_it = (event.seq - 1, event.header.prev) == (seq, head)  # which spares a lookup
    if not follows_it and (seq >= event.seq or next(ledger.history(view, seq)).digest != head):
        return "other-history"
    try:
        return roots.check(base64.b64decode(event.payload["response"], validate=True), head)
    except binascii.Error:
        return "unreadable"
