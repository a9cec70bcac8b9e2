"""Which keys may do what, as a fold over the `ledger` stream."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..format.canonical import Json
from ..format.errors import UpgradeNeededError, VerificationError
from ..proofs.streams import StreamTip
from ..records.structure import GENESIS, GRANT, HANDOVER, RETIREMENT
from .events import Event


class Retirement(NamedTuple):
    seq: int
    compromised_since: int | None


@dataclass
class Authority:
    """Being a writer here is permission to submit records. It is no one's trust.

    `granted` names every key that was ever granted, and `writers` those not yet retired.
    """

    ledger_id: str
    origin: str
    ledger_key: str
    recovery_key: str | None
    tip: StreamTip
    granted: dict[str, str] = field(default_factory=dict)
    retired: dict[str, Retirement] = field(default_factory=dict)

    @classmethod
    def from_genesis(cls, genesis: Event) -> "Authority":
        if genesis.type != GENESIS or genesis.seq != 0 or genesis.header.prev is not None:
            raise VerificationError("the ledger does not begin with a genesis", 0)
        payload, tip = genesis.payload, StreamTip().after(bytes.fromhex(genesis.digest))
        return cls(genesis.digest, payload["origin"], genesis.key_id, payload["recoveryKeyId"], tip)

    @classmethod
    def after(cls, events: Sequence[Event]) -> "Authority":
        """Follow a whole `ledger` stream."""
        if not events:
            raise VerificationError("the ledger does not begin with a genesis", 0)
        authority = cls.from_genesis(events[0])
        for event in events[1:]:
            authority.follow(event)
        return authority

    @property
    def writers(self) -> dict[str, str]:
        return {key_id: name for key_id, name in self.granted.items() if key_id not in self.retired}

    def why_silenced(self, key_id: str, seq: int) -> str | None:
        """Return why this key cannot have signed the event at `seq`, or None."""
        retirement = self.retired.get(key_id)
        if retirement and retirement.seq < seq:
            return f"its key {key_id} was retired at event {retirement.seq}"
        return None

    def is_compromised(self, event: Event) -> bool:
        retirement = self.retired.get(event.key_id)
        since = retirement.compromised_since if retirement else None
        return since is not None and event.seq >= since

    def why_refused(self, payload: Json, signer: str, seq: int) -> str | None:
        """Return why a record cannot come next in the `ledger` stream, or None."""
        kind = payload["schema"]
        if kind == GENESIS:
            return "a ledger has only one genesis"
        if signer != self.ledger_key and (kind != HANDOVER or signer != self.recovery_key):
            return f"only the ledger key {self.ledger_key} may sign a key record"
        if kind not in (GRANT, RETIREMENT, HANDOVER):
            return None
        if payload["ledger"] != self.ledger_id:
            return "the key record was made for another ledger"
        if payload["state"] != self.tip.state.hex():
            return "the key record was made for another state of this ledger's keys"
        if kind == RETIREMENT:
            return self._why_not_retired(payload, seq)
        if not self.retired.keys().isdisjoint({payload["keyId"], payload.get("recoveryKeyId")}):
            return "a retired key stays retired"
        if payload.get("recoveryKeyId") and signer != self.recovery_key:
            return "only the recovery key may name its successor"
        return None

    def _why_not_retired(self, payload: Json, seq: int) -> str | None:
        key_id, since = payload["keyId"], payload["compromisedSince"]
        if key_id in (self.ledger_key, self.recovery_key):
            return "the ledger key and the recovery key must be handed over before they retire"
        if since is not None and since > seq:
            return f"a key cannot be compromised since event {since}, which is yet to come"
        if earlier := self.retired.get(key_id):
            known = earlier.compromised_since
            if since is None or (known is not None and since >= known):
                return "the key is already retired; only an earlier compromise can be added"
        return None

    def follow(self, event: Event) -> None:
        """Take in the next stored event of the `ledger` stream."""
        if problem := self.why_refused(event.payload, event.key_id, event.seq):
            raise VerificationError(problem, event.seq)
        if event.needs_upgrade:
            raise UpgradeNeededError(f"the key record type {event.type}")
        self.apply(event.payload, event.seq, bytes.fromhex(event.digest))

    def apply(self, payload: Json, seq: int, event_digest: bytes) -> None:
        self.tip = self.tip.after(event_digest)
        if payload["schema"] == GRANT:
            self.granted[payload["keyId"]] = payload["name"]
        elif payload["schema"] == RETIREMENT:
            key_id = payload["keyId"]
            first = self.retired[key_id].seq if key_id in self.retired else seq
            self.retired[key_id] = Retirement(first, payload["compromisedSince"])
        elif payload["schema"] == HANDOVER:
            self.ledger_key = payload["keyId"]
            self.recovery_key = payload["recoveryKeyId"] or self.recovery_key

    def key_record(self, schema: str, key_id: str, **members: object) -> Json:
        """Return the payload of a key record that can come next."""
        place = {"ledger": self.ledger_id, "state": self.tip.state.hex()}
        return {"schema": schema, **place, "keyId": key_id, **members}

    def check_seal(self, seal: Event) -> None:
        payload = seal.payload
        if payload["ledger"] != self.ledger_id:
            raise VerificationError("the seal belongs to another ledger", seal.seq)
        if seal.key_id != self.ledger_key:
            raise VerificationError("the seal is not signed by the ledger key", seal.seq)
        stated = payload["size"], payload["prev"], payload["at"]
        if stated != (seal.seq, seal.header.prev, seal.at):
            raise VerificationError("the seal states another place or time than its own", seal.seq)
