"""What a record type is, and the usual ways to file one."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast

from ..format.canonical import Json, digest
from ..format.shapes import Shape
from ..proofs.streams import document_stream, subject_stream

# The default lets a bare `Event` hold any payload. Python's own TypeVar takes one from 3.13 on.
if TYPE_CHECKING:
    import typing_extensions

    Payload_co = typing_extensions.TypeVar("Payload_co", covariant=True, default=Any)
else:
    Payload_co = TypeVar("Payload_co", covariant=True)


class RecordName(str, Generic[Payload_co]):
    """A record type's name, which tells a type checker the type of its payloads."""

    def __new__(cls, name: str) -> "RecordName[Payload_co]":
        # The value stays a plain str, so that no encoder meets a subclass.
        return cast("RecordName[Payload_co]", name)


def untyped(payload: Mapping[str, object]) -> Json:
    """Hand a typed payload to code that takes any JSON object."""
    return cast(Json, payload)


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
