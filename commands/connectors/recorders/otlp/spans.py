"""The spans of OTLP traces, checked, in each encoding and container that exporters write."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from msgspec import DecodeError, Meta, Struct, json

from .....ledger.format.canonical import Json
from .....ledger.format.errors import RefusedError
from .....ledger.format.times import from_millis
from ...logs.checking import checked_as
from ...logs.readers import is_otlp_protobuf
from ...logs.streaming import top_level_names, values_at
from . import protobuf

_ERROR = (2, "2", "STATUS_CODE_ERROR")


class _ArrayValue(Struct):
    values: "list[_AnyValue | None] | None" = None


class _KeyValueList(Struct):
    values: "list[_KeyValue] | None" = None


class _AnyValue(Struct, rename="camel"):
    string_value: str | None = None
    bytes_value: str | None = None
    bool_value: Any = None
    int_value: Any = None
    double_value: Any = None
    array_value: _ArrayValue | None = None
    kvlist_value: _KeyValueList | None = None


class _KeyValue(Struct):
    key: str = ""
    value: _AnyValue | None = None


class _Attributed(Struct):
    attributes: list[_KeyValue] | None = None


class _SpanStatus(Struct):
    code: int | str | None = None


class _WrittenSpan(Struct, rename="camel"):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    name: str | None = None
    start_time_unix_nano: Any = None
    attributes: list[_KeyValue] | None = None
    events: list[_Attributed] | None = None
    status: _SpanStatus | None = None


class _ScopeSpans(Struct):
    spans: list[_WrittenSpan] | None = None


class _ResourceSpans(Struct, rename="camel"):
    resource: _Attributed | None = None
    scope_spans: list[_ScopeSpans] | None = None
    # The name before OTLP 0.15, which Grafana's exports keep.
    instrumentation_library_spans: list[_ScopeSpans] | None = None


class _Export(Struct, rename="camel"):
    resource_spans: list[Any] | None = None


_Nanoseconds = Annotated[str, Meta(pattern=r"^[0-9]{1,30}\Z")]
# The ids of a trace and of a span in it.
SpanKey = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Span:
    key: SpanKey
    parent: SpanKey | None
    name: str
    service: str
    version: str
    attributes: Json
    failed: bool
    written_start: object

    def start(self) -> str:
        given = self.written_start
        if given is None:
            raise RefusedError(f"the span {self.key[1]:.40} has no startTimeUnixNano")
        text = str(int(given)) if isinstance(given, int | Decimal) else given
        nanoseconds = checked_as(_Nanoseconds, text, f"the time of the span {self.key[1]:.40}")
        return from_millis(int(nanoseconds) // 1_000_000)


def spans_in(path: Path) -> Iterator[Span]:
    if is_otlp_protobuf(path):
        return _spans(
            batch for each in protobuf.exports_in(path) for batch in protobuf.batches_in(each)
        )
    return _spans(_batches(path))


def spans_of_protobuf(export: bytes) -> Iterator[Span]:
    return _spans(protobuf.batches_in(export))


def spans_of_json(export: bytes) -> Iterator[Span]:
    try:
        written = json.Decoder(_Export, float_hook=Decimal).decode(export)
    except (DecodeError, UnicodeError, RecursionError) as error:
        raise RefusedError(f"it is not OTLP/JSON: {error}") from None
    return _spans(written.resource_spans or ())


def _spans(batches: Iterable[object]) -> Iterator[Span]:
    for number, written in enumerate(batches, 1):
        batch = checked_as(_ResourceSpans, written, f"batch {number}")
        resource = _as_dict(batch.resource.attributes if batch.resource else None)
        for scope in batch.scope_spans or batch.instrumentation_library_spans or ():
            for span in scope.spans or ():
                yield _span(span, resource)


def _batches(path: Path) -> Iterator[object]:
    """Grafana Tempo calls them `batches`. A file may also be an array of exports."""
    within = "item." if next(top_level_names(path), "").startswith("item.") else ""
    for member in ("resourceSpans", "batches"):
        yield from values_at(path, f"{within}{member}.item", of_each_document=True)


def _span(span: _WrittenSpan, resource: Json) -> Span:
    attributes = _as_dict(span.attributes)
    # The conventions allow a model's messages on an event of its span.
    for event in span.events or ():
        if messages := _as_dict(event.attributes).get("gen_ai.output.messages"):
            attributes.setdefault("gen_ai.output.messages", messages)
    return Span(
        (span.trace_id, span.span_id),
        (span.trace_id, span.parent_span_id) if span.parent_span_id else None,
        span.name or "",
        service=str(resource.get("service.name") or "unnamed"),
        version=str(resource.get("service.version") or "unstated"),
        attributes=attributes,
        failed=span.status is not None and span.status.code in _ERROR,
        written_start=span.start_time_unix_nano,
    )


def _as_dict(pairs: Sequence[_KeyValue] | None) -> Json:
    return {pair.key: _plain(pair.value) for pair in pairs or ()}


def _plain(value: _AnyValue | None) -> Any:
    if value is None:
        return None
    if value.kvlist_value is not None:
        return _as_dict(value.kvlist_value.values)
    if value.array_value is not None:
        return list(map(_plain, value.array_value.values or ()))
    texts = (value.string_value, value.bytes_value)
    scalars = (*texts, value.bool_value, value.int_value, value.double_value)
    return next((each for each in scalars if each is not None), None)
