"""Manifests, profiles, policies and evaluators. They are found by digest, and need no trust."""

from collections.abc import Iterable
from typing import Any, TypeVar, overload

from ...ledger.format.canonical import digest as payload_digest
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import document_stream, subject_stream
from ...ledger.records.campaign import PLAN
from ...ledger.records.filing import RecordName
from ...ledger.records.kya import MANIFEST, RECEIPT, Manifest

_A = TypeVar("_A")
_B = TypeVar("_B")


def manifest_events(view: View, subject: str) -> list[Event[Manifest]]:
    return view.events(subject_stream(subject), MANIFEST)


def document_events(view: View, digest: str) -> list[Event]:
    """Return each signer's copy, without the corrections that share its stream."""
    return [event for event in view.events(document_stream(digest)) if is_document(event, digest)]


def find_manifest(view: View, subject: str) -> Manifest | None:
    return next((event.payload for event in manifest_events(view, subject)), None)


@overload
def find_document(view: View, digest: str, a: RecordName[_A], /) -> _A | None: ...
@overload
def find_document(
    view: View, digest: str, a: RecordName[_A], b: RecordName[_B], /
) -> _A | _B | None: ...
@overload
def find_document(view: View, digest: str, *types: str) -> Any: ...
def find_document(view: View, digest: str, *types: str) -> Any:
    """Return the document with this payload digest, if the ledger has it as one of these types."""
    return next((event.payload for event in view.events(document_stream(digest), *types)), None)


def documents_named_by(events: Iterable[Event]) -> set[str]:
    """Return the streams of the profiles, evaluators and policies that receipts and plans name."""
    return {
        document_stream(event.claimed[member])
        for event in events
        if event.type in (RECEIPT, PLAN)
        for member in ("profileDigest", "evaluatorDigest", "policyDigest")
        if member in event.claimed
    }


def is_document(event: Event, digest: str) -> bool:
    """Whether the event's payload has this digest, and is filed under it."""
    filed = {document_stream(digest), subject_stream(digest)}.intersection(event.header.streams)
    return bool(filed) and payload_digest(event.claimed) == digest
