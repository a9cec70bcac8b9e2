"""OTLP's protobuf, turned into the objects that its JSON holds."""

from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path

from .....ledger.format.errors import RefusedError
from ....support.extras import require_extra

MAX_EXPORT_BYTES = 256 << 20
_IDS = ("traceId", "spanId", "parentSpanId")


def exports_in(path: Path) -> Iterator[bytes]:
    """A file is one export, or the Collector's series, each after four bytes of its length."""
    with path.open("rb") as file:
        if file.peek(1).startswith(b"\n"):
            _require_within_limit(path.stat().st_size)
            yield file.read()
        while prefix := file.read(4):
            _require_within_limit(size := int.from_bytes(prefix))
            export = file.read(size)
            if len(prefix) + len(export) < 4 + size:
                raise RefusedError("its last batch is cut short")
            yield export


def batches_in(export: bytes) -> Iterator[object]:
    require_extra("record", "opentelemetry", "opentelemetry.proto")
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        # By the protocol's own rule, this has the same fields as a request to export.
        traces = TracesData.FromString(export)
    except DecodeError:
        raise RefusedError("it is cut short, or is not the protobuf of OTLP traces") from None
    for resource in traces.resource_spans:
        batch = MessageToDict(resource, use_integers_for_enums=True)
        for scope in batch.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                span.update({name: b64decode(span[name]).hex() for name in _IDS if name in span})
        yield batch


def status(message: str) -> bytes:
    """Return a `google.rpc.Status` whose field 2 is the message, cut to a length of one byte."""
    text = message.encode("ascii", "replace")[:127]
    return bytes([0x12, len(text)]) + text


def _require_within_limit(size: int) -> None:
    if size > MAX_EXPORT_BYTES:
        raise RefusedError(f"one export in it is over the limit of {MAX_EXPORT_BYTES >> 20} MiB")
