"""A pin: what a reader last accepted, so that a cut or forked history cannot pass for growth."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from operator import itemgetter
from pathlib import Path

import orjson

from ..format.canonical import Json, canon, sha256
from ..format.errors import KyaError, RefusedError, UpgradeNeededError, VerificationError
from ..format.shapes import HASH, Array, Integer, Object, OneOf, Text, checked
from ..machine.files import locked, os_errors, read_json, read_text, writing
from ..proofs.streams import StreamTip
from ..records.structure import EMBEDDED_EVENT, SEAL
from .events import Event, open_event, stored_from_json
from .fingerprints import AUDIT_NOTE, AuditNote

PIN = "kya-ledger.pin/v1"
_MAX_PIN_BYTES = 32 << 20
_MAX_PIN_VALUES = 500_000
_MAX_STREAMS = 100_000

_MEMBERS = "name", "length", "state"
_STREAM = Object({"name": Text(256), "length": Integer(1), "state": HASH})
_PIN = Object(
    {
        "schema": OneOf(PIN),
        "ledger": HASH,
        "head": HASH,
        "seal": EMBEDDED_EVENT,
        "streams": Array(_STREAM, 0, _MAX_STREAMS, distinct="name"),
        "checksum": HASH,
    },
    optional={"audit": AUDIT_NOTE},
)


@dataclass(frozen=True)
class Pin:
    """`streams` holds each stream's tip as of the last time that it was read."""

    seal: Event
    streams: Mapping[str, StreamTip]
    audit: AuditNote | None = None

    @property
    def ledger_id(self) -> str:
        return str(self.seal.payload["ledger"])

    @property
    def head(self) -> str:
        return self.seal.digest

    def merged(self, other: "Pin") -> "Pin":
        """Keep the furthest of each. Both must be known to lie on one history."""
        ours, nothing = self.streams, StreamTip()
        further = {
            name: tip
            for name, tip in other.streams.items()
            if tip.length > ours.get(name, nothing).length
        }
        audits = filter(None, (other.audit, self.audit))
        audit = max(audits, key=lambda note: note["events"], default=None)
        seal = max(self.seal, other.seal, key=lambda seal: seal.seq)
        is_no_further = not further and seal is self.seal and audit == self.audit
        return self if is_no_further else Pin(seal, {**ours, **further}, audit)

    def to_json(self) -> Json:
        return self._with(
            [
                {"name": name, "length": length, "state": state.hex()}
                for name, (length, state) in sorted(self.streams.items())
                if length
            ]
        )

    def _with(self, streams: list[Json]) -> Json:
        audit = {"audit": self.audit} if self.audit else {}
        # Each entry's canonical bytes, end to end. A pin of some years has thousands.
        listed = orjson.dumps(streams, option=orjson.OPT_SORT_KEYS)
        summed = listed[1:-1].replace(b'},{"length"', b'}{"length"')
        summed += b"".join(map(canon, audit.values()))
        return {
            "schema": PIN,
            "ledger": self.ledger_id,
            "head": self.head,
            "seal": self.seal.to_json(),
            "streams": streams,
            **audit,
            "checksum": sha256(self.head.encode() + summed).hex(),
        }

    @cached_property
    def _encoded(self) -> bytes:
        return orjson.dumps(self.to_json(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

    @classmethod
    def load(cls, path: Path) -> "Pin":
        """A damaged pin is refused as such: it must never make an honest ledger look forked."""
        if not os.path.lexists(path):
            raise RefusedError(f"there is no pin at {path}; make one with `kya pin --out {path}`")
        if pin := cls._if_as_saved(read_text(path, _MAX_PIN_BYTES)):
            return pin
        document = read_json(path, _MAX_PIN_BYTES, most_values=_MAX_PIN_VALUES)
        match document:
            case {"schema": str(schema)} if schema != PIN and schema.startswith(PIN[:-1]):
                raise UpgradeNeededError(f"the pin format {schema}")
        checked(_PIN, document, f"{path} is not a pin")
        with suppress(VerificationError, orjson.JSONEncodeError):
            if (pin := cls._of(document)).seal.type == SEAL and pin.to_json() == document:
                return pin
        raise RefusedError(f"the pin {path} was edited or damaged; restore it from your own copy")

    @classmethod
    @lru_cache(maxsize=1)  # a page of the dashboard reads several views
    def _if_as_saved(cls, text: str) -> "Pin | None":
        """Check the entries of a pin that `save` wrote all at once, since years make thousands."""
        if text.count(",") + text.count("[") > _MAX_PIN_VALUES:
            return None
        with suppress(KyaError, LookupError, TypeError, ValueError):
            document = orjson.loads(text)
            _PIN.check({**document, "streams": []})
            pin, entries = cls._of(document), document["streams"]
            lengths, states = zip(*pin.streams.values(), strict=True)
            are_tips = {*map(type, lengths)} == {int} and min(lengths) > 0
            are_tips &= {*map(len, states)} == {32} and "".join(pin.streams).isascii()
            are_distinct = len(lengths) == len(entries) <= _MAX_STREAMS
            if (
                are_tips
                and are_distinct
                and pin.seal.type == SEAL
                and pin._with(entries) == document
            ):
                vars(pin)["_encoded"] = text.encode()
                return pin
        return None

    @classmethod
    def _of(cls, document: Json) -> "Pin":
        names, lengths, states = (map(itemgetter(each), document["streams"]) for each in _MEMBERS)
        tips = map(
            partial(tuple.__new__, StreamTip), zip(lengths, map(bytes.fromhex, states), strict=True)
        )
        seal = open_event(stored_from_json(document["seal"]))
        return cls(seal, dict(zip(names, tips, strict=True)), document.get("audit"))

    def save(self, path: Path, *, over: "Pin | None" = None) -> bool:
        """Write the pin, unless the file no longer holds `over`. Tell whether it was written."""
        expected = over._encoded if over else None
        with os_errors(f"write the pin {path}"):
            folder = path.resolve().parent  # every link to one pin takes the same lock
            folder.mkdir(parents=True, exist_ok=True)
            with locked(folder):
                if not path.exists():
                    if over:
                        return False
                elif not _holds(path, expected) and Pin.load(path)._encoded != expected:
                    return False
                if self._encoded != expected:
                    with writing(path, replace=True) as file:
                        file.write(self._encoded)
        return True


def _holds(path: Path, content: bytes | None) -> bool:
    return bool(content and path.stat().st_size == len(content) and path.read_bytes() == content)
