"""A pin: what a reader last accepted, so that a cut or forked history cannot pass for growth."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..format.canonical import Json, canon, sha256
from ..format.errors import RefusedError, UpgradeNeededError, VerificationError
from ..format.shapes import HASH, Array, Integer, Object, OneOf, Text, checked
from ..machine.files import locked, os_errors, read_json, write_json
from ..proofs.streams import StreamTip
from ..records.structure import EMBEDDED_EVENT, SEAL
from .events import Event, open_event, stored_from_json
from .fingerprints import AUDIT_NOTE, AuditNote

PIN = "kya-ledger.pin/v1"
_MAX_PIN_BYTES = 32 << 20

_STREAM = Object({"name": Text(256), "length": Integer(1), "state": HASH})
_PIN = Object(
    {
        "schema": OneOf(PIN),
        "ledger": HASH,
        "head": HASH,
        "seal": EMBEDDED_EVENT,
        "streams": Array(_STREAM, 0, 100_000, distinct="name"),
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
        streams = dict(self.streams)
        for name, tip in other.streams.items():
            if tip.length > streams.get(name, StreamTip()).length:
                streams[name] = tip
        audits = filter(None, (other.audit, self.audit))
        audit = max(audits, key=lambda note: note["events"], default=None)
        return Pin(max(self.seal, other.seal, key=lambda seal: seal.seq), streams, audit)

    def to_json(self) -> Json:
        streams = [
            {"name": name, "length": tip.length, "state": tip.state.hex()}
            for name, tip in sorted(self.streams.items())
            if tip.length
        ]
        audit = {"audit": self.audit} if self.audit else {}
        summed = b"".join(map(canon, [*streams, *audit.values()]))
        return {
            "schema": PIN,
            "ledger": self.ledger_id,
            "head": self.head,
            "seal": self.seal.to_json(),
            "streams": streams,
            **audit,
            "checksum": sha256(self.head.encode() + summed).hex(),
        }

    @classmethod
    def load(cls, path: Path) -> "Pin":
        """A damaged pin is refused as such: it must never make an honest ledger look forked."""
        if not os.path.lexists(path):
            raise RefusedError(f"there is no pin at {path}; make one with `kya pin --out {path}`")
        document = read_json(path, _MAX_PIN_BYTES, most_values=500_000)
        match document:
            case {"schema": str(schema)} if schema != PIN and schema.startswith(PIN[:-1]):
                raise UpgradeNeededError(f"the pin format {schema}")
        checked(_PIN, document, f"{path} is not a pin")
        streams = {
            entry["name"]: StreamTip(entry["length"], bytes.fromhex(entry["state"]))
            for entry in document["streams"]
        }
        try:
            pin = cls(
                open_event(stored_from_json(document["seal"])), streams, document.get("audit")
            )
            if pin.seal.type == SEAL and pin.to_json() == document:
                return pin
        except VerificationError:
            pass
        raise RefusedError(f"the pin {path} was edited or damaged; restore it from your own copy")

    def save(self, path: Path, *, over: "Pin | None" = None) -> bool:
        """Write the pin, unless the file no longer holds `over`. Tell whether it was written."""
        with os_errors(f"write the pin {path}"):
            folder = path.resolve().parent  # every link to one pin takes the same lock
            folder.mkdir(parents=True, exist_ok=True)
            with locked(folder):
                found = Pin.load(path).to_json() if path.exists() else None
                if found != (over.to_json() if over else None):
                    return False
                if found != self.to_json():
                    write_json(path, self.to_json(), replace=True)
        return True
