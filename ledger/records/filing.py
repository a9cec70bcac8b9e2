"""What a record type is, and the usual ways to file one."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..canonical import Json, digest
from ..shapes import Shape
from ..streams import document_stream, subject_stream

# The streams of a record, from its payload and its record digest.
Filing = Callable[[Json, str], Iterable[str]]


class RecordType(NamedTuple):
    """`dated_by` names the member that may not lie in the future."""

    shape: Shape
    filing: Filing
    dated_by: str | None = None

    def streams(self, payload: Json, record_digest: str) -> tuple[str, ...]:
        names = tuple(self.filing(payload, record_digest))
        return names if len(names) < 2 else tuple(sorted(set(names)))

    def date(self, payload: Json) -> str:
        """Return the record's own time, or "" (which precedes every time) if it claims none."""
        return payload[self.dated_by] if self.dated_by else ""


def as_document(payload: Json, _record: str) -> list[str]:
    return [document_stream(digest(payload))]


def by_subject(payload: Json, _record: str) -> list[str]:
    return [subject_stream(payload["subjectDigest"])]
